"""--allocations. Nothing here depends on what the caches held."""
import collections
import ctypes.util
import os
import subprocess
import sys
import unittest
from pathlib import Path

from harness import BUILD, MIB, PATIENCE_S, PIRATE, QUICK, ROOT, SUBJECT, Case, Live, wait_for

LIBRARY = str(BUILD / "target/libpirate-allocations.so")
LIST_SITES = BUILD / "tests/list-sites"
SOURCE = ROOT / "tests/targets/allocating.cc"
JEMALLOC = ctypes.util.find_library("jemalloc")
LARGE = {"numbers": 32, "zeroed": 33, "resized": 34, "on_a_page": 35,
         "aligned": 36, "with_flags": 37, "mapped": 48}


def compile_to(path, source, *options):
    subprocess.run(["g++", "-std=c++17", "-O2", "-pthread", source, "-o", path, *options, "-ldl"],
                   check=True, capture_output=True)


def site_of(function):
    (line,) = [number for number, text in enumerate(SOURCE.read_text().splitlines(), 1)
               if text.endswith(f"the line of {function}")]
    return f"{function} (allocating.cc:{line})"


@unittest.skipIf(os.environ.get("PIRATE_ELFUTILS") == "false", "built without elfutils")
class Sampling(Case):
    def sites(self, *command, preload=LIBRARY):
        """MiB by site and by function, and what was said of the process."""
        done = subprocess.run([LIST_SITES, "env", f"LD_PRELOAD={preload}", *command],
                              capture_output=True, text=True, timeout=PATIENCE_S)
        self.assertEqual(done.returncode, 0, done.stderr)
        sizes = collections.Counter()
        for name, size, _ in (line.split("\t") for line in done.stdout.splitlines()):
            sizes.update({name: int(size) / MIB, name.split()[0]: int(size) / MIB})
        return sizes, done.stderr

    def check_every_form(self, *options, preload=LIBRARY):
        compile_to("allocating", SOURCE, "-g", *options)
        sizes, said = self.sites("./allocating", "nodes", "forms", "threads", "fork",
                                 preload=preload)
        self.assertEqual(said, "")
        # Each margin is over six standard errors, even where sampling is as slow as it can be.
        self.assertAlmostEqual(sizes[site_of("even_node")], 6, delta=3)
        self.assertAlmostEqual(sizes["odd_node"], 2, delta=1.7)
        for function, size in {**LARGE, "in_thread": 128}.items():
            self.assertAlmostEqual(sizes[function] / size, 1, delta=0.1, msg=function)
        self.assertGreater(sizes[site_of("numbers")], 0)
        known = (*LARGE, "in_thread", "even_node", "odd_node")
        self.assertLess(sum(size for name, size in sizes.items() if name.split()[0] not in known),
                        2, sizes)

    def test_each_way_to_allocate_has_its_site_through_threads_and_fork(self):
        self.check_every_form()

    @unittest.skipUnless(JEMALLOC, "jemalloc is not installed")
    def test_over_a_linked_jemalloc(self):
        self.check_every_form(f"-l:{JEMALLOC}")

    @unittest.skipUnless(JEMALLOC, "jemalloc is not installed")
    def test_over_a_preloaded_jemalloc_with_no_optimisation(self):
        self.check_every_form("-O0", preload=f"{LIBRARY}:{JEMALLOC}")

    def test_without_debug_information_sites_go_by_function(self):
        compile_to("allocating", SOURCE)
        self.assertGreater(self.sites("./allocating", "nodes")[0]["even_node (allocating)"], 3)

    def test_a_programs_own_new_and_delete_stay_a_pair(self):
        Path("own.cc").write_text(
            "#include <cstdlib>\n"
            "void *operator new(size_t n) { return (char *)malloc(n + 16) + 16; }\n"
            "void operator delete(void *p) noexcept { if (p) free((char *)p - 16); }\n")
        compile_to("allocating", SOURCE, "own.cc")
        sizes, _ = self.sites("./allocating", "threads")
        self.assertAlmostEqual(sizes["in_thread"], 128, delta=12)

    def test_a_plug_in_of_a_c_program_can_allocate_and_run_out(self):
        compile_to("plug-in.so", SOURCE, "-shared", "-fPIC")
        sizes, _ = self.sites(sys.executable, "-c", "import ctypes; ctypes.CDLL('./plug-in.so')"
                              ".main(2, (ctypes.c_char_p * 2)(b'', b'forms'))")
        self.assertAlmostEqual(sizes["aligned"], 36, delta=4)

    def test_a_program_out_of_reach_is_told_why(self):
        compile_to("static", SOURCE, "-static")
        compile_to("plain", SOURCE)
        Path("own.cc").write_text('extern "C" void *__libc_malloc(unsigned long);\n'
                                  'extern "C" void *malloc(unsigned long n) '
                                  '{ return __libc_malloc(n); }\n')
        compile_to("own", SOURCE, "own.cc")
        self.assertIn("static have no sites, because it is linked statically",
                      self.sites("./static")[1])
        self.assertIn("started without the sampling library", self.sites("env", "-i", "./plain")[1])
        self.assertIn("passed over the sampling library",
                      self.sites("./plain", preload="/gone/libpirate-allocations.so")[1])
        self.assertIn("it has one of its own built in", self.sites("./own")[1])


@unittest.skipIf(os.environ.get("PIRATE_ELFUTILS") == "false", "built without elfutils")
class Recording(Live):
    def dump(self):
        return self.pirate("dump", "pirate.pb").stdout

    def test_sites_behind_a_shell_get_their_lines_when_it_is_interrupted(self):
        subprocess.run(["gcc", "-g", "-O1", f"-I{ROOT}", ROOT / "tests/targets/mixed_heap.c"],
                       check=True)
        timed = [word for word in QUICK if word != "--load-timing=off"]
        recorder = self.start(PIRATE, *timed, "--allocations", "sh", "-c",
                              f"./a.out 64 {MIB} 1 600; true")
        self.wait_for_frames(2)
        if "no-occupancy" in self.dump():
            self.skipTest("loads cannot be timed one by one here")
        wait_for(lambda: all(text in self.dump() for text in ("new_hot_node", "by_data:\n      i")))
        recorder.terminate()
        recorder.wait()
        self.assertRegex(self.dump(), r'"new_hot_node"\n +file: ".*mixed_heap.c"\n +line: \d+')

    def test_with_no_probes_it_says_why_and_measures_the_rest(self):
        self.record("--allocations", "--runs=1", SUBJECT, "steps", 0.3)
        self.assertIn("allocations-unseen", self.warnings())
        self.assertGreater(self.total("progress_progress"), 0)


unittest.main()
