import contextlib
import fcntl
import os
import pty
import termios
import unittest
from pathlib import Path

from harness import PIRATE, QUICK, SUBJECT, Live

BUSY = f"{SUBJECT} silent 0.1"


def log():
    return Path("log").read_text().split()


class Runs(Live):
    def test_hooks_surround_the_runs_and_output_is_passed_on_once(self):
        hooks = [f"--{hook}=echo {hook} >>log" for hook in ("setup", "prepare", "cleanup")]
        done = self.record("--runs=2", "--warmup=1", *hooks, "sh", "-c", "echo run >>log; echo out")
        self.assertEqual(log(), ["setup"] + ["prepare", "run"] * 3 + ["cleanup"])
        self.assertEqual((done.stdout, self.report()["runs"]), ("out\n", 2))

    def test_hooks_are_not_timed(self):
        self.record("--runs=1", f"--prepare={SUBJECT} silent 0.4", SUBJECT, "silent", 0.05)
        self.assertLess(self.report()["run_details"][0]["cpu_ns"], 0.2e9)

    def test_whole_runs_visit_each_size_in_rounds(self):
        self.record("--work=run", "--runs=9", SUBJECT, "silent", 0.05)
        rows = [row for row in self.rows("samples") if row["kind"] == "whole-run"]
        self.assertEqual((self.report()["runs"], self.report()["work"]), (9, "run"))
        self.assertEqual({row["requested_bytes"] for row in rows}, {"0", "262144"})
        used = [(row["sweep"], row["requested_bytes"]) for row in rows if row["used"] == "true"]
        self.assertEqual(len(used), len(set(used)))

    def test_side_effects_are_not_repeated_unasked(self):
        for reason, script, stdin in (("wrote to disk", "head -c 2000000 /dev/zero >data", b""),
                                      ("read a pipe", "cat >/dev/null", b"text")):
            done = self.record("--counters=clock", "sh", "-c", f"echo x >log; {script}; {BUSY}",
                               input=stdin)
            self.assertEqual(self.report()["runs"], 1)
            self.assertIn(reason, done.stderr)
            self.assertRegex(done.stderr, r"takes about \d+ s: pirate .* --runs=\d+ ")

    def test_the_answer_to_a_question_is_not_the_commands_input(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        recorder = self.start(PIRATE, *QUICK, "--counters=clock", "sh", "-c",
                              f"head -c 2000000 /dev/zero >data; {BUSY}",
                              stdin=theirs, stderr=theirs, start_new_session=True,
                              preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):  # a closed terminal gives an error
            while True:
                shown += os.read(ours, 4096)
                if shown.endswith(b"[y/N] "):
                    os.write(ours, b"n\n")
        self.assertEqual((recorder.wait(), shown.count(b"[y/N]")), (0, 1))
        commands = [finding["command"] for finding in self.report()["findings"]
                    if finding["code"] == "not-repeated"]
        self.assertEqual(len(commands), 1)
        self.assertNotIn("--input=FILE", commands[0])

    def test_a_pipe_is_not_read_twice(self):
        self.record("--runs=3", "--input=/dev/stdin", "sh", "-c", "cat >>log", input=b"word\n")
        self.assertEqual((log(), self.report()["runs"]), (["word"], 1))
        self.refused("used up the input", *QUICK, "--warmup=1", "cat", input=b"a", status=125)

    def test_a_delay_skips_nothing_of_a_whole_run(self):
        self.record("--work=run", "--runs=2", "--delay=60ms", SUBJECT, "silent", 0.1)
        self.assertGreaterEqual(int(self.rows("samples")[-1]["cpu_ns"]), 0.095e9)

    def test_idle_and_instant_commands_run_once(self):
        for command in (["true"], ["sleep", "0.3"]):
            self.record(*command)
            self.assertEqual((self.report()["runs"], self.report()["verdict"]), (1, "inconclusive"))
        self.assertIn("idle", self.report()["summary"])

    def test_input_is_read_again_by_each_run(self):
        Path("in").write_text("word\n")
        with open("in") as file:
            self.record("--runs=2", "sh", "-c", "cat >>log", stdin=file)
        self.record("--runs=2", "--input=in", "--log-dir=logs", "sh", "-c", "tee -a log")
        self.assertEqual(log(), ["word"] * 4)
        self.assertEqual(Path("logs/pirate-run-002.out").read_text(), "word\n")

    def test_a_failing_run_is_named_and_stops_the_job(self):
        script = f"echo x >>log; {BUSY}; [ $(wc -l <log) != 3 ] || exit 9"
        done = self.record("--work=run", "--runs=6", "--cleanup=touch clean", "sh", "-c", script,
                           status=9)
        self.assertRegex(done.stderr, r"status 9 in run 3 \((0|256 KiB) taken\)")
        self.assertEqual((len(log()), self.report()["runs"], Path("clean").exists()), (3, 3, True))
        os.remove("log")
        self.record("--runs=4", "--ignore-failure", "sh", "-c", script)
        self.assertEqual(len(log()), 4)

    def test_a_failing_hook_is_named(self):
        self.refused("failed with status 1 before run 2", *QUICK, "--runs=3",
                     "--prepare=mkdir once", SUBJECT, "steps", 0.1, status=125)
        self.assertEqual(self.report()["runs"], 1)

    def test_later_runs_that_do_less_give_no_verdict(self):
        self.record("--work=run", "--runs=9", "sh", "-c", f"mkdir made && {BUSY}; true")
        self.assertIn("later runs cost far less", self.report()["summary"])

    def test_control_runs_are_balanced(self):
        self.record("--runs=1", "--control", SUBJECT, "steps", 0.05)
        report = self.report()
        self.assertEqual([run["kind"][0] for run in report["run_details"][1:]], list("cssccs"))
        self.assertGreater(report["overhead"], 0)
        self.assertGreater(report["run_details"][0]["peak_rss_bytes"], 0)

    def test_duration_ends_a_command_or_lets_it_finish(self):
        self.record("--delay=50ms", "--duration=0.2s", "sh", "-c", f"{SUBJECT} steps 600; true")
        self.assertEqual(self.leftovers(), [])
        script = "until [ $(nproc) -gt 1 ]; do sleep 0.01; done; exit 4"
        self.record("--duration=100ms", "--detach", "sh", "-c", script, status=4)

    def test_compare_alternates_in_a_balanced_order(self):
        # With load timing off, nothing is trusted unless the pirates' cycles can be counted.
        done = self.pirate("compare", "--record", *QUICK, "--counters=clock", "--runs=4",
                           f"echo A >>log; {BUSY}", f"echo B >>log; {BUSY}", status=2)
        self.assertEqual("".join(log()), "ABBAABBA")
        self.assertIn("Skipped", done.stdout)
        self.assertEqual(self.report(path="candidate.pb")["runs"], 4)
        self.refused("status 3", "compare", "--record", *QUICK, "true", "exit 3")

    def test_a_failed_run_is_named_even_when_quiet(self):
        done = self.record("-q", "--work=run", "--runs=3", "--", "sh", "-c", "exit 3", status=3)
        self.assertIn("failed with status 3 in run 1", done.stderr)


unittest.main()
