"""aktune scan names what is wrong with a file, and never leaves half an output."""

import io
import os
import resource
import unittest

import numpy as np
from aktune_case import USAGE, AktuneCase


def saved(array, save=np.save):
    file = io.BytesIO()
    save(file, array)
    return file.getvalue()


def with_header(text):
    return b"\x93NUMPY\x01\x00" + len(text).to_bytes(2, "little") + text.encode()


GOOD = saved(np.arange(3, dtype=np.int16))
FIELDS = "'descr': '<i4', 'fortran_order': False"


class Faults(AktuneCase):
    def assert_refused(self, content, pattern, *options, **more):
        (self.folder / "in.npy").write_bytes(content)
        (self.folder / "out.npy").write_text("precious")
        self.refused(pattern, "scan", "in.npy", "-o", "out.npy", *options, **more)
        self.assertEqual((self.folder / "out.npy").read_text(), "precious")
        self.assertEqual(sorted(os.listdir(self.folder)), ["in.npy", "out.npy"])

    def test_other_kinds_of_file_are_refused_by_name(self):
        for content, pattern in (
            (b"", "in.npy is empty"),
            (b"1,2,3\n", "(?s)not a .npy.*--values.*Python package"),
            (b"PK,amount\n1,2\n", "Python package"),
            ("1\t2".encode("utf-16"), "Python package"),
            (saved([1], np.savez), "npz"),
            (saved(np.array([{}])), "object"),
            (saved(np.zeros(2, "i4,f4")), "structured"),
            (saved(["a"]), "strings"),
            (saved(np.zeros(2, "M8[s]")), "datetime"),
            (saved(np.zeros([1] * 9)), "8 axes"),
            (GOOD.replace(b"<i2", b"<f9"), "long double"),
            (GOOD[:6] + b"\x04" + GOOD[7:], "version"),
            (GOOD + GOOD, "more data"),
            (b"\x93NUMPY\x02\x00\xff\xff\xff\xff", "1 MiB"),
            (with_header(f"{{{FIELDS}}}"), "damaged header"),
            (with_header(f"{{{FIELDS}, {FIELDS}, 'shape': ()}}"), "damaged header"),
            (with_header(f"{{{FIELDS}, 'shape': (-1,)}}"), "damaged shape"),
            (with_header(f"{{{FIELDS}, 'shape': ({2**62}, 4)}}"), "too large"),
            (with_header(f"{{{FIELDS}, 'shape': ({2**50},)}}"), "cut off"),
        ):
            with self.subTest(pattern):
                self.assert_refused(content, pattern)

    def test_a_file_cut_anywhere_is_refused(self):
        for length in range(1, len(GOOD)):
            self.assert_refused(GOOD[:length], "in.npy is cut off")

    def test_a_header_in_another_style_is_read(self):
        text = '{"shape":(2L,),"fortran_order":True,\t"descr":"u1"}\n'
        (self.folder / "in.npy").write_bytes(with_header(text) + b"\x01\x02")
        self.assertEqual(self.json("scan", "in.npy")["values"], [1, 3])

    def test_a_refused_call_writes_nothing(self):
        self.assert_refused(GOOD, "logaddexp", "--op", "logaddexp")
        self.assert_refused(GOOD, "holds i16", "--type", "f32", status=USAGE)
        self.assert_refused(
            GOOD,
            "400",
            *("--device", "opencl:0", "--algorithm", "scan_prefixes block_size=400"),
        )

    def test_a_failed_write_keeps_the_old_output(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

        self.assert_refused(
            saved(np.arange(5000)),
            "cannot write out.npy: File too large",
            "--device=host",
            preexec_fn=limit,
        )

    def test_paths_that_cannot_be_used(self):
        self.refused("absent.npy: No such", "scan", "absent.npy", "-o", "out.npy")
        self.refused("Is a directory", "scan", ".", "-o", "out.npy")
        self.refused("no/out.npy: No such", "scan", "--values=1", "-o", "no/out.npy")
        self.refused("Is a directory", "scan", "--values=1", "-o", ".")
        np.save(self.folder / "in.npy", [1])
        self.refused("needs -o", "scan", "in.npy", status=USAGE)

    def test_text_is_explained_wherever_it_is_given(self):
        (self.folder / "in.csv").write_text("1\n0\n")
        for words in (["in.csv"], ["--values=1,2", "--keys", "in.csv"]):
            self.refused("(?s)in.csv is not a .npy.*Python package", "scan", *words)

    def test_no_output_is_written_under_the_name_of_another_format(self):
        for name in ("out.csv", "out.TXT", "out.json", "out.npz", "out.npy.gz"):
            self.refused(
                "Python package", "scan", "--values=1", "-o", name, status=USAGE
            )
        self.refused("with --csv", "export", "-o", "out.csv", status=USAGE)
        self.refused("writes JSON", "export", "--csv", "-o", "out.json", status=USAGE)
        self.refused("writes HTML", "report", "-o", "out.pdf", status=USAGE)
        self.assertEqual(os.listdir(self.folder), [])
        for name in ("out", "out.bin", "out.np", "out.csv.npy", "OUT.NPY"):
            self.aktune("scan", "--values=1,2", "-o", name)
            self.assertEqual(np.load(self.folder / name).tolist(), [1, 3])

    def test_replacing_a_file_keeps_its_link_and_permissions(self):
        target, link = self.folder / "résultat 1.npy", self.folder / "link.npy"
        target.touch(0o600)
        link.symlink_to(target)
        self.aktune("scan", "--values", "1,2", "-o", link)
        self.assertEqual(np.load(target).tolist(), [1, 3])
        self.assertEqual(target.stat().st_mode & 0o777, 0o600)


if __name__ == "__main__":
    unittest.main()
