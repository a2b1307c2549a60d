"""aktune check with every algorithm of the OpenCL device."""

import unittest

from aktune_case import AktuneCase


class EveryAlgorithm(AktuneCase):
    def test_opencl_passes_every_case(self):
        result = self.json("check", "--device=opencl:0")
        self.assertEqual((result["failed"], result["skipped"]), (0, 0))
        names = {case["algorithm"].split()[0] for case in result["cases"]}
        self.assertLessEqual(
            {"carry_loop", "scan_prefixes", "single_pass", "slice_scan"}, names
        )


if __name__ == "__main__":
    unittest.main()
