"""Databases that cannot be used, sharing one, export, import, the report, and the first formats."""

import contextlib
import copy
import csv
import ctypes
import functools
import html.parser
import io
import json
import operator
import re
import resource
import shutil
import signal
import sqlite3
import subprocess
import unittest
from datetime import datetime, timedelta, timezone

from tuning_case import FIXTURES, SMALL, TuningCase

EXPORT = FIXTURES / "export-1.json"
QUICK = ("tune", *SMALL, "--budget", "1ms")


def read_export():
    """What the first format holds, as today's would write it."""
    return {**json.loads(EXPORT.read_text()), "version": 2}


def obey_permissions():
    """Takes from a child of root the right to write to any file; other users never had it."""
    drop_from_bounding_set, override_permissions = 24, 1
    ctypes.CDLL(None).prctl(drop_from_bounding_set, override_permissions, 0, 0, 0)


class Faults(TuningCase):
    def expect_defaults(self, cause):
        choice = self.json("explain", *SMALL)
        self.assertEqual(choice["origin"], "default")
        self.assertIn(cause, choice["why"])
        self.assertEqual(
            self.aktune("scan", "--values", "1,2,3").stdout.split(), ["1", "3", "6"]
        )

    def expect_untouched(self, cause, **options):
        before = self.database.read_bytes()
        self.refused(cause, *QUICK, **options)
        self.refused(cause, "import", EXPORT, **options)
        self.assertEqual(self.database.read_bytes(), before)

    def expect_unusable(self, cause):
        self.expect_defaults(cause)
        self.expect_untouched(cause)
        for command in (["show"], ["export"], ["report", "-o", "page.html"]):
            self.refused(cause, *command)
        self.assertEqual(list(self.folder.iterdir()), [self.database])

    def test_missing_is_made_by_writers_only_with_its_folders(self):
        self.database = self.folder / "a" / "b" / "file:tuning.db?mode=ro"
        self.variables["AK_TUNEDB"] = str(self.database)
        self.expect_defaults("aktune")
        self.assertEqual(self.json("show"), [])
        self.assertEqual(self.json("export")["devices"], [])
        self.assertEqual(list(self.folder.iterdir()), [])
        self.aktune(*QUICK)
        self.assertEqual(self.sql("SELECT label FROM winners"), [("i32 add 1000",)])

    def test_none_is_named(self):
        self.refused("--db", *QUICK, "--db", "")

    def test_empty_is_brought_up_to_the_present_format(self):
        self.database.touch()
        self.expect_defaults("empty")
        self.aktune(*QUICK)
        self.assertEqual(self.sql("PRAGMA user_version"), [(2,)])

    def test_junk(self):
        for junk in (b"\n", b"precious notes\n" * 1000):
            self.database.write_bytes(junk)
            self.expect_unusable("not a database")

    def test_cut_off(self):
        self.aktune(*QUICK)
        self.database.write_bytes(self.database.read_bytes()[:-100])
        self.expect_unusable("cut off")

    def test_newer(self):
        self.aktune(*QUICK)
        self.sql("PRAGMA user_version = 1000")
        self.expect_unusable("newer akscan")

    def test_locked(self):
        self.aktune(*QUICK)
        with contextlib.closing(sqlite3.connect(self.database)) as holder:
            holder.execute("BEGIN EXCLUSIVE")
            self.expect_defaults("locked")
            self.refused("locked", *QUICK)

    def test_another_program_may_turn_on_the_write_ahead_log(self):
        self.aktune(*QUICK)
        with contextlib.closing(sqlite3.connect(self.database)) as holder:
            holder.execute("PRAGMA journal_mode = WAL")
            holder.execute("CREATE TABLE notes AS SELECT zeroblob(100000)")
            self.assertEqual(self.json("explain", *SMALL)["origin"], "tuned")
            self.assertEqual(len(self.json("show")), 1)

    def test_a_path_that_is_not_utf_8_is_still_explained(self):
        self.variables["AK_TUNEDB"] = self.folder / "caf\udce9.db"
        self.expect_defaults("caf?.db")

    def test_read_only_serves_but_takes_nothing(self):
        self.aktune(*QUICK)
        self.addCleanup(self.folder.chmod, 0o700)
        for file_mode, folder_mode in ((0o444, 0o700), (0o644, 0o500)):
            self.database.chmod(file_mode)
            self.folder.chmod(folder_mode)
            self.expect_untouched("read-only", preexec_fn=obey_permissions)
            self.assertIn(
                "tuned",
                self.aktune("explain", *SMALL, preexec_fn=obey_permissions).stdout,
            )

    def test_no_room_to_write(self):
        def leave_no_room():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (2048, 2048))

        self.aktune(*QUICK)
        self.expect_untouched("File too large", preexec_fn=leave_no_room)
        self.assertEqual(self.json("explain", *SMALL)["origin"], "tuned")

    def test_a_winner_edited_into_nonsense_is_passed_over(self):
        self.aktune(*QUICK)
        for nonsense in ("partitioned tile_bytes=-1", "no_such_variant", "%s%n \x1b"):
            self.sql("UPDATE choices SET algorithm = ?", nonsense)
            self.expect_defaults(nonsense)
            self.assertIs(self.json("show")[0]["stale"], True)
        self.aktune("tune", *SMALL, "--budget", "0.5s")
        self.assertEqual(self.json("explain", *SMALL)["origin"], "tuned")

    def test_eight_tuners_and_eight_readers_at_once(self):
        shapes = [2**power for power in range(4, 12)]
        tuners = [self.start(*QUICK, "--shape", shape) for shape in shapes]
        sums = ("scan", "--values", "1,2,3")
        readers = [self.start(*sums, stdout=subprocess.PIPE) for _ in shapes]
        self.assertEqual(
            [r.communicate()[0].split() for r in readers], [[b"1", b"3", b"6"]] * 8
        )
        self.assertEqual([tuner.wait() for tuner in tuners], [0] * 8)
        self.assertEqual(len(self.json("show")), 8)
        self.assertEqual(self.sql("PRAGMA integrity_check"), [("ok",)])


class Exchange(TuningCase):
    def write(self, export):
        path = self.folder / "an export.json"
        path.write_bytes(
            export if isinstance(export, bytes) else json.dumps(export).encode()
        )
        return path

    def test_the_first_format_of_database_opens_whole(self):
        shutil.copy(FIXTURES / "database-1.db", self.database)
        self.assertEqual(self.json("export"), read_export())
        self.assertEqual(
            self.database.read_bytes(), (FIXTURES / "database-1.db").read_bytes()
        )
        self.aktune("import", EXPORT)
        self.assertEqual(self.sql("PRAGMA user_version"), [(2,)])
        self.assertEqual(self.json("export"), read_export())

    def test_the_second_formats_open_whole(self):
        export = json.loads((FIXTURES / "export-2.json").read_text())
        self.aktune("import", FIXTURES / "export-2.json")
        self.assertEqual(self.json("export"), export)
        shutil.copy(FIXTURES / "database-2.db", self.database)
        self.assertEqual(self.json("export"), export)
        self.assertRegex(self.aktune("show").stdout, r"\dx \([\d.]+-[\d.]+\)")

    def test_the_first_format_of_export_imports_whole_and_once(self):
        for _ in range(2):
            self.aktune("import", EXPORT)
            self.assertEqual(self.json("export"), read_export())

    def test_choices_alone_move_to_another_database_and_serve(self):
        (row,) = self.json(*QUICK)
        self.aktune("export", "--choices-only", "-o", "choices.json")
        self.database.unlink()
        totals = self.json("import", "choices.json")
        self.assertEqual(totals, {"devices": 1, "tunings": 1, "measurements": 0})
        choice = self.json("explain", *SMALL)
        self.assertEqual(
            (choice["origin"], choice["algorithm"]), ("tuned", row["algorithm"])
        )

    def test_a_byte_order_mark_and_any_spacing_read_the_same(self):
        spaced = json.dumps(read_export(), indent="\t", sort_keys=True).replace(
            "\n", "\r\n"
        )
        self.aktune(
            "import", self.write(b"\xef\xbb\xbf\r\n" + spaced.encode() + b"\r\n\r\n")
        )
        self.assertEqual(self.json("export"), read_export())

    def test_an_import_is_all_or_nothing(self):
        self.aktune(*QUICK)
        before = self.database.read_bytes()
        for key, value, cause in [
            ("seconds", 0, "seconds"),
            ("seconds", "fast", "seconds"),
            ("seconds", [1], "seconds"),
            ("algorithm", None, "algorithm"),
            ("run", "1999-01-01T00:00:00Z", "run"),
            ("stage", "Search", "lower-case"),
            ("secnds", 1, "secnds"),
        ]:
            export = read_export()
            rows = export["devices"][-1]["problems"][-1]["measurements"]
            rows[-1][key] = value
            self.refused(cause, "import", self.write(export))
            self.refused(
                f"measurements[{len(rows) - 1}]",
                "import",
                self.write(export),
                "--db",
                "n",
            )
        self.assertEqual(self.database.read_bytes(), before)
        self.assertFalse((self.folder / "n").exists())

    def test_a_wrong_value_is_named_by_its_key(self):
        top = ()
        device = ("devices", 0)
        problem = (*device, "problems", 0)
        tuning = (*problem, "tuning")
        choice, measurement = (*tuning, "choices", 0), (*problem, "measurements", 0)
        for place, key, value, cause in [
            (top, "devices", None, 'the key "devices" is missing'),
            (top, "notes", "mine", 'the key "notes" is unknown'),
            (device, "driver", None, r"devices\[0\]: a key is missing.*driver"),
            (device, "compute_units", 2.5, "wrong type.*compute_units"),
            (problem, "width", -4, "not allowed.*width >= 0"),
            (problem, "length_class", 65, "length_class BETWEEN 0 AND 64"),
            (problem, "layout", "Whole", "operation and layout are lower-case words"),
            (tuning, "run", None, "tuning: a key is missing.*run"),
            (tuning, "run", "1999-01-01T00:00:00Z", "names nothing in the file.*run"),
            (tuning, "copy_seconds", "1,5", "wrong type.*copy_seconds"),
            (choice, "algorithm", "", r"length\(algorithm\) BETWEEN 1 AND 1000"),
            (choice, "reproducible", 2, "not allowed.*reproducible"),
            (choice, "reproducible", "yes", "wrong type.*reproducible"),
            (measurement, "seconds", 0, "seconds BETWEEN 1e-12 AND 1e9"),
            (measurement, "seconds", None, "seconds go with the status ok"),
        ]:
            export = read_export()
            row = functools.reduce(operator.getitem, place, export)
            row[key] = value
            if value is None:
                del row[key]
            said = self.refused("nothing was imported", "import", self.write(export))
            self.assertRegex(said.stderr, cause)

    def test_a_time_in_any_zone_is_the_same_time(self):
        def east(time):
            return time.astimezone(timezone(timedelta(hours=13, minutes=45)))

        for spell in (
            datetime.isoformat,
            lambda time: str(east(time)),
            lambda time: time.astimezone(timezone(-timedelta(hours=8))).isoformat(),
            lambda time: east(time).strftime("%FT%T.%f000%z"),
        ):
            text = EXPORT.read_text()
            times = set(re.findall(r"\d{4}-[-\d]+T[:.\d]+Z", text))
            self.assertTrue(times)
            for time in times:
                text = text.replace(time, spell(datetime.fromisoformat(time)))
            self.aktune("import", self.write(text.encode()))
            self.assertEqual(self.json("export"), read_export())

    def test_a_time_without_a_zone_or_a_day_is_refused(self):
        for time in (
            "2030-01-31T12:00:00",
            "2030-02-31T12:00:00Z",
            "31/01/2030",
            1893456000,
        ):
            export = read_export()
            export["devices"][0]["runs"][0]["started"] = time
            self.refused(
                'runs[0]: "started" must be a date', "import", self.write(export)
            )

    def test_no_cell_of_the_csv_can_run_as_a_formula(self):
        risky = ["=1", " =1", "  @SUM(1)", "\u00a0+1", " \n-1", "\tx"]
        plain = ["a=1", " a", " ", "é-1"]
        export = read_export()
        device = export["devices"][0]
        export["devices"] = [{**device, "name": name} for name in risky + plain]
        self.aktune("import", self.write(export))
        rows = csv.DictReader(io.StringIO(self.aktune("export", "--csv").stdout))
        self.assertEqual(
            {row["name"] for row in rows}, {*("'" + name for name in risky), *plain}
        )

    def test_other_files_are_refused_by_name(self):
        text = EXPORT.read_bytes()
        for cause, content in [
            ("line", text[: len(text) // 2]),
            ("line", b""),
            ("UTF-8", text.decode().encode("utf-16")),
            ("duplicate", text.replace(b'"version"', b'"version": 1, "version"', 1)),
            ("NUL character", text.replace(b'"host"', b'"host\\u0000"', 1)),
            ("aktune export --db", (FIXTURES / "database-1.db").read_bytes()),
            ("newer", {**read_export(), "version": 3}),
            ("akscan-workload", (FIXTURES / "workload-1.json").read_bytes()),
            ("format", []),
            ("devices", {**read_export(), "devices": {}}),
            ("64 MiB", b" " * (64 << 20) + text),
        ]:
            self.refused(cause, "import", self.write(content))
        self.refused("No such file", "import", "absent.json")
        self.assertFalse(self.database.exists())

    def test_no_output_overwrites_the_database(self):
        self.aktune("import", EXPORT)
        for command in ("export", "report"):
            self.refused("database itself", command, "-o", "tuning.db", status=2)
        self.assertEqual(self.json("export"), read_export())

    def test_names_stay_text(self):
        name = "=1+\"<script>alert(1)</script>', &amp; é\n'); DROP TABLE runs; --\x1b[2J %s"
        export = read_export()
        device = export["devices"][0]
        export["devices"] = [device]
        device["name"] = device["driver"] = name
        device["problems"] = [problem := copy.deepcopy(device["problems"][0])]
        problem["op"] = problem["tuning"]["label"] = name
        problem["tuning"]["choices"][0]["algorithm"] = name
        failure = {**problem["measurements"][-1], "status": "crash", "reason": name}
        del failure["seconds"]
        problem["measurements"].append({**failure, "algorithm": "<b> <i>=<u>"})
        self.aktune("import", self.write(export))

        self.assertEqual(self.json("export"), export)
        self.assertNotIn("\x1b", self.aktune("show").stdout)
        rows = list(csv.DictReader(io.StringIO(self.aktune("export", "--csv").stdout)))
        self.assertEqual(len(rows), len(problem["measurements"]))
        self.assertEqual(
            (rows[-1]["name"], rows[-1]["reason"]), ("'" + name, "'" + name)
        )
        page = self.report()
        self.assertFalse(page.tags & {"script", "u"})
        self.assertGreaterEqual(page.texts.count(name), 4)

    def report(self):
        self.aktune("report", "-o", "page.html")
        page = Page()
        page.feed((self.folder / "page.html").read_text())
        return page

    def test_the_report_stands_alone_and_shows_what_is_stored(self):
        self.assertIn("Nothing is tuned yet.", self.report().texts)
        self.aktune("import", EXPORT)
        page = self.report()
        self.assertFalse(page.attributes & {"src", "href", "xlink:href"})
        self.assertLessEqual(
            {"copy", "tuned", "block_size", "items_per_thread"}, set(page.texts)
        )
        for algorithm, gbps in self.sql("SELECT algorithm, gbps FROM winners"):
            self.assertIn(algorithm, page.texts)
            self.assertIn(f"{gbps:.1f}", page.texts)
        reasons = self.sql("SELECT reason FROM measurements WHERE status <> 'ok'")
        self.assertTrue(reasons)
        for (reason,) in reasons:
            self.assertIn(reason, page.texts)


class Page(html.parser.HTMLParser):
    def __init__(self):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.texts.append(data)


if __name__ == "__main__":
    unittest.main()
