"""The man page, which is made from docs/aktune.md, and the bash completion keep step with aktune itself."""

import os
import re
import subprocess
import unittest
from pathlib import Path

from aktune_case import AKTUNE, REPOSITORY, AktuneCase

COMPLETE = """
source "$1"; shift
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
_aktune "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
echo "${COMPREPLY[@]}"
"""


class Manual(AktuneCase):
    def options_of(self, command):
        text = self.aktune(command, "--help").stdout
        return re.findall(r"(?m)^  (?:-., )?(--[a-z-]+)", text)

    def all_options(self):
        return {name for each in self.commands() for name in self.options_of(each)}

    def complete(self, *words):
        script = REPOSITORY / "tuner/cli/completion.bash"
        command = ["bash", "-c", COMPLETE, "bash", script, AKTUNE, *words]
        return subprocess.check_output(command, text=True).split()

    def test_the_man_page_has_an_entry_for_exactly_the_commands_and_options(self):
        page = Path(os.environ["MAN_PAGE"]).read_text().replace("\\-", "-")
        entry = r"(?m)^\\fB\\fC([^\t\n]*)\t(?!\\fB\\fC(?:Does|Meaning))"
        commands = page.split("\n.SH Commands\n")[1].split("\n.SH ")[0]
        self.assertEqual(
            re.findall(entry, commands.replace("\\fR", "")), self.commands()
        )
        terms = " ".join(
            re.findall(r"(?m)^(?:T\{\n)?\\fB\\fC(-.*?)(?:\t|\nT\}\t)", page)
        )
        self.assertEqual(set(re.findall(r"--[a-z-]+", terms)), self.all_options())
        self.assertNotRegex(page, r"(?m)`|\]\(|\*\*[A-Z]|^[|#]", "Markdown is left")

    def test_the_help_and_the_manual_name_every_operation_and_operator(self):
        manual = (REPOSITORY / "docs/aktune.md").read_text().replace("`", "")
        usage = self.aktune("explain", "--help").stdout.replace("\n    ", "")
        orders = self.complete("explain", "--operation", "sort", "--op", "")
        for option, more in (("--operation", []), ("--op", orders), ("--segments", [])):
            names = {*self.complete("explain", option, ""), *more}
            for text in (manual, usage):
                entry = re.search(rf"(?m)^[| ] {option} .*", text)[0]
                self.assertLessEqual(names, set(re.findall(r"\w+", entry)))

    def test_completion_offers_commands_and_their_options(self):
        self.assertEqual(self.complete(""), self.commands())
        self.assertEqual(self.complete("--bu"), ["--budget"])
        for command in self.commands():
            self.assertEqual(self.complete(command, "--"), self.options_of(command))
        self.assertEqual(self.complete("scan", "--device", "h"), ["host"])
        self.assertIn("single_pass", self.complete("bench", "--algorithm", ""))

    def test_completion_offers_the_values_of_options(self):
        for words, expected in (
            ("explain --operation re", "reduce recurrence reduce_by_key"),
            ("scan --op l", "logaddexp last"),
            ("tune --operation sort --ops ", "ascending descending"),
            ("bench --columns f", "f32 f64 f16"),
            ("emit --segments ", "heads keys offsets groups"),
        ):
            self.assertCountEqual(self.complete(*words.split(" ")), expected.split())


if __name__ == "__main__":
    unittest.main()
