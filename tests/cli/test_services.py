"""A service under a client, and its log of requests."""
import os
import re
import signal
import sys
import unittest
from pathlib import Path

from harness import PIRATE, QUICK, ROOT, Case, Live, state_of, wait_for

SERVER = [sys.executable, ROOT / "tests/targets/echo.py", "serve"]


def client(requests):
    return f"{sys.executable} {ROOT}/tests/targets/echo.py ask {requests}"


class Stored(Case):
    def test_a_recording_keeps_its_requests(self):
        report = self.report(path=ROOT / "tests/data/revision-1-service.pb")
        self.assertEqual(report["work"], "requests")
        points = report["points"] + report["bandwidth"]["points"] + report["neighbours"]
        self.assertEqual([point["latency"]["count"] for point in points],
                         [10822, 8549, 2817, 3094, 3703, 2858, 3775])

    def test_p99_beside_neighbours_is_drawn(self):
        path = ROOT / "tests/data/revision-1-service.pb"
        shown = self.pirate("plot", path, "--axis=neighbours", "--metric=p99").stdout
        self.assertIn("over its p99 alone", shown)
        self.assertIn("0.92 to 1.01", shown)  # its slowdown is 0.98 to 1.06

    def test_a_log_that_misses_the_recording_is_refused(self):
        self.simulate("pirate.pb")
        Path("log").write_text("0 1 125 0 1600000000 0\n")
        self.refused("misses the recording", "report", "pirate.pb", "--requests=log")
        Path("log").write_text("start,duration_ms\n1700001001,1\n")
        self.refused("--sample-period=10000ms", "report", "pirate.pb", "--requests=log")
        Path("log").write_text("start,duration_ms\n1700001001.0051,1\n", encoding="utf-16")
        whole = Path("log").read_bytes()
        Path("log").write_bytes(whole[:3])
        self.refused("has no requests", "report", "pirate.pb", "--requests=log")
        Path("log").write_bytes(whole + b"1")  # cut inside a character
        points = self.report("--requests=log")["points"]
        self.assertEqual(sum(point["latency"]["count"] for point in points), 1)
        self.assertEqual(self.report("--requests=log")["doubts"][0]["code"], "log-incomplete")
        self.assertIn("add --requests",
                      self.pirate("check", "pirate.pb", "--max-p99=1s", status=1).stdout)


class Services(Live):
    def test_a_launched_server_is_waited_for_measured_and_ended(self):
        # A slow server, so that the requests span many samples on any CPU.
        self.record(f"--client={client(1000)}", "--requests=requests.csv", "--sample-period=20ms",
                    *SERVER, "slowly")
        self.assertEqual(self.leftovers(), [])
        os.remove("requests.csv")
        self.assertIsNotNone(self.report()["points"][0]["latency"])
        rows = [row for row in self.rows("samples") if row["socket_bytes"] and row["sweep"] != "0"]
        self.assertGreater(sum(int(row["socket_bytes"]) for row in rows), 0)
        # Each request is 100 bytes; the client's writes to its log are not the target's.
        self.assertEqual({int(row["socket_bytes"]) % 100 for row in rows}, {0})
        self.assertEqual({row["written_bytes"] for row in rows}, {"0"})

    def test_an_attached_server_gets_a_client_for_each_run_and_stays(self):
        server = self.start(*SERVER)
        before = os.sched_getaffinity(server.pid)
        self.record("-p", server.pid, "-c", max(before), f"--client={client(200)}",
                    r"--work=rate:([\d.]+) a second", "--runs=4")
        self.assertEqual(len([row for row in self.rows("samples") if row["figure"]]), 3)
        self.assertEqual((server.poll(), os.sched_getaffinity(server.pid)), (None, before))

    def test_failures_name_their_side(self):
        self.refused("client failed with status 3", *QUICK, "--client=exit 3", *SERVER, status=3)
        self.refused("before its client began", *QUICK, "--client=true", "true", status=125)
        self.refused("there is no log", *QUICK, f"--client={client(20000)}", "--requests=absent",
                     *SERVER, status=125)
        self.assertTrue(self.report()["complete"])

    def test_no_way_out_leaves_the_client_or_the_server(self):
        for number in (signal.SIGINT, signal.SIGKILL):
            recorder = self.start(PIRATE, *QUICK, "--client=touch ready; sleep 600", *SERVER)
            wait_for(Path("ready").exists)
            os.remove("ready")
            recorder.send_signal(number)
            recorder.wait()
            wait_for(lambda: all(state_of(pid) == "Z" for pid in self.leftovers()))

    def test_a_client_as_the_target_gets_a_hint(self):
        self.start(*SERVER, "slowly")
        wait_for(Path("port").exists)
        self.record("--runs=1", "--duration=2s", *client(10**6).split())
        self.assertIn("client-measured", self.warnings())

    def test_the_advice_for_a_process_with_no_work_works(self):
        busy = self.start(sys.executable, "-c", "while True: pass")
        said = self.record("-p", busy.pid, "-c", max(os.sched_getaffinity(0)), status=125).stderr
        self.assertNotRegex(said, "--runs|--work=run")
        advised = re.search(r"needs no work: pirate (.*)", said)[1].split()
        self.pirate(*QUICK[:-2], *advised, "--duration=0.1s")


unittest.main()
