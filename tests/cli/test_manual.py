"""The manual and the completions stay in step with the code."""
import re
import subprocess
import unittest

from harness import ROOT, Case

COMMANDS = ["record", "report", "plot", "export", "dump", "compare", "pairs", "check",
            "scan", "stat", "doctor"]


def long_options(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z\d-]*", text)) - {"--help", "--usage", "--version"}


class Manual(Case):
    def options(self, command):
        return long_options(self.pirate(command, "--usage").stdout)

    def completed(self, *words):
        script = (f"source {ROOT}/pirate/completions/pirate.bash; COMP_WORDS=(\"$@\"); "
                  'COMP_CWORD=$(($# - 1)); _pirate; echo "${COMPREPLY[@]}"')
        return subprocess.check_output(["bash", "-c", script, "-", "pirate", *words], text=True)

    def test_the_man_page_has_every_option_and_no_other(self):
        page = (ROOT / "docs/pirate.1").read_text().replace("\\-", "-").replace("\\fB", " ")
        described = long_options(" ".join(re.findall(r"^\.TP\n(.*)", page, re.M)))
        self.assertEqual(described, set().union(*map(self.options, COMMANDS)))

    def test_completions_have_each_commands_options(self):
        zsh = (ROOT / "pirate/completions/_pirate").read_text()
        lists = dict(re.findall(r"^local -a (\w+)=\((.*?)^\)", zsh, re.M | re.S))
        for command in COMMANDS:
            self.assertEqual(long_options(self.completed(command, "--")), self.options(command))
            used = re.search(rf"^ +{command}\) _arguments(.*)", zsh, re.M)[1]
            specifications = used + "".join(lists[name] for name in re.findall(r"\$(\w+)", used))
            self.assertEqual(long_options(specifications), self.options(command), command)

    def test_the_manual_describes_every_column(self):
        self.assertIn(self.pirate("export", "--columns").stdout,
                      (ROOT / "docs/datasets.md").read_text())


unittest.main()
