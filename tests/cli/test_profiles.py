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

    def test_sites_have_their_stacks_and_lines_and_are_counted_once(self):
        self.simulate("pirate.pb", slowdown=2, sweeps=100, working_set=4 * MIB,
                      cold_bytes=32 * MIB, allocations=1)
        self.assertAlmostEqual(sum(self.folded("--metric=resident").values()) / MIB, 36, delta=2)
        self.pirate("export", "pirate.pb", "-o", "a.pprof")
        (site, _) = [row for row in self.report()["data"] if row["kind"] == "allocation"]
        for figure, unit, key in (("live", "B", "live_bytes"), ("held", "B", "cached_bytes"),
                                  ("squeezed_misses", "count", "squeezed_misses_per_s")):
            shown = self.pprof("-lines", f"-unit={unit}", f"-sample_index={figure}")
            self.assertAlmostEqual(shown["build_index /src/index.c:41"], site[key], delta=1)

    def test_the_report_names_the_first_data_and_function(self):
        self.simulate("pirate.pb", slowdown=2, sweeps=100, working_set=4 * MIB, functions=1,
                      cold_bytes=32 * MIB, allocations=1)
        self.assertRegex(" ".join(self.pirate("report", "pirate.pb").stdout.split()),
                         r"misses are in memory allocated by build_index \(index.c:41\)\. "
                         r"\d+% \(.*\) of the added time is spent in hungry\.")
        self.assertRegex(self.pirate("report", "--causes", "pirate.pb").stdout,
                         r"(?s)% +misses +build_index.*% +time +hungry")
        report = self.report()
        self.assertEqual([(each[0]["name"], each[0]["sure"]) for each in report["causes"].values()],
                         [("build_index (index.c:41)", True), ("hungry", True)])
        self.assertIn(["build_index", "main"], [row["stack"] for row in report["data"]])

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
        self.simulate("odd.pb", slowdown=2, working_set=4 * MIB, cold_bytes=MIB, mark=HOSTILE,
                      allocations=1)
        self.pirate("plot", "odd.pb", "-o", "a.html")
        self.assertNotIn("<script>alert", Path("a.html").read_text())
        self.assertNotIn("\x1b", self.pirate("report", "--data", "--causes", "odd.pb").stdout)


unittest.main()
