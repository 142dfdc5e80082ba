"""The manual, the completions and the layout stay in step with the code."""
import re
import subprocess
import unittest

from harness import ROOT, Case

COMMANDS = ["record", "report", "plot", "export", "dump", "compare", "check", "doctor"]
PARTS = {"analysis": ["", "plot", "export", "compare"],
         "pirate": ["machine", "corunner", "counters", "record", "cli", ""]}
USES = {"proto": set(), "target": set(), "analysis": {"proto"},
        "pirate": {"proto", "target", "analysis"}}


def long_options(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text)) - {"--help", "--usage", "--version"}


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

    def test_dependencies_run_one_way(self):
        for folder, allowed in USES.items():
            text = "".join(path.read_text() for path in (ROOT / folder).rglob("*.[ch]"))
            self.assertEqual(set(re.findall(r'#include "(\w+)/', text)) - {folder}, allowed)

    def test_a_part_of_a_folder_uses_only_earlier_parts(self):
        for folder, parts in PARTS.items():
            for place, part in enumerate(parts):
                text = "".join(path.read_text() for path in (ROOT / folder / part).glob("*.[ch]"))
                used = set(re.findall(rf'#include "{folder}/(?:(\w+)/)?\w+\.h"', text))
                self.assertTrue(used and used <= set(parts[:place + 1]), (folder, part, used))


unittest.main()
