"""What `pirate` does to a process that it enters. tests/unit/helper.c has the single traps."""
import ctypes
import fcntl
import os
import platform
import pty
import random
import re
import signal
import subprocess
import sys
import termios
import time
import unittest
from pathlib import Path

from harness import PIRATE, QUICK, SANITIZED, SUBJECT, Live, frames_of, state_of, wait_for

TIMED = [word for word in QUICK if word != "--load-timing=off"]
SET_CHILD_SUBREAPER = 36

# Yama lets any process of its user trace it. It fails on a wrong sum, or on a child.
WORKER = """
import ctypes, hashlib, os
ctypes.CDLL(None).prctl(0x59616d61, ctypes.c_long(-1))
data = bytes(range(256)) * 4096
right = hashlib.sha256(data).digest()
open("ready", "w").close()
while not os.path.exists("finish"):
    assert hashlib.sha256(data).digest() == right
try:
    os.wait()
except ChildProcessError:
    print("right")
"""


def text_of(pid, name):
    try:
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    except OSError:
        return ""


def children(pid):
    return [int(child) for child in text_of(pid, f"task/{pid}/children").split()]


def is_helper(pid):
    return text_of(pid, "comm") == "cache-probe\n"


def code_mappings(pid):
    return re.findall(r"r-xp 00000000 00:00 0 *$", text_of(pid, "maps"), re.MULTILINE)


class Harm(Live):
    def setUp(self):
        super().setUp()
        self.pirate(*TIMED, "--runs=1", "true")
        if any("too coarse" in warning["text"] or "not timed" in warning["text"]
               for warning in self.report()["warnings"]):
            self.skipTest("loads cannot be timed one by one here")
        os.remove("pirate.pb")
        ctypes.CDLL(None).prctl(SET_CHILD_SUBREAPER, 1)

    def start_worker(self):
        worker = self.start(sys.executable, "-c", WORKER, stdout=subprocess.PIPE)
        self.addCleanup(worker.stdout.close)
        wait_for(Path("ready").exists)
        return worker

    def finish(self, process):
        Path("finish").touch()
        self.assertEqual((process.stdout.read(), process.wait()), (b"right\n", 0))

    def await_helper(self, adopter=os.getpid()):
        wait_for(lambda: any(is_helper(pid) and "TracerPid:\t0" in text_of(pid, "status")
                             for pid in children(adopter)))

    def reap_orphans(self, *own):
        """Waits until all have ended. Gives the statuses of the helpers."""
        statuses = []
        while orphans := set(children(os.getpid())) - {process.pid for process in own}:
            for pid in orphans:
                wait_for(lambda: state_of(pid) == "Z")
                was_helper, status = is_helper(pid), os.waitpid(pid, 0)[1]
                statuses += [status] * was_helper
        return statuses

    def reasons(self):
        return [warning["text"] for warning in self.report()["warnings"]
                if warning["code"] == "not-entered"]

    def test_a_launched_pipeline_ends_and_leaves_nothing(self):
        recorder = self.start(PIRATE, *TIMED, "--runs=1", "sh", "-c", '"$0" -c "$1" | cat',
                              sys.executable, WORKER, stdout=subprocess.PIPE)
        self.addCleanup(recorder.stdout.close)
        wait_for(Path("ready").exists)
        self.await_helper(recorder.pid)
        self.finish(recorder)
        self.assertLessEqual(set(self.reap_orphans()), {0})
        self.assertFalse({"not-entered", "left-running"} & set(self.warnings()))

    def test_an_attached_process_is_left_as_it_was(self):
        worker = self.start_worker()
        before = code_mappings(worker.pid)
        for number in (signal.SIGINT, signal.SIGTERM):
            recorder = self.start(PIRATE, *TIMED, "--probe=inside", "-p", worker.pid)
            self.await_helper()
            self.assertEqual(len(code_mappings(worker.pid)), len(before) + 1)
            recorder.send_signal(number)
            recorder.wait()
            self.assertEqual(self.reap_orphans(worker), [0])
            self.assertEqual(code_mappings(worker.pid), before)
        self.finish(worker)

    def test_killing_pirate_at_random_moments(self):
        """The process is entered within milliseconds of being pinned."""
        worker, chance, statuses = self.start_worker(), random.Random(1), []
        own_cpus = os.sched_getaffinity(worker.pid)
        for kill in range(20 if SANITIZED else 200):
            recorder = self.start(PIRATE, *TIMED, "-c", max(own_cpus),
                                  "--probe=inside", "-p", worker.pid, start_new_session=True)
            while os.sched_getaffinity(worker.pid) == own_cpus:
                self.assertIsNone(recorder.poll())
                time.sleep(0.0005)
            if kill == 0:
                self.await_helper()
            time.sleep(chance.expovariate(1 / 0.005))
            os.killpg(recorder.pid, signal.SIGKILL)
            recorder.wait()
            statuses += self.reap_orphans(worker)
        self.assertEqual(set(statuses), {0})
        self.finish(worker)

    def test_the_helpers_time_is_not_the_targets(self):
        worker = self.start_worker()
        recorder = self.start(PIRATE, *TIMED, "--probe=inside", "-p", worker.pid)
        self.await_helper()
        self.wait_for_frames(4)
        worker.send_signal(signal.SIGSTOP)
        wait_for(lambda: state_of(worker.pid) == "T")
        stopped = len(self.rows("samples"))
        self.wait_for_frames(len(frames_of("pirate.pb")) + 10)
        recorder.terminate()
        recorder.wait()
        last = self.rows("samples")[stopped:][-2]
        costs = {name: value for name, value in last.items()
                 if name in ("cpu_ns", "target_lost_ns") or name.startswith("target_PERF")}
        self.assertLessEqual(set(costs.values()), {"0", ""}, costs)
        self.assertEqual(costs["cpu_ns"], "0")
        self.assertEqual(self.reap_orphans(worker), [0])

    def test_the_doctor_leaves_nothing(self):
        self.json("doctor", "--json", "--cache-size=4M")
        self.assertLessEqual(set(self.reap_orphans()), {0})

    def check_probed_from_outside(self, reason, *command):
        recorder = self.start(PIRATE, *TIMED, "--runs=1", *command)
        self.wait_for_frames(2)
        wait_for(lambda: "not-entered" in self.pirate("dump", "pirate.pb").stdout)
        wait_for(lambda: not any(map(is_helper, children(recorder.pid))))
        recorder.terminate()
        self.assertEqual(recorder.wait(), 128 + signal.SIGTERM)
        self.assertIn(reason, self.reasons()[0])

    def test_a_sandbox_is_probed_from_outside(self):
        self.check_probed_from_outside("seccomp", SUBJECT, "without-perf", SUBJECT, "steps", 600)

    @unittest.skipUnless(platform.machine() == "x86_64", "it builds a program for i386")
    def test_so_is_a_program_of_another_architecture(self):
        subprocess.run(["cc", "-m32", "-nostdlib", "-static", "-xc", "-", "-o", "spin"], check=True,
                       input=b"void _start(void) { for (;;); }")
        try:
            subprocess.run(["./spin"], timeout=0.01)
        except subprocess.TimeoutExpired:
            self.check_probed_from_outside("another architecture", "./spin")
        except OSError:
            self.skipTest("this kernel runs no programs for i386")

    def test_so_is_a_program_that_the_command_may_write_again(self):
        self.check_probed_from_outside("rewriting its program", "sh", "-c",
                                       "cp /bin/sh new; ./new -c 'while :; do :; done'; true")

    def test_so_is_a_child_that_locks_a_file_that_it_has_mapped(self):
        script = """
import fcntl, mmap
file = open("data", "w+b")
file.truncate(4096)
fcntl.flock(file, fcntl.LOCK_EX)
mapping = mmap.mmap(file.fileno(), 0)
while True: pass"""
        self.check_probed_from_outside("lock on a mapped file", "sh", "-c", '"$0" -c "$1"; true',
                                       sys.executable, script)

    def answer_offer(self, worker, answer):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        recorder = self.start(PIRATE, *TIMED, "-p", worker.pid, stdin=theirs, stderr=theirs,
                              start_new_session=True,
                              preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        os.close(theirs)
        shown = b""
        while b"[y/N]" not in shown:
            shown += os.read(ours, 4096)
        self.assertEqual(code_mappings(worker.pid), [])
        os.write(ours, answer)
        return recorder

    def test_a_running_process_is_entered_only_with_consent(self):
        worker = self.start_worker()
        for answer, statuses in ((b"\n", []), (b"y\n", [0])):
            recorder = self.answer_offer(worker, answer)
            if statuses:
                self.await_helper()
            self.wait_for_frames(6)
            recorder.terminate()
            recorder.wait()
            self.assertEqual(self.reap_orphans(worker), statuses)
            self.assertEqual(len(self.reasons()), not statuses)
            os.remove("pirate.pb")
        self.finish(worker)


unittest.main()
