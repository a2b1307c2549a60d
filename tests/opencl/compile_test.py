"""What Clang makes of the untuned kernels for AMD's and Intel's GPUs. No kernel is run."""

import os
import re
import subprocess
import unittest

from aktune_case import AktuneCase

WHOLE = ("--shape", "2^28")
PROBLEMS = [
    (*WHOLE, "--type", "f32"),
    (*WHOLE, "--type", "i8", "--exclusive"),
    (*WHOLE, "--type", "i32", "--out-type", "i64"),
    (*WHOLE, "--type", "f64", "--map", "x * x"),
    (*WHOLE, "--type", "i32", "--segments", "keys"),
    (*WHOLE, "--type", "f32", "--operation", "reduce"),
    (*WHOLE, "--type", "u8", "--operation", "findall"),
    (*WHOLE, "--type", "f32", "--operation", "sort"),
    ("--shape", "16x2^24", "--axis", "1", "--type", "f32"),
    ("--shape", "2^20x256", "--axis", "1", "--type", "f32"),
    ("--shape", "16384x16384", "--axis", "0", "--type", "f32"),
]

# The driver would link these. As calls they would need a stack, which is scratch memory too.
AMD_BUILT_INS = """
#define get_local_id(axis) __builtin_amdgcn_workitem_id_x()
#define get_group_id(axis) __builtin_amdgcn_workgroup_id_x()
#define get_num_groups(axis) (__builtin_amdgcn_grid_size_x() / __builtin_amdgcn_workgroup_size_x())
#define barrier(flags) (__builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup"), __builtin_amdgcn_s_barrier())
#define atomic_work_item_fence(...) __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "agent")
#define atomic_load_explicit __opencl_atomic_load
#define atomic_store_explicit __opencl_atomic_store
#define atom_add __sync_fetch_and_add
#define atomic_min(word, value) __atomic_fetch_min(word, value, __ATOMIC_RELAXED)
#define popcount __builtin_popcountl
#define clz __builtin_clz
#define sub_group_shuffle(word, lane) \\
    __builtin_astype(__builtin_amdgcn_ds_bpermute(4 * (lane), as_int(word)), __typeof__(word))
"""

INTEL_BUILT_INS = "".join(
    f"{each} __attribute__((overloadable)) intel_sub_group_shuffle({each}, uint);\n"
    for each in ("int", "uint", "float")
)


class Compilation(AktuneCase):
    def compile(self, target, problem, prelude, *options):
        source = self.json("emit", "--target", target, *problem)["source"]
        command = [os.environ["CLANG"], "-x", "cl", "-cl-std=CL2.0", "-O3", "-S", "-w"]
        done = subprocess.run(
            [*command, "-Xclang", "-finclude-default-header", *options, "-o", "-", "-"],
            input=prelude + source,
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def test_amd_needs_no_scratch_memory(self):
        options = ("--target=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-nogpulib")
        for problem in PROBLEMS:
            with self.subTest(problem):
                code = self.compile("opencl:amd", problem, AMD_BUILT_INS, *options)
                self.assertEqual(set(re.findall(r"; ScratchSize: (\d+)", code)), {"0"})
                if problem == PROBLEMS[0]:
                    self.assertIn("global_load_dwordx4", code)
                    self.assertIn("global_store_dwordx4", code)

    def test_spir_keeps_no_array_in_private_memory(self):
        for problem in PROBLEMS:
            with self.subTest(problem):
                code = self.compile(
                    "opencl:intel",
                    problem,
                    INTEL_BUILT_INS,
                    "--target=spir64",
                    "-emit-llvm",
                )
                self.assertIn("spir_kernel", code)
                self.assertNotIn("alloca", code)


if __name__ == "__main__":
    unittest.main()
