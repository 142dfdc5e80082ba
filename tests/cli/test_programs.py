"""Programs as they come, and what is left of them afterwards."""
import os
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from harness import PIRATE, QUICK, ROOT, SUBJECT, Live, wait_for

ALL_CPUS = os.sched_getaffinity(0)
FIRST, LAST = min(ALL_CPUS), max(ALL_CPUS)

TABLE = """#include "pirate.h"
#include <pthread.h>
namespace store { template <class T> struct Table {
    __attribute__((noinline)) static void probe(long n) { for (volatile long i = 0; i < n; i++); }
}; }
static void *work(void *) {
    for (;;) { store::Table<int>::probe(10000); PIRATE_PROGRESS(); }
}
int main(int argc, char **) {
    pthread_t thread;
    if (argc == 1) work(0);
    pthread_create(&thread, 0, work, 0);
    pthread_exit(0);
}"""

FAMILY = f"""import os, time
if os.fork() == 0:
    os.sched_setaffinity(0, {{{FIRST}}})
    open("worker", "w").close()
    while os.sched_getaffinity(0) != {{{LAST}}}: time.sleep(0.01)
    if os.fork() == 0:
        open("new", "w").write(str(os.getpid())); os.rename("new", "child")
while not os.path.exists("done"): time.sleep(0.01)"""


class Programs(Live):
    def build(self, *options):
        Path("table.cc").write_text(TABLE)
        subprocess.run(["g++", "-O1", "-pthread", f"-I{ROOT}/target/include", "table.cc", "-o",
                        "table", *options], check=True)

    def test_progress_crosses_users_and_pid_namespaces(self):
        self.folder.chmod(0o755)
        shutil.copy(SUBJECT, "subject")
        for wrapper in (["setpriv", "--reuid=65534"], ["unshare", "-pf", "--mount-proc"]):
            if subprocess.run([*wrapper, "true"], capture_output=True).returncode:
                self.skipTest(f"{wrapper[0]} needs privileges")
            self.record("--runs=1", *wrapper, "./subject", "steps", 0.3)
            self.assertGreater(self.total("progress_progress"), 0)

    def test_names_are_demangled_and_come_from_a_debug_link(self):
        self.need_symbols()
        if os.environ.get("PIRATE_LIBIBERTY") == "false":
            self.skipTest("built without libiberty")
        self.build("-g")
        subprocess.run("objcopy --only-keep-debug table table.debug && strip table && "
                       "objcopy --add-gnu-debuglink=table.debug table", shell=True, check=True)
        self.record("--functions", "--duration=0.7s", "./table")
        self.assertIn(b"store::Table<int>::probe", Path("pirate.pb").read_bytes())

    def test_a_process_whose_first_thread_has_ended(self):
        self.build()
        service = self.start("./table", "leave", env={"PIRATE_PROGRESS": "progress"})
        wait_for(lambda: Path("progress").exists() and Path("progress").read_bytes()[:1] == b"P"
                 and not Path(f"/proc/{service.pid}/cmdline").read_bytes())
        self.record("-p", service.pid, "-c", LAST, "--duration=0.3s")
        self.assertEqual(self.report()["command"], "./table leave")
        self.assertGreater(self.total("progress_progress"), 0)

    def test_a_coz_program_with_asan_runs(self):
        Path("main.cc").write_text("int main() {}")
        if subprocess.run(["g++", "-fsanitize=address", "main.cc"], capture_output=True).returncode:
            self.skipTest("g++ has no AddressSanitizer")
        self.record("--coz", "./a.out", env={"ASAN_OPTIONS": "detect_leaks=0"})

    def test_a_second_recorder_is_refused_and_a_child_gets_its_parents_cpus(self):
        root = self.start(sys.executable, "-c", FAMILY)
        self.addCleanup(lambda: (Path("done").touch(), wait_for(lambda: not self.leftovers())))
        wait_for(Path("worker").exists)
        first = self.start(PIRATE, *QUICK, "-c", LAST, "--delay=600", "-p", root.pid)
        wait_for(Path("child").exists)
        child = int(Path("child").read_text())
        for pid in (root.pid, child):
            self.refused("another pirate", *QUICK, "-o", "b.pb", "-c", FIRST, "-p", pid, status=125)
        first.terminate()
        first.wait()
        self.assertEqual([os.sched_getaffinity(pid) for pid in (root.pid, child)],
                         [ALL_CPUS, {FIRST}])

    def test_a_recorder_that_is_moved_pins_itself_again(self):
        recorder = self.start(PIRATE, *QUICK, "-c", LAST, "-C", FIRST, SUBJECT, "steps", 600)
        self.wait_for_frames(3)
        threads = list(map(int, os.listdir(f"/proc/{recorder.pid}/task")))
        pirates = [thread for thread in threads if os.sched_getaffinity(thread) == {FIRST}]
        self.assertEqual(len(pirates), 1)
        os.sched_setaffinity(pirates[0], {LAST})
        os.sched_setaffinity(recorder.pid, {FIRST})
        wait_for(lambda: [os.sched_getaffinity(pirates[0]), os.sched_getaffinity(recorder.pid)]
                 == [{FIRST}, {LAST}])

    def test_a_warm_up_that_fails_says_so_even_quietly(self):
        self.refused("a warm-up", *QUICK, "-q", "--warmup=1", "false", status=1)


unittest.main()
