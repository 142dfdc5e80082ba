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


class Logs(Case):
    """Made-up logs over a simulated recording. An answer takes 2 ms; a fifth of them are odd."""

    def setUp(self):
        super().setUp()
        self.simulate("pirate.pb", sweeps=60, sizes=2, slowdown=1)
        samples = self.rows("samples")
        first, last = int(samples[0]["wall_clock_ns"]), int(samples[-1]["wall_clock_ns"])
        self.moments = [(first + (last - first) * i // 20000) / 1e9 for i in range(20000)]

    def check(self, header, usual, odd=None, status=0, keep=lambda share: True):
        lines = [(odd if odd and i % 5 == 4 else usual).format(moment) + "\n"
                 for i, moment in enumerate(self.moments) if keep(i / len(self.moments))]
        Path("log").write_text(header + "".join(lines))
        return self.pirate("check", "pirate.pb", "--max-p99=5ms", "--requests=log",
                           status=status).stdout

    def test_failures_pass_no_budget_and_their_share_is_said(self):
        answer = '"GET / HTTP/1.1" 200 {:.3f} 0.002'
        self.assertIn("a p99 of 2.0", self.check("", answer, answer.replace("200", "404")))
        self.assertIn("20% of their requests failed",
                      self.check("", answer, '"GET / HTTP/1.1" 503 {:.3f} 0.000', status=1))
        report = self.report("--requests=log")
        self.assertEqual(report["doubts"][0]["code"], "requests-failed")
        self.assertAlmostEqual(report["points"][0]["latency"]["failed_share"], 0.2, delta=0.01)

    def test_a_hole_anywhere_passes_no_budget(self):
        for start in (0, 0.4, 0.9):
            said = self.check("start,latency_ms\n", "{:.6f},2.0", status=1,
                              keep=lambda share: not start <= share < start + 0.1)
            self.assertRegex(said, "the log misses (8|9|10)% of the recording")

    def test_a_server_that_timed_nothing_passes_no_budget(self):
        self.assertIn("use the client's log",
                      self.check("", '"GET / HTTP/1.1" 200 {:.3f} 0.000', status=1))

    def test_no_output_overwrites_a_log(self):
        self.check("start,latency_ms\n", "{:.6f},2.0")
        whole = Path("log").rename("log.svg").read_bytes()
        for command in (["export", "--format=csv"], ["plot"]):
            self.refused("is a log of requests", *command, "pirate.pb", "--requests=log.*",
                         "-o", "./log.svg")
        self.assertEqual(Path("log.svg").read_bytes(), whole)


class Services(Live):
    def test_a_good_log_takes_back_the_warning_about_a_bad_one(self):
        self.record(f"--client={client(500)}", "--requests=absent", *SERVER, "slowly", status=125)
        self.assertIn("no-requests", self.warnings())
        warnings = self.report("--requests=requests.csv")["warnings"]
        self.assertNotIn("no-requests", [warning["code"] for warning in warnings])

    def test_k6_is_told_to_log_fine_times(self):
        asks = f"echo $K6_CSV_TIME_FORMAT >format; {client(500)}"
        self.record(f"--client={asks}", "--requests=requests.csv", *SERVER, "slowly")
        self.assertEqual(Path("format").read_text(), "unix_micro\n")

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
