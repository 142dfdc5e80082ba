"""The clock test and a program's own figure, live."""
import unittest
from pathlib import Path

from harness import QUICK, SUBJECT, Live

BUSY = f"{SUBJECT} silent 0.05"
COUNTED = f"{BUSY}; echo x >>log; n=$(wc -l <log)"


class Figures(Live):
    def figures(self):
        return [row["figure"] and float(row["figure"]) for row in self.rows("samples")
                if row["kind"] == "whole-run"]

    def test_each_run_gives_its_figure_and_the_first_its_output(self):
        script = (f'{COUNTED}; echo "took 9 s"; '
                  '[ $n = 3 ] && echo "took 0.11 ms" || echo "took 12 us"')
        done = self.record("--work=time:took ([0-9.]+)", "--runs=4", "sh", "-c", script)
        self.assertEqual(done.stdout, "took 9 s\ntook 12 us\n")
        self.assertEqual(self.figures(), [12e3, 110e3, 12e3])
        self.assertEqual(self.report()["work"], "time")
        self.assertEqual(self.report("--work=run")["work"], "run")
        self.refused("record again", "report", "pirate.pb", "--work=rate:other")

    def test_a_figure_on_standard_error_and_in_a_log(self):
        self.record("--work=rate:(.*) ops", "--runs=2", "--log-dir=logs", "sh", "-c",
                    f"{BUSY}; echo 1,234,567 ops >&2")
        self.assertEqual(self.figures(), [1234567])
        self.assertEqual(Path("logs/pirate-run-002.err").read_text(), "1,234,567 ops\n")

    def test_a_pattern_that_fails_at_once_wastes_no_runs(self):
        for printed, said in (("speed 5", "nothing matches"), ("1,5 ops", "ambiguous"),
                              ("3 ms ops", "use --work=time:")):
            done = self.record("--work=rate:(.*) ops", "sh", "-c", f"{BUSY}; echo {printed}",
                               status=125)
            self.assertRegex(done.stderr, f"run 1 .*{said}.*`{printed}`")
            self.assertEqual(self.report()["runs"], 1)
        self.refused("needs a pattern", *QUICK, "--work=rate", "true", status=125)
        self.refused("write it as in", *QUICK, "--work=rate:(", "true", status=125)

    def test_a_later_run_without_a_figure_is_named_and_the_rest_are_kept(self):
        done = self.record("--work=rate:(.*) ops", "--runs=4", "sh", "-c",
                           f"{COUNTED}; [ $n = 3 ] && echo timed out || echo $n ops")
        self.assertRegex(done.stderr, "no figure in run 3 .*`timed out`")
        self.assertEqual(self.figures(), [2, "", 4])

    def test_output_survives_a_command_that_opens_it_anew(self):
        self.record("--work=rate:(.*) ops", "--runs=2", "sh", "-c",
                    f"echo start >&2; {BUSY}; {BUSY}; echo 1234567 ops >/dev/stderr")
        self.assertEqual(self.figures(), [1234567])

    def test_the_clock_test_takes_cpu_and_is_veiled_from_earlier_readers(self):
        self.record("--runs=1", SUBJECT, "steps", 1)
        self.assertRegex(self.pirate("dump", "pirate.pb").stdout, r"cpu_taken_ns: [1-9]")
        summed = self.pirate("export", "pirate.pb", "--format=legacy", "--no-header").stdout
        self.assertEqual(sum(int(line.split()[1]) for line in summed.splitlines()),
                         sum(int(value) for row in self.rows("samples")
                             for value in [next(value for key, value in row.items()
                                                if key.startswith("target_PERF"))]))

    def test_a_size_is_found_as_it_was_typed(self):
        self.pirate(*QUICK[:-2], "--sizes=1.3M", "--runs=1", SUBJECT, "steps", 1)
        done = self.pirate("check", "pirate.pb", "--at=1.3M", "--max-slowdown=0.01",
                           "--allow-untrusted", status=1)
        self.assertNotIn("no slowdown was measured at", done.stdout)

    def test_a_child_that_is_about_to_end_was_not_left_running(self):
        self.record("--runs=1", "sh", "-c", f"({BUSY} &) | cat")
        self.assertNotIn("left-running", self.warnings())

    def test_memory_shared_since_a_fork_counts_once(self):
        self.record("--runs=1", SUBJECT, "forks", 0.5)
        self.assertTrue(32 << 20 < self.report()["peak_rss_bytes"] < 64 << 20)


unittest.main()
