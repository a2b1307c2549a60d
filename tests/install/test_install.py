"""Every way of getting akscan works far from its sources, and after they are gone."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
CLIENT = Path(__file__).resolve().parent / "client"
PRODUCT = ["backends", "codegen", "core", "docs", "templates", "tunedb", "tuner"]
QUICK = "-DAKSCAN_AVX2=OFF"
CMAKE = os.environ["CMAKE"]
WITH_DEB, WITH_MPI = (os.environ[name] == "1" for name in ("WITH_DEB", "WITH_MPI"))


def run(*command, **environment):
    result = subprocess.run(
        list(map(str, command)),
        env={**os.environ, **{key: str(value) for key, value in environment.items()}},
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode:
        raise AssertionError(f"{command} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def build(source, folder, *options):
    run(CMAKE, "-S", source, "-B", folder, *options)
    run(CMAKE, "--build", folder, "--parallel", os.cpu_count())


def only(folder, pattern):
    (path,) = folder.rglob(pattern)
    return path


class Dependant(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.source = self.folder / "the sourcés"
        for name in PRODUCT:
            shutil.copytree(REPOSITORY / name, self.source / name)
        for name in ("CMakeLists.txt", "LICENSE"):
            shutil.copy(REPOSITORY / name, self.source)

    def assert_scans(self, *command, **environment):
        self.assertEqual(run(*command, **environment), "1 3 6 10\n")

    def assert_all_work(self, clients, aktune, library):
        for name in ("client_c", "client_static", "client_cpp"):
            self.assert_scans(clients / name)
        self.assert_scans(sys.executable, CLIENT / "client.py", library)
        for device in ("host", "opencl:0"):
            self.assert_scans(aktune, "scan", "--values=1,2,3,4", "--device", device)


class Installed(Dependant):
    def install_each_way(self):
        folder = self.folder / "build"
        build(
            self.source, folder, "-DAKSCAN_TESTS=OFF", "-DCMAKE_BUILD_TYPE=None", QUICK
        )
        run(CMAKE, "--install", folder, "--prefix", self.folder / "first")
        prefixes = [(self.folder / "first").rename(self.folder / "moved")]

        cpack = (os.environ["CPACK"], "--config", folder / "CPackConfig.cmake")
        run(*cpack, "-B", folder, "-G", "TGZ;DEB" if WITH_DEB else "TGZ")
        shutil.unpack_archive(*folder.glob("*.tar.gz"), self.folder / "archive")
        prefixes += (self.folder / "archive").iterdir()
        if WITH_DEB:
            (package,) = folder.glob("*.deb")
            self.assertIn("libsqlite3", run("dpkg-deb", "--field", package, "Depends"))
            run("dpkg-deb", "--extract", package, self.folder / "deb")
            prefixes.append(self.folder / "deb/usr")
        shutil.rmtree(folder)
        shutil.rmtree(self.source)
        return prefixes

    def assert_pkg_config_works(self, prefix):
        folder, program = only(prefix, "akscan.pc").parent, self.folder / "program"
        for wanted, name in (((), "-lakscan"), (("--static",), "-l:libakscan.a")):
            query = ("pkg-config", "--cflags", "--libs", *wanted, "akscan")
            flags = run(*query, PKG_CONFIG_PATH=folder).replace("-lakscan", name)
            run("cc", CLIENT / "client.c", "-o", program, *shlex.split(flags))
            self.assert_scans(program, LD_LIBRARY_PATH="" if wanted else folder.parent)

    def test_cmake_install_and_packages(self):
        for prefix in self.install_each_way():
            with self.subTest(prefix.name):
                clients = self.folder / f"clients of {prefix.name}"
                components = f"-DAKSCAN_COMPONENTS={'mpi' if WITH_MPI else ''}"
                build(CLIENT, clients, f"-DCMAKE_PREFIX_PATH={prefix}", components)
                library = only(prefix, "libakscan.so.0")
                self.assert_all_work(clients, prefix / "bin/aktune", library)
                self.assert_pkg_config_works(prefix)
                if WITH_MPI:
                    run(clients / "client_mpi")
                for name in ("man/man1/aktune.1", "bash-completion/completions/aktune"):
                    self.assertTrue((prefix / "share" / name).is_file(), name)


class Fetched(Dependant):
    def test_fetch_content_leaves_the_parent_alone(self):
        git = ("git", "-C", self.source, "-c", "user.name=test", "-c", "user.email=")
        run(*git, "init", "--initial-branch=main")
        run(*git, "add", ".")
        run(*git, "commit", "--no-gpg-sign", "--message=sources")
        folder = self.folder / "the build"
        url = f"-DAKSCAN_URL={self.source.as_uri()}"
        options = ("-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", "-DCMAKE_C_FLAGS=-ffast-math")
        build(CLIENT, folder, url, *options, QUICK)

        cache = (folder / "CMakeCache.txt").read_text(encoding="utf-8")
        for setting in ("CMAKE_BUILD_TYPE:STRING=\n", "AKSCAN_TESTS:BOOL=OFF\n"):
            self.assertIn(setting, cache)
        commands = json.loads((folder / "compile_commands.json").read_bytes())
        ours = [
            each["command"] for each in commands if Path(each["file"]).parent == CLIENT
        ]
        self.assertEqual(len(ours), 3)
        for command in ours:
            self.assertNotRegex(command, r" -(W|D|O|f(?!fast-math)|std)")
        run(CMAKE, "--install", folder, "--prefix", self.folder / "parent")
        self.assertFalse((self.folder / "parent").exists())

        shutil.rmtree(self.source)
        shutil.rmtree(folder / "_deps/akscan-src")
        self.assert_all_work(
            folder, only(folder, "aktune"), only(folder, "libakscan.so")
        )
        # The parent's fast maths has reached neither NaNs nor subnormal numbers.
        scan = (
            "scan",
            "--device=host",
            "--type=f32",
            "--skip-nan",
            "--values=1e-40,nan,0",
        )
        self.assertEqual(run(only(folder, "aktune"), *scan), "1e-40 1e-40 1e-40\n")


if __name__ == "__main__":
    unittest.main()
