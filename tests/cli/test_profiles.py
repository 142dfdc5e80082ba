"""Profiles for other tools, and the page's flame graphs, from simulated recordings."""
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from harness import HOSTILE, MIB, Case


class Profiles(Case):
    def setUp(self):
        super().setUp()
        self.simulate("pirate.pb", slowdown=2, functions=1, sweeps=100, working_set=4 * MIB,
                      cold_bytes=32 * MIB)

    def folded(self, *words):
        lines = self.pirate("export", "pirate.pb", "--format=folded", *words).stdout.splitlines()
        return {stack: int(count) for stack, count in (line.rsplit(" ", 1) for line in lines)}

    def pprof(self, *words):
        """The flat value of each name, as pprof itself reads the file."""
        if not shutil.which("go"):
            self.skipTest("go is not installed")
        command = ["go", "tool", "pprof", "-top", "-nodefraction=0", *words, "a.pprof"]
        shown = subprocess.run(command, capture_output=True, text=True, check=True)
        self.assertNotIn("symboliz", shown.stderr)
        return {name: int(value) for value, name in
                re.findall(r"^ *(-?\d+)\w* +\S+% +\S+% +\S+ +\S+% +(.*)", shown.stdout, re.M)}

    def test_functions_add_up_to_a_second_and_agree_with_the_report(self):
        self.assertAlmostEqual(sum(self.folded("--metric=baseline").values()), 1e9, delta=2)
        functions = self.report("--functions")["functions"]
        gain = functions[0]["gain_ns"] / sum(each["baseline_ns"] for each in functions)
        self.assertAlmostEqual(self.folded()["simulated;hungry"] / 1e9, gain, places=3)

    def test_data_is_counted_once(self):
        self.assertEqual(self.folded("--table=data", "--metric=resident"),
                         {"[heap]": 32 * MIB, "[heap];table": 4 * MIB})

    def test_pprof_reads_every_figure(self):
        for table, unit, stack, figures in (
                ("functions", "ns", "simulated;hungry", ("gain", "baseline", "squeezed")),
                ("data", "B", "[heap];table", ("held", "squeezed", "lost", "resident"))):
            self.pirate("export", "pirate.pb", f"--table={table}", "-o", "a.pprof")
            self.assertEqual(Path("a.pprof").read_bytes()[:2], b"\x1f\x8b")
            name = stack.split(";")[1]
            expected = [self.folded(f"--table={table}", f"--metric={figure}")[stack]
                        for figure in figures]
            self.assertEqual([self.pprof(f"-unit={unit}", f"-sample_index={figure}")[name]
                              for figure in figures], expected)
            self.assertEqual(self.pprof(f"-unit={unit}")[name], expected[0])

    def test_slips_are_refused(self):
        self.simulate("bare.pb", slowdown=2)
        for said, *words in (("gain, baseline, squeezed", "pirate.pb", "--metric=held"),
                             ("give --table", "pirate.pb", "--table=curve"),
                             ("one recording", "pirate.pb", "bare.pb"),
                             ("with --functions", "bare.pb", "--table=functions"),
                             ("unknown", "bare.pb")):
            self.refused(said, "export", "-o", "a.folded", *words)
        self.assertFalse(Path("a.folded").exists())
        self.refused("--format=pprof", "export", "pirate.pb", "--table=data")

    def test_names_stay_text(self):
        self.simulate("odd.pb", slowdown=2, working_set=4 * MIB, cold_bytes=MIB, mark=HOSTILE)
        shown = self.pirate("export", "odd.pb", "--format=folded", "--metric=resident").stdout
        self.assertEqual(sorted(line.count(";") for line in shown.splitlines()), [0, 1])
        self.pirate("plot", "odd.pb", "-o", "a.html")
        (graph,) = re.findall(r'class="flames">(.*?)<figcaption', Path("a.html").read_text(), re.S)
        self.assertEqual(set(re.findall(r"</?(\w+)", graph)), {"div", "span"})
        self.assertRegex(graph, r'title="=cmd[^"]*DROP TABLE[^"]*%">')


unittest.main()
