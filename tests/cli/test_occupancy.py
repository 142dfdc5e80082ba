"""Looking into the target, live. Nothing here depends on what the caches held."""
import os
import shutil
import subprocess
import unittest

from harness import BENCH, PIRATE, QUICK, SANITIZED, SUBJECT, Live, wait_for

TIMED = [word for word in QUICK if word != "--load-timing=off"]


class Occupancy(Live):
    def dump(self):
        return self.pirate("dump", "pirate.pb").stdout

    def need_probes(self):
        if "no-occupancy" in self.dump() and "probes:\n" not in self.dump():
            self.skipTest("loads cannot be timed one by one here")

    def said(self):
        return [warning["text"] for warning in self.report()["warnings"]
                if warning["code"] == "no-occupancy"]

    def test_a_child_behind_a_shell_is_surveyed_with_its_named_range(self):
        recorder = self.start(PIRATE, *TIMED, "sh", "-c", f"{BENCH} random -s1M -t600; true")
        self.wait_for_frames(2)
        self.need_probes()
        wait_for(lambda: 'text: "table"' in self.dump())
        recorder.terminate()
        recorder.wait()
        self.assertRegex(self.dump(), r'kind: RANGE\n.*\n.*"table"\n.*\n.*resident_bytes: 1048576')

    def test_an_attached_process_is_surveyed(self):
        target = self.start(SUBJECT, "forks", 600)
        recorder = self.start(PIRATE, *TIMED, "--work=progress", "-p", target.pid)
        self.wait_for_frames(2)
        self.need_probes()
        wait_for(lambda: "[anonymous, 32" in self.dump())
        recorder.terminate()
        recorder.wait()
        self.assertRegex(self.dump(), r'"\[anonymous, 32[^"]*"\n +resident_bytes: 335\d{5}\n')

    def test_it_can_be_turned_off(self):
        self.pirate(*TIMED, "--no-occupancy", "--runs=1", SUBJECT, "steps", 0.1)
        self.assertNotIn("probes:\n", self.dump())
        self.assertEqual(self.said(), [])

    def test_without_a_timer_one_warning_says_why(self):
        self.record("--runs=2", SUBJECT, "steps", 0.1)
        (text,) = self.said()
        self.assertIn("loads are not timed", text)

    @unittest.skipIf(SANITIZED, "the sanitizers must be able to trace their own process")
    def test_a_process_that_hides_its_memory_is_measured_as_before(self):
        os.chmod(".", 0o777)
        user = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] * (os.geteuid() == 0)
        programs = [shutil.copy(path, ".") for path in (PIRATE, SUBJECT)]
        subprocess.run([*user, programs[0], *TIMED, "-q", "--runs=1", "sh", "-c",
                        f"exec {programs[1]} hidden 1.5"], check=True)
        self.need_probes()
        (text,) = self.said()
        self.assertIn("cannot be read", text)
        self.assertGreater(self.total("progress_progress"), 0)

    def test_the_doctor_checks_it(self):
        found = self.json("doctor", "--json", "--cache-size=4M")
        said = next(finding for finding in found["findings"] if finding["topic"] == "occupancy")
        error = found["working_set_error"]
        self.assertEqual(said["ok"], error is not None and abs(error) <= 0.15)


unittest.main()
