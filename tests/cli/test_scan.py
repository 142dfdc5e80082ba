"""pirate scan: its words, its turns and its files."""
import unittest
from pathlib import Path

from harness import QUICK, Live


class Scan(Live):
    def test_values_take_turns_with_their_own_hooks_and_recordings(self):
        found = self.json("scan", *QUICK, "--json", "--runs=2", "-P", "n", 2, 6, "-D", 2,
                          "--setup=echo s{n} >>log", "--cleanup=echo c >>log",
                          "--prepare=printf p{n} >>log", "echo r{n} >>log")
        self.assertEqual(Path("log").read_text().split(),
                         "s2 s4 s6 p2r2 p4r4 p6r6 p6r6 p4r4 p2r2 c".split())
        self.assertEqual([value["value"] for value in found["values"]], ["2", "4", "6"])
        self.assertLessEqual({"cost", "crowded_cost", "working_set"}, set(found["values"][0]))
        self.assertEqual((found["best"], found["best_crowded"]), (None, None))
        self.assertEqual(self.report(path="scan-4.pb")["labels"], {"n": "4"})

    def test_lists_combine_and_values_stay_text(self):
        for form in ("svg", "html"):
            shown = self.pirate("scan", *QUICK, "--runs=1", "-o", "kept/", "--markdown",
                                f"--plot=costs.{form}", "-L", "a", "x,../<b>|", "-L", "b", "1,2",
                                ": '{a}' {b}").stdout
            self.assertIn("&lt;b&gt;", Path(f"costs.{form}").read_text())
            self.assertNotIn("/<b>", Path(f"costs.{form}").read_text() + shown)
        self.assertEqual(sorted(path.name for path in Path("kept").glob("*.pb")),
                         ["_2.pb", "_4.pb", "a=x,b=1.pb", "a=x,b=2.pb"])

    def test_a_failing_value_is_named(self):
        self.refused("`exit 3`", "scan", *QUICK, "-L", "status", "0,3", "exit {status}")

    def test_slips_are_refused_before_anything_runs(self):
        for said, *words in (("name a parameter",), ("put {b} in", "-L", "b", "1,2"),
                             ("2 to 16 values", "-L", "a", "1"), ("is the limit", "-P", "a", 1, 99),
                             ("step of -P", "-L", "a", "1,2", "-D", 2),
                             ("given twice", "-L", "a", "1,2", "-P", "a", 1, 2),
                             ("in quotes", "-L", "a", "1,2", "more"), ("-P threads", "-P", "a", 1)):
            self.refused(said, "scan", "touch {a}", *words)
        self.assertEqual(list(Path().iterdir()), [])


unittest.main()
