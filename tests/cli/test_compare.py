import unittest
from pathlib import Path

from harness import HOSTILE, MIB, Case


class Compare(Case):
    def setUp(self):
        super().setUp()
        self.simulate("a.pb", slowdown=1.2, noise=0.02)
        self.simulate("b.pb", slowdown=1.5, noise=0.02, seed=1, rss_bytes=20 * MIB)

    def test_a_regression_exits_1_and_says_what_is_unknown(self):
        shown = self.pirate("compare", "a.pb", "b.pb", "--plot=both.svg", status=1).stdout
        for part in ("Regression:", "spread between runs is unknown", "knee", "+100.0%"):
            self.assertIn(part, shown)
        self.assertIn("b.pb", Path("both.svg").read_text())
        (comparison,) = self.json("compare", "a.pb", "b.pb", "--json", status=1)["comparisons"]
        self.assertAlmostEqual(comparison["points"][-1]["change"], 0.25, delta=0.02)

    def test_no_rise_past_the_threshold_exits_0(self):
        self.pirate("compare", "a.pb", "a.pb")
        self.pirate("compare", "a.pb", "b.pb", "--threshold=40%")
        self.assertIn("depends on cache less", self.pirate("compare", "b.pb", "a.pb").stdout)

    def test_nothing_compared_is_never_a_pass(self):
        self.simulate("c.pb", cache_bytes=16 * MIB)
        self.assertIn("different caches", self.pirate("compare", "a.pb", "c.pb", status=2).stdout)
        self.assertIsNone(self.json("compare", "a.pb", "c.pb", "--json", status=2)["regression"])

    def test_markdown_keeps_text_as_text(self):
        self.simulate("c.pb", slowdown=1.2, command=HOSTILE)
        shown = self.pirate("compare", "a.pb", "c.pb", "--markdown").stdout
        self.assertIn("| taken | baseline | candidate |", shown)
        self.assertIn("cmd\\|", shown)
        self.assertNotIn("<script>", shown)

    def test_folders_match_by_label_then_command(self):
        self.simulate("old/1.pb", command="./v1", label="join", slowdown=1.2)
        self.simulate("old/2.pb", command="./sort", slowdown=1.2)
        self.simulate("old/3.pb", command="./gone")
        self.simulate("new/1.pb", command="./sort", slowdown=1.2, seed=1)
        self.simulate("new/2.pb", command="./v2", label="join", slowdown=2, seed=1)
        found = self.json("compare", "old", "new", "--json", status=1)["comparisons"]
        self.assertEqual([(c["candidate"] and c["candidate"]["file"], c["outcome"]) for c in found],
                         [("new/2.pb", "regression"), ("new/1.pb", "unchanged"), (None, "skipped")])

    def test_budgets(self):
        self.simulate("c.pb", slowdown=2, most_held_bytes=4 * MIB)
        for status, *words in ((0, "--max-slowdown=1.6"), (1, "--max-slowdown=1.4x"),
                               (0, "--max-slowdown=1.3", "--at=2M"),
                               (1, "--max-slowdown=1.3", "--at=3M"),
                               (1, "--max-slowdown=9", "--at=8M"),
                               (0, "--max-slowdown=9", "--at=8M", "--allow-untrusted"),
                               (1, "--max-slowdown=9", "--at=20M", "--allow-untrusted"),
                               (0, "--max-rss=11M"), (1, "--max-rss=9M"), (2,)):
            self.pirate("check", "c.pb", *words, status=status)

    def test_a_failed_or_unsettled_job_meets_no_budget(self):
        for flaw in ("failed", "unsettled"):
            self.pirate("check", self.simulate("c.pb", **{flaw: 1}), "--max-slowdown=9", status=1)


unittest.main()
