import os
import signal
import subprocess
import sys
import unittest
from pathlib import Path

from harness import BENCH, PIRATE, QUICK, SUBJECT, Live, wait_for

ALL_CPUS = os.sched_getaffinity(0)
FIRST, LAST = min(ALL_CPUS), max(ALL_CPUS)

# One thread has CPUs of its own; another starts on SIGUSR1.
SERVICE = f"""
import os, signal, threading, time
def pinned():
    os.sched_setaffinity(0, {{{FIRST}}})
    open("ready", "w").close()
    time.sleep(600)
signal.signal(signal.SIGUSR1, lambda *_: threading.Thread(target=time.sleep, args=[600]).start())
threading.Thread(target=pinned).start()
while True:  # a signal that another thread took is handled only when this one wakes
    time.sleep(0.01)
"""


def affinities(pid):
    return [os.sched_getaffinity(tid) for tid in sorted(map(int, os.listdir(f"/proc/{pid}/task")))]


class Attach(Live):
    def test_every_way_out_gives_each_thread_its_cpus_back(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL):
            service = self.start(sys.executable, "-c", SERVICE)
            wait_for(Path("ready").exists)
            os.remove("ready")
            recorder = self.start(PIRATE, *QUICK, "-c", LAST, "--delay=600", "-p", service.pid)
            wait_for(lambda: affinities(service.pid) == [{LAST}] * 2)
            service.send_signal(signal.SIGUSR1)
            wait_for(lambda: affinities(service.pid) == [{LAST}] * 3)
            recorder.send_signal(number)
            self.assertEqual(recorder.wait(), -9 if number == signal.SIGKILL else 128 + number)
            wait_for(lambda: affinities(service.pid) == [ALL_CPUS, {FIRST}, ALL_CPUS])

    def test_later_threads_and_the_services_own_progress_file_count(self):
        service = self.start(SUBJECT, "threads", 600, env={"PIRATE_PROGRESS": "progress"})
        wait_for(lambda: Path("progress").exists() and Path("progress").read_bytes()[:1] == b"P")
        self.record("-p", service.pid, "--duration=0.5s")
        self.assertGreater(self.total("progress_progress"), 0)
        self.assertGreater(self.total("cpu_ns"), 0)
        self.assertIn("threads 600", self.report()["command"])
        self.assertIsNone(service.poll())

    def test_calls_are_counted(self):
        self.need_breakpoints()
        service = self.start(SUBJECT, "steps", 600)
        self.record("-p", service.pid, "--duration=0.4s", "--work=function:counted_step")
        self.assertGreater(self.total("calls"), 0)

    def test_with_no_work_it_stops_early(self):
        service = self.start(SUBJECT, "silent", 600)
        self.refused("--work=function:SYMBOL", *QUICK, "--counters=clock", "-p", service.pid,
                     "--duration=10min", status=125)

    def test_it_ends_with_the_process(self):
        service = self.start("sleep", 600)
        recorder = self.start(PIRATE, *QUICK, "-p", service.pid)
        self.wait_for_frames(2)
        service.kill()
        self.assertEqual(recorder.wait(), 0)
        self.refused("no running process", *QUICK, "-p", service.pid, status=125)

    def test_a_budget_gives_an_attached_process_an_end(self):
        busy = self.start(BENCH, "compute", "-wio", "-t1000", stdout=subprocess.DEVNULL)
        self.record("-p", busy.pid, "--budget=1s")
        self.assertTrue(self.report()["complete"])
        self.assertIsNone(busy.poll())


unittest.main()
