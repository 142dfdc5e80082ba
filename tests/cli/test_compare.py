import subprocess
import unittest
from pathlib import Path

from harness import HOSTILE, MIB, PIRATE, Case


class Compare(Case):
    def setUp(self):
        super().setUp()
        self.simulate("a.pb", slowdown=1.2, noise=0.02)
        self.simulate("b.pb", slowdown=1.5, noise=0.02, seed=1, rss_bytes=20 * MIB)

    def test_a_regression_exits_1_and_says_what_is_unknown(self):
        shown = self.pirate("compare", "a.pb", "b.pb", "--plot=both.svg", status=1).stdout
        for part in ("Regression:", "spread between runs is unknown", "below 2 MiB", "+100.0%"):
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
        self.assertIn("| asked | baseline | candidate |", shown)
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

    def test_a_flawed_recording_passes_no_gate(self):
        self.simulate("old/good.pb", slowdown=1.2, label="good")
        self.simulate("new/good.pb", slowdown=1.2, label="good", seed=1)
        for flaw in ({"failed": 1}, {"unsettled": 1}, {"untimed": 1}, {"slowdown": 0.8},
                     {"by_io": 1, "tied_to_clock": 1, "cost_ns": 1e4}):
            self.simulate("old/x.pb", label="x", slowdown=2, by_io=flaw.get("by_io", 0),
                          cost_ns=flaw.get("cost_ns", 0))
            self.simulate("new/x.pb", label="x", seed=1, **flaw)
            self.pirate("check", "new/x.pb", "--max-slowdown=9", status=1)
            self.pirate("check", "new/x.pb", "--max-slowdown=9", "--allow-untrusted")
            self.pirate("compare", "old/x.pb", "new/x.pb", status=2)
            self.assertIsNone(self.json("compare", "old", "new", "--json", status=2)["regression"])
        self.pirate("check", self.simulate("c.pb", failed=1), "--max-rss=1G", status=1)

    def test_a_size_that_lost_its_samples_meets_no_budget(self):
        self.simulate("pirate.pb", slowdown=2, lost_size=8 * MIB)
        self.assertFalse(self.report()["points"][-1]["trusted"])
        for words in ([], ["--at=8M"]):
            done = self.pirate("check", "pirate.pb", "--max-slowdown=9", *words, status=1)
            self.assertIn("8 MiB has too few good samples", done.stdout)

    def test_a_large_rise_over_few_runs_is_never_a_pass(self):
        noisy = {"noise": 0.02, "run_noise": 0.03}
        for runs in (2, 3):
            self.simulate("old.pb", slowdown=1.1, runs=runs, seed=1, **noisy)
            for seed in range(2, 12):
                self.simulate("new.pb", slowdown=2, runs=runs, seed=seed, **noisy)
                done = subprocess.run([PIRATE, "compare", "old.pb", "new.pb"], capture_output=True)
                self.assertIn((done.returncode, done.stdout.splitlines()[-1].split()[0]),
                              ((1, b"Regression:"), (2, b"Undecided:")))

    def test_recordings_of_different_names_are_no_pair(self):
        self.simulate("old/1.pb", label="small")
        self.simulate("new/1.pb", label="large")
        self.assertIn("--label=name", self.pirate("compare", "old", "new", status=2).stdout)

    def test_a_plot_tells_namesakes_apart_and_its_failure_hides_no_regression(self):
        self.simulate("a.pb", slowdown=1.2, label="join")
        self.simulate("b.pb", slowdown=2, label="join", seed=1)
        self.pirate("compare", "a.pb", "b.pb", "--plot=both.svg", status=1)
        self.assertIn("b.pb: join", Path("both.svg").read_text())
        self.refused("cannot write", "compare", "a.pb", "b.pb", "--plot=no/x.svg", status=1)

    def test_gates_are_chosen_by_name(self):
        self.simulate("c.pb", slowdown=1.2, noise=0.02, cost_ns=2000, seed=1)
        self.assertIn("costs 2.01 times as much", self.pirate("compare", "a.pb", "c.pb").stdout)
        self.pirate("compare", "a.pb", "c.pb", "--gate=Sensitivity, cost", status=1)
        self.pirate("compare", "a.pb", "b.pb", "--gate=working_set", status=2)
        self.refused("use one of sensitivity", "compare", "a.pb", "b.pb", "--gate=speed")

    def test_a_repeated_budget_is_refused(self):
        for words in (["--max-slowdown=9"], ["--at=8M", "--at=2M"], ["--max-rss=1M"] * 2):
            self.refused("given twice", "check", "a.pb", "--max-slowdown=1.1", *words)


unittest.main()
