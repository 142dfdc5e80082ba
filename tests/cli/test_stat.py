"""pirate stat. What it finds depends on the host, so only the benchmarks check its figures."""
import json
import os
import pty
import signal
import subprocess
import unittest
from pathlib import Path

from harness import BENCH, PIRATE, Live, state_of, wait_for


def lines_in(text):
    return [json.loads(line) for line in text.splitlines()]


class Stat(Live):
    def setUp(self):
        super().setUp()
        done = subprocess.run([PIRATE, "stat", "true"], capture_output=True, text=True)
        if done.returncode and any(why in done.stderr for why in ("two cores", "time")):
            self.skipTest(done.stderr)

    def watch(self, *words):
        watcher = self.start(PIRATE, "stat", "-I100ms", "-o", "lines", *words,
                             stderr=subprocess.PIPE)
        self.addCleanup(watcher.stderr.close)
        wait_for(lambda: Path("lines").exists() and Path("lines").read_text().count("\n") > 3)
        return watcher

    def test_a_command_gets_intervals_and_a_total_and_keeps_its_cpus_and_status(self):
        script = f"{BENCH} random -s2M -t0.6; grep Cpus_allowed: /proc/$$/status; exit 7"
        done = self.pirate("stat", "-I", "100", "sh", "-c", script, status=7)
        *intervals, total = lines_in(done.stdout)
        self.assertEqual({line["total"] for line in intervals}, {False})
        self.assertTrue(total["total"])
        self.assertLessEqual({"pid", "target_bytes", "misses_per_s", "gb_per_s"}, set(total))
        self.assertIn(done.stderr.splitlines()[0], Path("/proc/self/status").read_text())
        wait_for(lambda: not self.leftovers())

    def test_with_a_file_the_command_keeps_its_output(self):
        self.assertEqual(self.pirate("stat", "-o", "lines", "echo", "-n", "own").stdout, "own")
        self.assertIsNone(lines_in(Path("lines").read_text())[-1]["misses_per_s"] or None)

    def test_processes_are_not_entered_unasked_and_run_on(self):
        busy, idle = self.start(BENCH, "random", "-s2M", "-t600"), self.start("sleep", "600")
        wait_for(lambda: state_of(idle.pid) == "S")
        watcher = self.watch("-p", f"{busy.pid},{idle.pid}")
        self.refused("measured already", "stat", "-p", busy.pid, status=125)
        watcher.send_signal(signal.SIGINT)
        self.assertEqual(watcher.wait(), 0)
        self.assertIn("--probe=inside", watcher.stderr.read().decode())
        totals = lines_in(Path("lines").read_text())[-2:]
        self.assertEqual([(line["pid"], line["total"], line["misses_per_s"]) for line in totals],
                         [(busy.pid, True, None), (idle.pid, True, 0)])
        self.assertEqual(os.sched_getaffinity(busy.pid), os.sched_getaffinity(0))
        self.assertIsNone(busy.poll())

    def test_it_ends_with_an_entered_process_and_leaves_nothing(self):
        busy = self.start(BENCH, "random", "-s2M", "-t600")
        watcher = self.watch("--probe=inside", "-p", busy.pid)
        busy.terminate()
        self.assertEqual(watcher.wait(), 0)
        self.assertEqual(busy.wait(), -signal.SIGTERM)
        wait_for(lambda: not self.leftovers())

    def test_a_signal_is_passed_on_to_the_command(self):
        watcher = self.watch("sleep", "600")
        watcher.terminate()
        self.assertEqual(watcher.wait(), 128 + signal.SIGTERM)

    def test_a_terminal_gets_a_table(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        subprocess.run([PIRATE, "stat", "true"], stdout=theirs, stderr=subprocess.DEVNULL,
                       check=True)
        self.assertIn("cache held", os.read(ours, 4096).decode())

    def test_bad_requests_are_refused(self):
        for said, *words in (("either",), ("either", "-p1", "true"), ("100ms", "-I1ms", "true"),
                             ("--pid", "-p", ""), ("--pid", "-p", "1,x"),
                             ("no running process", "-p", 2 ** 22 + 1),
                             ("--probe", "--probe=off", "true"),
                             ("cannot write", "-o", "no/such", "true")):
            self.refused(said, "stat", *words, status=125)
        self.refused("cannot run", "stat", "./absent", status=127)


unittest.main()
