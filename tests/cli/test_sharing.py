"""Bandits, real neighbours and pairs."""
import json
import os
import re
import signal
import sys
import unittest
from pathlib import Path

from harness import BENCH, HOSTILE, PIRATE, QUICK, SUBJECT, Case, Live, state_of, wait_for

NO_SIZES = QUICK[:-2]
STEPS = [BENCH, "compute", "-t1"]


class Shown(Case):
    def test_they_reach_every_output_and_are_no_cache_samples(self):
        self.simulate("pirate.pb", slowdown=2, bandit=1.4, neighbour=1.5, mark=HOSTILE)
        report = self.report()
        top = report["bandwidth"]["points"][-1]
        self.assertEqual((report["limited_by"], len(report["points"])), ("both", 5))
        self.assertEqual((top["gb_per_s"], round(top["slowdown"], 2)), (10, 1.4))
        self.assertEqual([one["verdict"] for one in report["neighbours"]],
                         ["sensitive", "insensitive"])
        self.assertEqual([row["pressure"] for row in self.rows("pressures")],
                         ["bandwidth"] * 4 + ["neighbour"] * 2)
        self.assertEqual((len(self.rows("samples")), len(self.rows("pressure_samples"))),
                         (250, 325))
        self.assertIn("memory bandwidth taken", self.pirate("plot", "pirate.pb",
                                                            "--axis=bandwidth").stdout)
        self.pirate("plot", "pirate.pb", "-o", "page.html")
        for shown in (Path("page.html").read_text(), self.pirate("report", "pirate.pb").stdout,
                      self.pirate("report", "pirate.pb", "--markdown").stdout):
            self.assertIn("limited by both", shown)
            self.assertNotIn("\x1b", shown)
        self.assertNotIn("<script>", Path("page.html").read_text())

    def test_compare_goes_by_the_neighbours_command(self):
        for path, slowdown in (("a.pb", 1.2), ("b.pb", 1.6)):
            self.simulate(path, no_sizes=1, neighbour=slowdown, runs=5, noise=0.02)
        found = self.json("compare", "a.pb", "b.pb", "--json", status=1)["comparisons"][0]
        self.assertEqual([(one["command"], one["regression"]) for one in found["other_points"]],
                         [("./loud", True), ("./quiet", False)])
        self.simulate("c.pb", no_sizes=1, neighbour=1.2, runs=5, noise=0.02, neighbour_idles=1)
        for pair in (["a.pb", "c.pb"], ["c.pb", "b.pb"], ["c.pb", "c.pb"]):
            self.pirate("compare", *pair, status=2)


class Sharing(Live):
    def test_other_pressures_get_a_quiet_baseline_where_the_usual_one_makes_traffic(self):
        for options in (["--pressure=cache"], ["--pressure=cache", "--with=sleep 9"],
                        ["--pressure=cache,bandwidth"]):
            self.record(*options, "--runs=1", SUBJECT, "steps", 1)
            dumped = self.pirate("dump", "pirate.pb").stdout
            taken = re.search(r"baseline_bytes: (\d+)", dumped)
            has_traffic = not self.report()["sibling"]
            quiet = [row for row in self.rows("pressure_samples")
                     if (row["pressure"], row["level"]) == ("bandwidth", "0")]
            self.assertEqual(int(taken[1]) > 0, has_traffic)
            self.assertEqual(bool(quiet), has_traffic and options != ["--pressure=cache"])
            self.assertIn(f"revision: {2 if quiet else 1}", dumped)

    def test_bandits_read_with_any_kind_of_work(self):
        for words in (STEPS, ["--work=run", "--runs=9", SUBJECT, "silent", "0.05"]):
            self.pirate(*NO_SIZES, "--pressure=bandwidth", *words)
            read = [int(row["bandit_bytes"]) for row in self.rows("pressure_samples")
                    if row["pressure"] == "bandwidth"]
            self.assertGreater(sum(read), 0)
            self.assertEqual(len(self.report()["points"]), 1)

    def test_a_neighbour_is_restarted_and_nothing_of_it_is_the_targets(self):
        # Its orphan writes, and has progress points.
        neighbour = f"echo again; (setsid {SUBJECT} children 0.02 &) | cat"
        self.pirate(*NO_SIZES, f"--with={neighbour}", "--log-dir=logs", "--runs=1", SUBJECT,
                    "silent", 1.5)
        self.assertGreater(Path("logs/neighbour-1.out").read_text().count("again"), 1)
        rows = self.rows("samples") + self.rows("pressure_samples")
        self.assertEqual({row["written_bytes"] for row in rows}, {"0"})
        self.assertEqual([name for name in rows[0] if name.startswith("progress_")], [])
        self.assertEqual(self.leftovers(), [])

    def test_a_neighbour_that_fails_or_idles_is_no_all_clear(self):
        self.pirate(*NO_SIZES, "--with=exit 3", "--with=sleep 600", *STEPS)
        failed, idle = self.report()["neighbours"]
        self.assertEqual((failed["failed_with"], failed["trusted"], idle["trusted"]),
                         (3, False, False))
        self.pirate("check", "pirate.pb", "--max-slowdown=9", status=1)

    def test_no_way_out_leaves_a_neighbour(self):
        stubborn = (f"setsid {sys.executable} -c 'import signal, time; signal.signal(15, "
                    "signal.SIG_IGN); open(\"ready\", \"w\"); time.sleep(600)' & sleep 600")
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
            recorder = self.start(PIRATE, *NO_SIZES, f"--with={stubborn}", SUBJECT, "steps", 600)
            wait_for(Path("ready").exists)
            os.remove("ready")
            recorder.send_signal(number)
            recorder.wait()
            wait_for(lambda: all(state_of(pid) == "Z" for pid in self.leftovers()))

    def test_pairs_measures_each_beside_each(self):
        commands = [f"{BENCH} compute -t0.7", f"{BENCH} scan -s1M -t0.7"]
        done = self.pirate("pairs", *NO_SIZES, "--runs=1", "--json", "-o", "kept/",
                           "--plot=map.svg", *commands)
        self.assertTrue(done.stderr.startswith("pirate: each command is run many times"))
        self.assertEqual([(pair["target"], pair["neighbour"])
                          for pair in json.loads(done.stdout)["pairs"]],
                         [(target, other) for target in commands for other in commands])
        self.assertEqual(sorted(os.listdir("kept")), ["pairs-A.pb", "pairs-B.pb"])
        self.assertIn("Slowdown beside neighbours", Path("map.svg").read_text())
        self.refused("failed with status 3", "pairs", *NO_SIZES, "exit 3", "true")


unittest.main()
