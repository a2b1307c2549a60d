"""Recording a program's calls, and tuning exactly those."""

import json
import os
import subprocess
import unittest

from tuning_case import FIXTURES, TuningCase

PROGRAM = os.environ["RECORDED_PROGRAM"]
SUM = {
    "operation": "scan",
    "op": "add",
    "src": {"type": "i32", "shape": [100]},
    "dst": {"type": "i32", "shape": [100]},
}


def workload_of(*calls):
    return json.dumps(
        {"format": "akscan-workload", "version": 1, "calls": calls}, indent=1
    )


class Workloads(TuningCase):
    def setUp(self):
        super().setUp()
        self.file = self.folder / "my calls.json"
        self.tune = ("tune", "--workload", self.file, "--device")

    def launch(self, *words):
        environment = self.environment(
            {"AK_RECORD": self.file, "AK_DEVICE": "opencl:0"}
        )
        return subprocess.Popen(
            [PROGRAM, *words], env=environment, stdout=subprocess.PIPE, text=True
        )

    def run_program(self, *words):
        with self.launch(*words) as program:
            output = program.stdout.read()
        self.assertEqual(program.returncode, 0)
        return output.split()

    def calls(self):
        return json.loads(self.file.read_text())["calls"]

    def test_each_operation_is_recorded_tuned_and_then_served(self):
        self.assertEqual(self.run_program(), ["default"] * 4)
        operations = [call["operation"] for call in self.calls()]
        self.assertEqual(operations, ["scan", "reduce", "findall", "loop"])
        self.assertNotIn("987654321", self.file.read_text())
        for fixture in ("workload-1.json", "workload-2.json"):
            old_calls = json.loads((FIXTURES / fixture).read_text())["calls"]
            for old, new in zip(old_calls, self.calls(), strict=False):
                old.pop("device_name", None)
                self.assertLessEqual(old.items(), new.items())
            answers = self.json("explain", "--workload", FIXTURES / fixture)
            self.assertEqual(len(answers), len(old_calls))

        # Naming an algorithm that cannot run leaves only the defaults to compile.
        rows = self.json("tune", "--workload", self.file, "--algorithm", "partitioned")
        self.assertEqual({row["device"] for row in rows}, {"opencl:0"})
        self.assertEqual([(row["timed"], row["failed"]) for row in rows], [(1, 0)] * 4)
        self.assertEqual(self.run_program(), ["tuned"] * 4)
        self.assertEqual(len(self.calls()), 4)
        self.assertEqual([row["stale"] for row in self.json("show")], [False] * 4)

    def test_a_recurrence_with_source_text_and_more_arrays(self):
        self.assertEqual(self.run_program("backward"), ["default"])
        (call,) = self.calls()
        self.assertEqual((len(call["extra"]), len(call["extra_out"])), (2, 1))
        (timed,) = self.json("bench", "--workload", self.file, "--budget", "1ms")
        (row,) = timed["result"]
        self.assertAlmostEqual(row["gbps"] * row["seconds"] * 1e9, 5 * 4 * 6000, 3)
        (row,) = self.json("tune", "--workload", self.file, "--budget", "1ms")
        self.assertEqual((row["timed"] > 0, row["failed"]), (True, 0))
        self.assertEqual(self.run_program("backward"), ["tuned"])

    def test_many_programs_share_a_file_that_holds_each_kind_once(self):
        lengths = [2**power + 1 for power in range(4, 12)]
        for program in [self.launch(str(length)) for length in lengths * 2]:
            program.communicate()
            self.assertEqual(program.returncode, 0)
        self.assertEqual(
            sorted(call["src"]["shape"][0] for call in self.calls()), lengths
        )
        self.assertTrue(all(call["in_place"] for call in self.calls()))
        self.assertEqual([call["count"] for call in self.calls()], [6] * len(lengths))
        self.assertEqual(list(self.folder.iterdir()), [self.file])

    def test_labels_keep_calls_apart_and_a_child_counts_only_its_own(self):
        self.file.write_text(workload_of(SUM))
        for label in ("ranks", "<é>", "ranks"):
            self.run_program("100", label)
        self.assertEqual(json.loads(self.file.read_text())["version"], 2)
        first, *noted = self.calls()
        self.assertEqual(first, SUM)
        self.assertEqual(
            [(call["label"], call["count"], call["device"]) for call in noted],
            [("ranks", 8, "host"), ("<é>", 4, "host")],
        )
        self.file.write_text(workload_of(*noted))
        self.aktune(*self.tune, "host", "--budget", "1ms")
        self.assertIn("ranks: i32 add 100", self.aktune("show").stdout)

        explained = self.json("explain", "--workload", self.file)
        self.assertEqual(
            [each["result"]["origin"] for each in explained], ["tuned"] * 2
        )
        timed = self.aktune("bench", "--workload", self.file, "--budget", "1ms").stdout
        self.assertIn("== <é>: i32 add 100 on host, 4 calls", timed)

    def test_the_budget_goes_where_the_time_goes(self):
        def call(length, count, device="host"):
            array = {"type": "i32", "shape": [length]}
            return {**SUM, "src": array, "dst": array, "count": count, "device": device}

        calls = (
            call(7, 1000),
            call(2**20, 1),
            call(2**18, 20),
            call(2**24, 9, "abacus"),
        )
        self.file.write_text(workload_of(*calls))
        result = self.aktune(
            "tune", "--workload", self.file, "--budget", "1ms", "--json"
        )
        self.assertEqual(
            [row["problem"] for row in json.loads(result.stdout)], ["i32 add 2^18"]
        )
        self.assertIn('calls[3]: this machine has no device "abacus"', result.stderr)

    def test_a_file_that_holds_something_else_is_left_alone(self):
        self.file.write_text("precious notes")
        self.run_program("100")
        self.assertEqual(self.file.read_text(), "precious notes")

    def test_recording_stops_at_the_limit(self):
        self.file.write_text(workload_of(*[SUM] * 1000))
        self.run_program("5000")
        self.assertEqual(len(self.calls()), 1000)

    def test_strides_segments_carries_and_callbacks_as_a_windows_editor_saves_them(
        self,
    ):
        matrix = {"type": "i16", "shape": [30, 7], "strides": [-4, 120]}
        carries = {"type": "i64", "shape": [7]}
        call = {
            **SUM,
            "src": matrix,
            "dst": {"type": "i64", "shape": [30, 7]},
            "axes": [0],
            "reverse": True,
            "heads": {"type": "u8", "shape": [30, 7]},
            "carry_in": carries,
            "carry_out": carries,
        }
        text = workload_of({**SUM, "op": "callback"}, call, call)
        self.file.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
        result = self.aktune(*self.tune, "host", "--budget", "1ms", "--json")
        (row,) = json.loads(result.stdout)
        self.assertRegex(row["problem"], "^i16 to i64 add 30x7 axis 0 reverse,heads")
        self.assertIn("calls[0], whose operator is a C function", result.stderr)

    def test_a_bad_call_is_named_before_anything_is_tuned(self):
        for cause, change in [
            ("exclusiv: this key is unknown", {"exclusiv": True}),
            ("exclusive: it must be true or false", {"exclusive": "yes"}),
            ('op: "plus" is unknown', {"op": "plus"}),
            (
                'src: the type "int" is unknown',
                {"src": {"type": "int", "shape": [100]}},
            ),
            ('src: "shape" must be', {"src": {"type": "i32", "shape": [1] * 9}}),
            ('src: "shape" must be', {"src": {"type": "i32", "shape": [1.5]}}),
            (
                'src: "shape" is negative or too large',
                {"src": {"type": "i32", "shape": [2**62, 4]}},
            ),
            ("axes: an axis is", {"axes": [-1]}),
            ("dst", {"dst": {"type": "i32", "shape": [99]}}),
        ]:
            self.file.write_text(workload_of(SUM, {**SUM, **change}))
            self.refused(f"calls[1]: {cause}", *self.tune, "host")
        self.file.write_text(workload_of(*[SUM] * 1001))
        self.refused("the limit is 1000", *self.tune, "host")
        self.file.write_text(workload_of())
        self.refused("nothing to tune", *self.tune, "host")
        self.assertFalse(self.database.exists())

    def test_a_problem_too_large_for_memory_does_not_stop_the_others(self):
        huge = {"type": "i32", "shape": [2**46]}
        self.file.write_text(workload_of({**SUM, "src": huge, "dst": huge}, SUM))
        result = self.aktune(*self.tune, "host")
        self.assertIn("2^46 cannot be tuned", result.stderr)
        self.assertIn("i32 add 100", result.stdout)


if __name__ == "__main__":
    unittest.main()
