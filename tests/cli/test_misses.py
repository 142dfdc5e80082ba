"""Misses and pace in every output."""
import unittest
from pathlib import Path

from harness import MIB, Case


class Misses(Case):
    def missing(self, path, share, **members):
        return self.simulate(path, working_set=4 * MIB, uncached_share=share, slowdown=1.5,
                             sweeps=200, **members)

    def test_they_reach_the_json_the_export_and_the_plots(self):
        self.missing("pirate.pb", 0.2)
        baseline = self.report()["points"][0]
        # A fifth of its 65,536 lines is absent, and each is touched every 0.6 ms.
        self.assertAlmostEqual(baseline["misses_per_s"] / (0.2 * 65536 / 600e-6), 1, delta=0.1)
        self.assertAlmostEqual(baseline["misses_per_work"] * baseline["work_per_cpu_s"]
                               / baseline["misses_per_s"], 1, delta=0.01)
        self.assertEqual(int(self.rows("curve")[0]["misses_per_s"]), baseline["misses_per_s"])
        self.assertTrue(all(row["misses_per_s"] for row in self.rows("samples")))
        self.pirate("plot", "pirate.pb", "--metric=misses", "-o", "misses.svg")
        self.assertIn("misses", Path("misses.svg").read_text())

    def test_budgets_and_gates(self):
        self.missing("few.pb", 0.1)
        self.missing("many.pb", 0.3, seed=1)
        self.pirate("check", "few.pb", "--max-misses=20")
        self.pirate("check", "many.pb", "--max-misses=20", status=1)
        self.pirate("compare", "few.pb", "many.pb", "--gate=misses", status=1)
        self.pirate("compare", "many.pb", "few.pb", "--gate=misses")

    def test_pace_agrees_with_progress_points(self):
        self.missing("pirate.pb", 0.2)
        report = self.report("--work=pace")
        self.assertEqual((report["work"], report["baseline_cost_per_work"]), ("pace", None))
        self.assertAlmostEqual(report["points"][-1]["slowdown"], 1.5, delta=0.1)


unittest.main()
