"""The names of the functions that were sampled."""
import collections
import re
import subprocess
import unittest
from pathlib import Path

from harness import Live

TWO_LOOPS = """#include <time.h>
static volatile long sum;
__attribute__((noinline)) static void first(void) { for (int i = 0; i < 99999; i++) sum++; }
__attribute__((noinline)) static void second(void) { for (int i = 0; i < 99999; i++) sum--; }
int main(void) { while (clock() < CLOCKS_PER_SEC / 1000 * MS) { first(); second(); } }
"""

COMPILER = """#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
__attribute__((section("loop"))) void spin(void) { for (volatile int i = 0; i < 999999; i++); }
extern char __start_loop[], __stop_loop[];
int main(void) {
    const char *names[] = {"in_private", "in_shared", "in_memfd"};
    int flags[] = {MAP_PRIVATE | MAP_ANONYMOUS, MAP_SHARED | MAP_ANONYMOUS, MAP_SHARED};
    int fd = memfd_create("code", 0), bytes = __stop_loop - __start_loop;
    char path[64], *code[3];
    sprintf(path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    ftruncate(fd, 4096);
    for (int i = 0; i < 3; i++) {
        code[i] = memcpy(mmap(0, 4096, 7, flags[i], i == 2 ? fd : -1, 0), __start_loop, bytes);
        __builtin___clear_cache(code[i], code[i] + bytes);
        fprintf(map, "%lx %x %s\\n", (long)code[i], bytes, names[i]);
    }
    fclose(map);
    for (int i = 0; clock() < CLOCKS_PER_SEC / 4; i++) ((void (*)(void))code[i % 3])();
    unlink(path);
}
"""


class Functions(Live):
    def setUp(self):
        super().setUp()
        self.need_symbols()

    def build(self, source, *options):
        Path("main.c").write_text(source)
        subprocess.run(["cc", "-w", "-O1", "-fno-stack-protector", "main.c", "-o", "main",
                        *options], check=True)

    def names(self):
        """By id, as last given."""
        return dict(re.findall(r'kind: FUNCTION\n +id: (\d+)\n +text: "(.*)"',
                               self.pirate("dump", "pirate.pb").stdout))

    def whole_run_samples(self):
        names, counts = self.names(), collections.Counter()
        frames = self.pirate("dump", "pirate.pb").stdout.split("kind: WHOLE_RUN")[1:]
        for frame in frames:
            ids, samples = (re.search(rf"function_{field}:(.*)", frame)[1].split()
                            for field in ("ids", "samples"))
            counts.update({names[id]: int(count) for id, count in zip(ids, samples)})
        return counts

    def test_whole_runs_keep_their_names_even_in_brief_children(self):
        self.build(TWO_LOOPS, "-DMS=8")
        self.record("--functions", "--work=run", "--runs=4", "sh", "-c",
                    "for i in 1 2 3 4 5 6; do ./main; done")
        counts = self.whole_run_samples()
        self.assertGreater(min(counts["first"], counts["second"]), 0)
        self.assertEqual(counts["[unknown]"], 0)

    def test_stripped_functions_go_by_their_address(self):
        self.build(TWO_LOOPS, "-DMS=300")
        listed = subprocess.run(["nm", "main"], capture_output=True, text=True).stdout
        subprocess.run(["strip", "main"], check=True)
        self.record("--functions", "--runs=1", "./main", env={"DEBUGINFOD_URLS": ""})
        for name in ("first", "second"):
            address = int(re.search(rf"(\w+) t {name}", listed)[1], 16)
            self.assertIn(f"[unnamed {address:#x}]", self.names().values())

    def test_a_debuginfod_server_names_them(self):
        self.build(TWO_LOOPS, "-DMS=300", "-g", "-Wl,--build-id=0x0123456789abcdef")
        Path("server/buildid/0123456789abcdef").mkdir(parents=True)
        subprocess.run("objcopy --only-keep-debug main server/buildid/0123456789abcdef/debuginfo "
                       "&& strip main", shell=True, check=True)
        if "libdebuginfod.so.1" not in subprocess.getoutput("/sbin/ldconfig -p"):
            self.skipTest("libdebuginfod is not installed")
        self.record("--functions", "--runs=1", "./main",
                    env={"DEBUGINFOD_URLS": f"file://{self.folder}/server",
                         "DEBUGINFOD_CACHE_PATH": f"{self.folder}/cache"})
        self.assertLessEqual({"first", "second"}, set(self.names().values()))

    def test_generated_code_is_named_in_any_memory_and_once_for_all_runs(self):
        self.build(COMPILER)
        self.record("--functions", "--work=run", "--runs=2", "./main")
        self.assertEqual(sorted(name for name in self.names().values() if name.startswith("in_")),
                         ["in_memfd", "in_private", "in_shared"])


unittest.main()
