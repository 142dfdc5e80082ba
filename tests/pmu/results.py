"""Checks what the emulated machine printed. Its recordings are read by the native build."""
import base64
import json
import os
import statistics
import unittest
from pathlib import Path

from harness import Case

CONSOLES = "".join(path.read_text(errors="replace")
                   for path in Path(os.environ["PIRATE_CONSOLES"]).glob("console-*.txt"))
CASES = {words[1]: words[2:] for words in map(str.split, CONSOLES.splitlines())
         if words[:1] == ["CASE"]}


class Emulated(Case):
    def case(self, name, status=0):
        self.assertIn(name, CASES, CONSOLES[-2000:])
        found, output, recording = CASES[name]
        output = base64.b64decode(output).decode()
        self.assertEqual(int(found), status, output)
        Path("pirate.pb").write_bytes(base64.b64decode(recording[1:]))
        return output

    def test_the_counter_layer(self):
        for name in ("counters", "counters-unprivileged"):
            self.assertRegex(self.case(name), r"tests +6 +6 +6 +0")

    def test_processes_are_entered_and_not_harmed(self):
        """The timer is too coarse for `pirate` to use a helper there, but these run its code."""
        for name in ("helper", "interruptions"):
            self.assertRegex(self.case(name), r"tests +(\d+) +\1 +\1 +0")

    def test_refusals(self):
        self.assertIn("only one CPU", self.case("one-cpu", 125))
        self.assertIn("--cache-size", self.case("no-geometry", 125))

    def test_the_main_job(self):
        self.assertIn("target on CPU 2", self.case("main"))
        report = self.report()
        self.assertEqual((report["counters"], report["work"]), ("hardware", "instructions"))
        self.assertEqual([point["ways"] for point in report["points"]], [0, 1, 2, 3, 4])
        self.assertLessEqual({"no-miss-counter", "no-occupancy"}, set(self.warnings()))
        self.assertEqual(report["working_set"]["bound"], "unknown")
        for point in report["points"]:
            # No load can be timed there, so the pirate's CPI is the evidence.
            self.assertEqual((point["trusted"], point["miss_ratio"]), (True, None))
            self.assertEqual(point["held_bytes"], None if point["ways"] else 0)
            for key in ("cpi", "slowdown", "pirate_cpi_ratio"):
                self.assertAlmostEqual(point[key], 1, delta=0.01)

    def test_taskset_and_a_cpuset_limit_the_choice(self):
        for name, cpus in (("taskset", ([3], [0])), ("cpuset", ([2], [3]))):
            plan = json.loads(self.case(name))
            self.assertEqual((plan["target_cpus"], plan["pirate_cpus"]), cpus)

    def test_a_target_on_all_cpus(self):
        self.assertIn("target on CPU 0-2", self.case("all-cpus"))
        self.assertGreater(self.total("target_PERF_COUNT_HW_INSTRUCTIONS"), 0)

    def test_two_pirates(self):
        self.case("two-pirates")
        # Their kernel only prefetches, so its CPI is no evidence.
        self.assertIn("no-evidence", self.warnings())
        line = self.pirate("export", "pirate.pb", "--format=legacy").stdout.splitlines()[-1]
        self.assertEqual([int(count) > 0 for count in line.split()], [True] * 7)

    def test_a_command_line_of_the_original_tool(self):
        self.case("original")
        counts = [int(row["target_PERF_COUNT_HW_INSTRUCTIONS"]) for row in self.rows("samples")]
        self.assertGreater(len(counts), 10)
        # The spinning pirate leaks into these counts, so they only bound the period.
        self.assertTrue(5e6 < statistics.median(counts) < 50e6, counts)
        self.assertGreater(self.total("target_raw:0x08"), 0)
        self.assertEqual([point["requested_bytes"] for point in self.report()["points"]], [262144])

    def test_an_unprivileged_user(self):
        self.case("paranoid-2")
        self.assertEqual(self.report()["work"], "instructions")
        self.assertIn("counts_kernel: false", self.pirate("dump", "pirate.pb").stdout)
        self.case("paranoid-3")
        self.assertEqual((self.report()["counters"], self.report()["work"]), ("clock", "progress"))
        self.assertIn("perf_event_paranoid is 3", self.case("paranoid-3-event", 125))


unittest.main()
