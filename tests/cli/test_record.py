import os
import unittest
from pathlib import Path

from harness import BENCH, MIB, PIRATE, QUICK, SUBJECT, Live


class Record(Live):
    def test_the_main_job_ends_in_the_report_that_the_file_gives(self):
        done = self.pirate("--allow-sibling", "--cache-size=8M", "--cache-ways=16", "-w", "2",
                           "--runs=1", "--label=a=b=c", "--", BENCH, "random", "-s1M", "-t1.5")
        self.assertIn(self.pirate("report", "pirate.pb").stdout, done.stderr)
        self.assertEqual(done.stdout, "")
        report = self.report()
        self.assertEqual((report["complete"], report["labels"]), (True, {"a": "b=c"}))

    def test_each_sweep_visits_each_size_in_the_seeded_order(self):
        orders = []
        for _ in range(2):
            process = self.start(PIRATE, *QUICK, "-w", 3, "--seed=7", SUBJECT, "steps", 600)
            self.wait_for_frames(50)
            process.terminate()
            process.wait()
            sweeps = [[int(row["requested_bytes"]) * 4 // MIB for row in self.rows("samples")
                       if row["kind"] == "visit" and row["sweep"] == sweep] for sweep in "012"]
            self.assertEqual([set(sweep) for sweep in sweeps], [{0, 1, 2, 3}] * 3)
            # The baseline and the largest size get further visits, as time goes by.
            orders.append([size for sweep in sweeps for size in sweep if size in (1, 2)])
            os.remove("pirate.pb")
        self.assertEqual(orders[0], orders[1])

    def test_the_default_period_grows_once_a_run_is_under_way(self):
        process = self.start(PIRATE, *QUICK, SUBJECT, "steps", 600)
        self.wait_for_frames(60)
        process.terminate()
        process.wait()
        # A window can only overrun, so this holds on any machine.
        self.assertGreaterEqual(min([int(row["elapsed_ns"]) for row in self.rows("samples")
                                     if row["kind"] == "visit"][-4:]),
                                40e6)

    def test_each_loop_walks_a_size_that_is_no_round_number_of_lines(self):
        aliases = {"prefetch": "brisk", "gentle": "paced", "mixed": "streams"}
        for kernel in (*aliases, "streams", "loads", "plain"):
            self.pirate("--allow-sibling", "--cache-size=4M", "--load-timing=off", "-s", 65 * 1027,
                        f"--kernel={kernel}", "--sample-period=0", SUBJECT, "steps", 0.1)
            shown = self.pirate("dump", "pirate.pb").stdout
            self.assertEqual(self.report()["kernel"], aliases.get(kernel, kernel))
            self.assertRegex(shown, r"pirate_lines: [1-9]")
            self.assertEqual("never_waits: true" in shown, kernel in ("gentle", "prefetch"))

    def test_the_target_keeps_its_streams_signals_and_status(self):
        script = "cat; echo err >&2; grep SigBlk /proc/self/status; exit 7"
        done = self.record("-q", "sh", "-c", script, input=b"in\n", status=7)
        self.assertEqual((done.stdout, done.stderr), ("in\nSigBlk:\t" + "0" * 16 + "\n", "err\n"))
        self.record("sh", "-c", "kill -SEGV $$", status=139)
        self.assertIn("run-failed", self.warnings())

    def test_the_target_is_pinned(self):
        cpu = max(os.sched_getaffinity(0))
        shown = self.record("-c", cpu, "grep", "Cpus_allowed_list", "/proc/self/status").stdout
        self.assertEqual(shown.split()[1], str(cpu))

    def test_bad_input_stops_before_the_target_and_the_output(self):
        Path("pirate.pb").write_text("earlier")
        for said, *words in (("unknown event", "-e", "nonsense"), ("cannot write", "-o", "no/x.pb"),
                             ("not available", "-c", "1000"), ("unknown loop", "--kernel=x"),
                             ("rules it out", "--counters=clock", "-e", "page-faults"),
                             ("cannot read --input", "--input=absent"), ("unrecognized", "--nope"),
                             ("KEY=VALUE", "--label=x"), ("needs a name", "--work=function"),
                             ("no .html file", "-o", "report.html")):
            self.refused(said, *QUICK, *words, "touch", "ran", status=125)
        self.refused("not found", *QUICK, "./absent", status=127)
        self.refused("not an executable", *QUICK, "./pirate.pb", status=126)
        self.assertEqual((os.listdir(), Path("pirate.pb").read_text()), (["pirate.pb"], "earlier"))

    def test_earlier_outputs_are_kept(self):
        Path("pirate.pb").write_text("earlier")
        for words in ([], ["-o", "n%03d.pb"], ["-o", "n%03d.pb"]):
            self.record(*words, "true")
        self.assertEqual(sorted(os.listdir()), ["n001.pb", "n002.pb", "pirate.pb", "pirate.pb.old"])
        self.refused("pirate.pb.old is no recording", *QUICK, "true", status=125)
        self.assertEqual(Path("pirate.pb.old").read_text(), "earlier")

    def test_a_delay_that_outlasts_the_job_is_named_and_nothing_is_repeated(self):
        self.record("--delay=100s", SUBJECT, "steps", 0.1)
        self.assertEqual((self.report()["runs"], "delay-too-long" in self.warnings()), (1, True))

    def test_the_original_tools_flags(self):
        self.pirate("--allow-sibling", "--cache-size=4M", "-s", "1048576", "-h", "1000",
                    "--sample-period=0", "--no-reference", "-o", "pirate.pb", SUBJECT, "steps", 0.1)
        self.assertEqual([row["requested_bytes"] for row in self.rows("samples")], ["1048576"])
        self.assertIn("Usage:", self.pirate("-h").stdout)

    def test_with_perf_denied_it_uses_the_clocks(self):
        denied = [SUBJECT, "without-perf"]
        self.record("--runs=1", SUBJECT, "steps", 0.3, before=denied)
        self.assertEqual(self.report()["counters"], "clock")
        self.assertEqual(self.total("target_CPU_TIME_NS"), self.total("cpu_ns"))
        self.assertGreater(self.total("progress_progress"), 0)
        self.refused("blocked", *QUICK, "--counters=software", "true", status=125, before=denied)

    def test_doctor_covers_each_topic(self):
        found = self.json("doctor", "--json", "--cache-size=4M")
        self.assertLessEqual({"topology", "counters", "huge pages", "latency", "noise", "governor",
                              "CPU quota"}, {finding["topic"] for finding in found["findings"]})
        self.assertEqual(os.listdir(), [])


unittest.main()
