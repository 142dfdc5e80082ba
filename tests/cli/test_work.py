import re
import resource
import subprocess
import sys
import unittest
from pathlib import Path

from harness import BENCH, ROOT, SUBJECT, Live


class Work(Live):
    def test_counts_stay_right_as_children_come_and_go(self):
        for counters in ("auto", "clock"):
            self.record(f"--counters={counters}", "--runs=1", "sh", "-c",
                        f"{SUBJECT} children 0.6; true")
            rows = self.rows("samples")
            self.assertGreater(self.total("written_bytes"), 0)
            self.assertAlmostEqual(self.total("written_bytes"), self.total("progress_progress"),
                                   delta=max(2 * len(rows), 0.1 * self.total("written_bytes")))
            self.assertAlmostEqual(self.report()["run_details"][0]["cpu_ns"], 0.7e9, delta=0.1e9)

    def test_page_faults_count_once_as_children_come_and_go(self):
        touch = ("import mmap; area = mmap.mmap(-1, 5000 * mmap.PAGESIZE, mmap.MAP_PRIVATE); "
                 "area.madvise(mmap.MADV_NOHUGEPAGE); area[::mmap.PAGESIZE] = bytes(5000)")
        job = ["sh", "-c", 'for child in 1 2 3 4; do "$0" -Sc "$1"; done; sleep 0.3',
               sys.executable, touch]
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt
        subprocess.run(job, check=True)
        alone = resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt - before
        self.record("--counters=clock", "--sample-period=0", "--runs=1", "--probe=off", *job)
        frames = self.pirate("dump", "pirate.pb").stdout
        counted = sum(map(int, re.findall(r"page_faults: (\d+)", frames)))
        self.assertAlmostEqual(counted / alone, 1, delta=0.1)

    def test_threads_that_have_ended_still_count(self):
        self.record("--sample-period=0", "--runs=1", SUBJECT, "threads", 0.2)
        self.assertAlmostEqual(self.total("cpu_ns"), 0.25e9, delta=0.05e9)

    def test_regions_and_marks(self):
        self.record("--runs=1", SUBJECT, "regions", 0.3)
        self.assertEqual(self.report()["regions"], ["step"])
        self.assertIn("unbalanced-end", self.warnings())
        self.assertGreater(self.total("region_step_ends"), 0)
        self.assertEqual([row["text"] for row in self.rows("marks")],
                         ['\'=1+1, "quoted"\nsecond line'])

    def test_a_scribble_is_reported(self):
        self.record("--runs=1", SUBJECT, "scribble", 0.3)
        self.assertIn("progress-damaged", self.warnings())

    def test_a_point_that_never_fires_is_reported(self):
        self.record("--work=progress:typo", SUBJECT, "steps", 0.2)
        self.assertIn("no-progress", self.warnings())

    def test_coz_points_need_no_change(self):
        self.record("--runs=1", SUBJECT, "coz", 0.3)
        self.assertGreater(self.total("progress_item"), 0)

    def test_the_python_example(self):
        self.record("--runs=1", sys.executable, ROOT / "docs/examples/lookups.py", 1)
        self.assertGreater(self.total("progress_progress"), 0)

    def test_calls_match_progress_behind_a_shell(self):
        self.need_breakpoints()
        self.record("--work=function:counted_step", "sh", "-c", f"{SUBJECT} threads 0.6; true")
        rows = [row for row in self.rows("samples") if row["calls"]]
        calls = sum(int(row["calls"]) for row in rows)
        self.assertGreater(calls, 0)
        self.assertAlmostEqual(calls, sum(int(row["progress_progress"] or 0) for row in rows),
                               delta=max(2 * len(rows), 0.1 * calls))
        self.record("--work=function:absent", SUBJECT, "steps", 0.1)
        self.assertIn("no-such-function", self.warnings())

    def test_calls_of_an_orphan_count_once_and_of_many_programs_need_few_files(self):
        self.need_breakpoints()
        self.record("--work=function:counted_step", "--runs=1", SUBJECT, "orphan", 1)
        rows = [row for row in self.rows("samples") if row["calls"]]
        steps = sum(int(row["progress_progress"] or 0) for row in rows)
        self.assertTrue(0 < self.total("calls") < 1.1 * steps + 2 * len(rows))
        script = f"for i in $(seq 40); do {SUBJECT} steps 0.03; done; ls /proc/$PPID/fd | wc -l"
        done = self.record("--work=function:counted_step", "--sample-period=2ms", "-h0", "--runs=1",
                           "sh", "-c", script)
        self.assertGreater(self.total("calls"), 0)
        self.assertLess(int(done.stdout), 30)

    def test_calls_in_a_library_that_are_too_frequent(self):
        self.need_breakpoints()
        self.record("--work=function:clock_gettime", SUBJECT, "silent", 0.3)
        self.assertIn("calls-too-frequent", self.warnings())

    def test_an_event_as_work(self):
        self.need_perf()
        self.record("--work=event:page-faults", SUBJECT, "children", 0.3)
        self.assertEqual(self.total("work"), self.total("target_page-faults"))
        self.assertGreater(self.total("work"), 0)

    def test_function_names_are_stored(self):
        self.need_symbols()
        self.record("--functions", "--runs=1", BENCH, "mixed", "-s1M", "-t1")
        shown = self.pirate("dump", "pirate.pb").stdout
        self.assertIn('text: "random_reads"', shown)
        self.assertIn('text: "compute_only"', shown)

    def test_the_header_builds_strictly_and_runs_unmeasured(self):
        Path("a.c").write_text('#include "pirate.h"\nvoid end(void) { PIRATE_END("r"); }\n')
        Path("b.c").write_text('#include "pirate.h"\nvoid end(void);\nint main(void) { '
                               'PIRATE_BEGIN("r"); PIRATE_PROGRESS(); PIRATE_PROGRESS_ADD("n", 2); '
                               'PIRATE_MARK("m"); { int d[4]; PIRATE_DATA("d", d, sizeof d); } '
                               'end(); }\n')
        for compiler in (["cc", "-DPIRATE_DISABLE"], ["cc", "-std=c99"],
                         ["c++", "-x", "c++", "-std=c++11"]):
            subprocess.run([*compiler, "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror",
                            "-I", ROOT / "target/include", "a.c", "b.c"], check=True)
            subprocess.run(["./a.out"], check=True)
        self.record("./a.out")
        self.assertEqual(self.report()["regions"], ["r"])
        self.assertFalse({"unbalanced-end", "open-region"} & set(self.warnings()))


unittest.main()
