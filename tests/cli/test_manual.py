"""The man page, docs/aktune.md and the bash completion keep step with aktune itself."""

import re
import subprocess
import unittest

from aktune_case import AKTUNE, REPOSITORY, USAGE, AktuneCase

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

    def test_the_man_page_has_exactly_the_commands_and_options(self):
        page = (REPOSITORY / "docs/aktune.1").read_text().replace("\\-", "-")
        sections = dict(part.split("\n", 1) for part in page.split("\n.SH ")[1:])
        commands = re.findall(r"\.TP\n\.BI? (\w+)", sections["COMMANDS"])
        options = re.findall(r"\.TP\n.*(--[a-z-]+)", sections["OPTIONS"])
        self.assertEqual(commands, self.commands())
        self.assertEqual(set(options), self.all_options())

    def test_the_docs_name_every_command_and_option(self):
        text = (REPOSITORY / "docs/aktune.md").read_text()
        missing = {name for name in self.commands() if f"`{name}" not in text}
        missing |= self.all_options() - set(re.findall(r"--[a-z-]+", text))
        self.assertEqual(missing, set())

    def test_completion_offers_commands_and_their_options(self):
        self.assertEqual(self.complete(""), self.commands())
        self.assertEqual(self.complete("--bu"), ["--budget"])
        for command in self.commands():
            self.assertEqual(self.complete(command, "--"), self.options_of(command))
        self.assertEqual(self.complete("scan", "--device", "h"), ["host"])
        self.assertIn("single_pass", self.complete("bench", "--algorithm", ""))

    def test_completion_offers_exactly_the_values_that_are_accepted(self):
        for option in ("--type", "--op", "--operation", "--segments"):
            refusal = self.aktune("explain", option, "?", status=USAGE).stderr
            accepted = refusal.split("choose from")[1].split()
            self.assertCountEqual(self.complete("explain", option, ""), accepted)


if __name__ == "__main__":
    unittest.main()
