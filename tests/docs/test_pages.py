"""The documentation is true: its commands run, its code is the examples', its links lead somewhere."""

import os
import re
import runpy
import subprocess
import tempfile
import textwrap
import unittest
from pathlib import Path
from urllib.parse import unquote

REPOSITORY = Path(__file__).resolve().parents[2]
PAGES = [*REPOSITORY.glob("*.md"), *sorted(REPOSITORY.glob("docs/**/*.md"))]
BLOCK = re.compile(r"(?ms)^ *```(\w*)\n(.*?)^ *```$")
EXAMPLES = {
    "c": "docs/examples/**/*.c",
    "lua": "docs/examples/**/*.lua",
    "cmake": "tests/install/client/CMakeLists.txt",
}
# Any failure counts, within a pipeline too, but for that of a program which head has cut short.
STRICT = "set -o pipefail; trap '[ $? = 141 ] || exit 1' ERR\n"


def read(path):
    return path.read_text(encoding="utf-8")


def blocks(page, language):
    found = BLOCK.findall(read(page))
    return [textwrap.dedent(text) for kind, text in found if kind == language]


def prose(page):
    return BLOCK.sub("", read(page))


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"(?m)^#+ +(.*)", prose(page))
    return [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def without_layout(code):
    """An excerpt may be indented and wrapped differently."""
    return " ".join(code.split())


class Text(unittest.TestCase):
    def test_code_is_an_excerpt_of_an_example(self):
        for language, pattern in EXAMPLES.items():
            files = REPOSITORY.glob(pattern)
            examples = [without_layout(read(path)) for path in files]
            excerpts = [
                (page, code) for page in PAGES for code in blocks(page, language)
            ]
            self.assertTrue(excerpts)
            for page, code in excerpts:
                with self.subTest(page=page.name):
                    found = any(without_layout(code) in text for text in examples)
                    self.assertTrue(found, f"not in {pattern}:\n{code}")

    def test_no_block_escapes_by_another_name(self):
        for page in PAGES:
            kinds = {kind for kind, _ in BLOCK.findall(read(page))}
            self.assertFalse(kinds & {"", "bash", "shell", "C", "Lua"}, page)

    def test_the_plot_and_the_readme_show_the_figures_of_the_benchmarks(self):
        script = runpy.run_path(REPOSITORY / "docs/draw_benchmarks.py")
        stale = [
            path.name
            for path, text in script["outputs"]().items()
            if read(path) != text
        ]
        self.assertEqual(stale, [], "run docs/draw_benchmarks.py")

    def test_relative_links_resolve(self):
        for page in PAGES:
            text = re.sub(r"`[^`]*`", "", prose(page))
            for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", text):
                target = page.parent / unquote(path) if path else page
                with self.subTest(page=page.name, link=f"{path}#{anchor}"):
                    self.assertTrue(target.exists())
                    if anchor and target.suffix == ".md":
                        self.assertIn(anchor, anchors(target))


def run_in_checkout(script, **options):
    """In a scratch folder that looks like the top of a built repository."""
    with tempfile.TemporaryDirectory() as home:
        folder = Path(home, "work")
        folder.mkdir()
        (folder / "build").symlink_to(os.environ["PROGRAMS"])
        for name in ("core", "docs"):
            (folder / name).symlink_to(REPOSITORY / name)
        environment = {
            **os.environ,
            "PATH": os.environ["PROGRAMS"] + os.pathsep + os.environ["PATH"],
            "AK_TUNEDB": f"{home}/tuning.db",
            "AK_CACHE": f"{home}/cache",
        }
        command = ["bash", "-Eux", "-c", script]
        options |= {"cwd": folder, "env": environment, "stdin": subprocess.DEVNULL}
        return subprocess.run(command, check=False, text=True, **options)


class Commands(unittest.TestCase):
    def test_the_sh_blocks_of_the_page_run_in_order(self):
        script = "\n".join(blocks(REPOSITORY / os.environ["PAGE"], "sh"))
        self.assertTrue(script)
        self.assertEqual(run_in_checkout(STRICT + script + "true").returncode, 0)


class Transcripts(unittest.TestCase):
    def test_aktune_prints_what_the_pages_show(self):
        shown = [text for page in PAGES for text in blocks(page, "console")]
        shown = [text for text in shown if text.startswith("$ aktune ")]
        self.assertTrue(shown)
        for text in shown:
            command, output = text.removeprefix("$ ").split("\n", 1)
            self.assertEqual(
                run_in_checkout(command, stdout=subprocess.PIPE).stdout, output
            )


if __name__ == "__main__":
    unittest.main()
