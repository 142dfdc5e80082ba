import fcntl
import os
import pty
import random
import resource
import signal
import subprocess
import termios
import time
import unittest
from pathlib import Path

from harness import (PIRATE, QUICK, SANITIZED, SUBJECT, Live, frames_of, reset_signals, state_of,
                     wait_for)

ENDLESS = ["sh", "-c", f"{SUBJECT} steps 600 & {SUBJECT} children 600; true"]
UNTIL_UNPINNED = ["sh", "-c", "until [ $(nproc) -gt 1 ]; do sleep 0.01; done; touch finished"]


def limit(kind, value):
    return lambda: resource.setrlimit(kind, (value, value))


def take_terminal():
    reset_signals()
    os.setsid()
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


class Faults(Live):
    def test_signals_at_random_moments_lose_nothing_and_leave_nothing(self):
        moments = random.Random(1)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL) * 3:
            recorder = self.start(PIRATE, *QUICK, *ENDLESS)
            self.wait_for_frames(moments.randrange(1, 6))
            wait_for(self.used_samples)
            time.sleep(moments.uniform(0, 0.02))
            written = frames_of("pirate.pb")
            recorder.send_signal(number)
            self.assertEqual(recorder.wait(), -9 if number == signal.SIGKILL else 128 + number)
            wait_for(lambda: not self.leftovers())
            self.assertEqual(frames_of("pirate.pb")[:len(written)], written)
            self.assertEqual(self.report()["complete"], number != signal.SIGKILL)
            self.assertGreater(self.report()["samples"]["used"], 0)
            os.remove("pirate.pb")

    def test_signals_during_start_up_leave_nothing(self):
        moments = random.Random(2)
        for number in (signal.SIGTERM, signal.SIGKILL) * 8:
            recorder = self.start(PIRATE, *QUICK, *ENDLESS)
            time.sleep(moments.uniform(0, 0.06))
            recorder.send_signal(number)
            self.assertIn(recorder.wait(), (-number, 128 + number))
            wait_for(lambda: not self.leftovers())

    def test_a_stop_and_resume_spoils_no_used_sample(self):
        recorder = self.start(PIRATE, *QUICK, "--sample-period=100ms", SUBJECT, "steps", 600,
                              preexec_fn=os.setpgrp)
        self.wait_for_frames(2)
        os.killpg(recorder.pid, signal.SIGTSTP)
        wait_for(lambda: state_of(recorder.pid) == "T")
        time.sleep(0.5)
        stopped_at = len(frames_of("pirate.pb"))
        os.killpg(recorder.pid, signal.SIGCONT)
        self.wait_for_frames(stopped_at + 2)
        wait_for(lambda: "true" in [row["used"] for row in self.rows("samples")[stopped_at:]])
        recorder.terminate()
        self.assertEqual(recorder.wait(), 143)
        lengths_ns = [int(row["elapsed_ns"]) for row in self.used_samples()]
        self.assertLess(max(lengths_ns), 0.5e9)

    def test_a_file_size_limit_lets_the_target_finish(self):
        self.refused("File too large", *QUICK, "--sample-period=0.1ms", "-h", 0, *UNTIL_UNPINNED,
                     status=125, preexec_fn=limit(resource.RLIMIT_FSIZE, 170000))
        self.assertTrue(Path("finished").exists())
        self.assertFalse(self.report()["complete"])

    def test_a_full_disk_lets_the_target_finish(self):
        self.refused("No space", *QUICK, "-o", "/dev/full", "true", status=125)
        os.mkdir("small")
        mounted = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=4k x small && "$@"', "-"]
        if subprocess.run([*mounted, "true"], capture_output=True).returncode:
            self.skipTest("a small file system cannot be mounted here")
        self.refused("No space", *QUICK, "-o", "small/a.pb", *UNTIL_UNPINNED, status=125,
                     before=mounted)
        self.assertTrue(Path("finished").exists())

    def test_a_closed_pipe_lets_the_target_finish(self):
        os.mkfifo("pipe")
        recorder = self.start(PIRATE, *QUICK, "-o", "pipe", *UNTIL_UNPINNED)
        with open("pipe", "rb") as pipe:
            pipe.read(2000)
        self.assertEqual((recorder.wait(), Path("finished").exists()), (125, True))

    def test_a_closed_standard_error_loses_nothing(self):
        reading, writing = os.pipe()
        os.close(reading)
        recorder = self.start(PIRATE, *QUICK, "--runs=1", SUBJECT, "steps", 0.1, stderr=writing)
        os.close(writing)
        self.assertEqual((recorder.wait(), self.report()["complete"]), (0, True))

    def test_closed_standard_streams_stay_out_of_the_recording(self):
        subprocess.run(["sh", "-c", '"$@" <&- >&- 2>&-', "-", PIRATE, *QUICK, "--counters=clock",
                        "true"], check=True)
        self.assertTrue(self.report()["complete"])

    def test_a_pipe_that_nobody_reads_does_not_hold_off_signals(self):
        os.mkfifo("pipe")
        recorder = self.start(PIRATE, *QUICK, "-o", "pipe", "--sample-period=1ms", *ENDLESS)
        with open("pipe", "rb") as pipe:
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 4096)
            wait_for(lambda: "poll" in Path(f"/proc/{recorder.pid}/wchan").read_text())
            recorder.terminate()
            self.assertEqual((recorder.wait(), self.leftovers()), (125, []))

    def test_a_slow_disk_falls_between_samples(self):
        os.mkfifo("pipe")
        recorder = self.start(PIRATE, *QUICK, "-o", "pipe", "--sample-period=2ms", SUBJECT,
                              "steps", 600)
        with open("pipe", "rb", buffering=0) as pipe:
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 4096)
            wait_for(lambda: "poll" in Path(f"/proc/{recorder.pid}/wchan").read_text())
            stall_ns = time.monotonic_ns()
            data = b""
            while len(data) < 10000 or not self.used_samples():
                data += pipe.read(4096)
                Path("pirate.pb").write_bytes(data)
            recorder.terminate()
            Path("pirate.pb").write_bytes(data + pipe.read())
        rows = self.rows("samples")
        starts = [(int(row["monotonic_ns"]), int(row["elapsed_ns"])) for row in rows]
        self.assertFalse([start for start, length in starts if start <= stall_ns <= start + length])
        self.assertGreater(starts[-1][0], stall_ns)

    def test_a_daemon_is_unpinned_and_named(self):
        done = self.record("sh", "-c", "setsid sleep 600 </dev/null >/dev/null 2>&1 & echo $!")
        daemon = int(done.stdout)
        self.addCleanup(os.kill, daemon, signal.SIGKILL)
        self.assertEqual(os.sched_getaffinity(daemon), os.sched_getaffinity(0))
        self.assertIn(f"left process {daemon} running", done.stderr)

    def test_a_target_that_moves_itself_is_put_back(self):
        self.record("--runs=1", "sh", "-c", f"exec {SUBJECT} stray 0.5")
        self.assertIn("strayed: true", self.pirate("dump", "pirate.pb").stdout)

    def test_a_target_reads_the_terminal_and_gets_its_interrupt(self):
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        recorder = self.start(PIRATE, *QUICK, "sh", "-c",
                              'read w; touch "$w"; exec timeout 600 sleep 600',
                              stdin=terminal, preexec_fn=take_terminal)
        os.close(terminal)
        os.write(keyboard, b"typed\n")
        wait_for(Path("typed").exists)
        wait_for(lambda: any(Path(f"/proc/{pid}/comm").read_text() == "sleep\n"
                             for pid in self.leftovers() if state_of(pid) == "S"))
        os.write(keyboard, b"\x03")
        self.assertEqual((recorder.wait(), self.leftovers()), (130, []))

    @unittest.skipIf(SANITIZED, "the sanitizers need files and address space of their own")
    def test_low_limits_give_a_result_or_a_clear_error(self):
        limits = [(resource.RLIMIT_NOFILE, files) for files in range(5, 20)]
        limits += [(resource.RLIMIT_AS, mib << 20) for mib in range(40, 80, 2)]
        statuses = set()
        for kind, value in limits:
            done = subprocess.run([PIRATE, *QUICK, "--runs=1", SUBJECT, "steps", "0.05"], text=True,
                                  capture_output=True, preexec_fn=limit(kind, value))
            statuses.add(done.returncode)
            self.assertIn(done.returncode, (0, 125), (value, done.stderr))
            self.assertIn("pirate: ", done.stderr)
            self.assertEqual(self.leftovers(), [])
        self.assertEqual(statuses, {0, 125})

    def test_two_recordings_cannot_share_a_name(self):
        first = self.start(PIRATE, *QUICK, *ENDLESS)
        self.wait_for_frames(1)
        self.refused("another recording", *QUICK, "true", status=125)
        first.terminate()
        first.wait()
        self.assertEqual((os.listdir(), self.report()["complete"]), (["pirate.pb"], True))


unittest.main()
