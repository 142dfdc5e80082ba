"""Machines that are not what they say, and containers."""
import os
import unittest
from pathlib import Path

from harness import MIB, QUICK, Case, Live


def machine(description):
    return {"HWLOC_SYNTHETIC": description}


class Described(Case):
    def test_a_sub_numa_cluster_has_its_share_of_the_cache(self):
        env = machine("pack:1 l3:1(size=32MiB) group:2 [numa] l2:4(size=1MiB) core:1 pu:1")
        plan = self.json("--dry-run", "--json", "-c", 5, "-j", 3, env=env)
        self.assertEqual((plan["pirate_cpus"], plan["cache"]["size_bytes"]), ([4, 6, 7], 16 * MIB))

    def test_a_hidden_last_level_needs_its_size(self):
        env = machine("pack:1 l2:80(size=1MiB) l1d:1(size=64KiB) core:1 pu:1")
        self.refused("--cache-size=32M", "--dry-run", status=125, env=env)
        plan = self.json("--dry-run", "--json", "--cache-size=32M", "--cache-ways=16", env=env)
        self.assertEqual((len(plan["pirate_cpus"]), plan["cache"]["size_bytes"]), (2, 32 * MIB))

    def test_a_client_goes_under_another_cache(self):
        env = machine("pack:1 l3:2(size=32MiB) l2:2(size=1MiB) core:1 pu:1")
        plan = self.json("--dry-run", "--json", "-c", 1, "--client=true", env=env)
        self.assertEqual(plan["client_cpus"], [2, 3])

    def test_a_size_in_doubt_gives_no_all_clear(self):
        report = self.report(path=self.simulate("a.pb", size_in_doubt=1))
        self.assertEqual((report["verdict"], report["doubts"][0]["code"]),
                         ("inconclusive", "size-in-doubt"))
        self.assertIn("8 MiB of the 32 MiB", self.report(path=self.simulate("b.pb"))["summary"])


class Containers(Live):
    def enter(self, controller, settings):
        """The words that run a command in a cgroup of the test's own, by version 1 or 2."""
        for root, limits in zip((f"/sys/fs/cgroup/{controller}", "/sys/fs/cgroup"), settings):
            group = Path(root, f"pirate-test-{os.getpid()}")
            try:
                if Path(root, "cgroup.procs").exists():
                    group.mkdir()
                    self.addCleanup(group.rmdir)
                    (group / limits[0]).write_text(limits[1])
                    return ["sh", "-c", f'echo $$ >{group}/cgroup.procs && exec "$@"', "-"]
            except OSError:
                continue
        self.skipTest(f"no cgroup with the {controller} controller can be made here")

    def test_a_small_quota_is_said_before_the_run(self):
        before = self.enter("cpu", [("cpu.cfs_quota_us", "150000"), ("cpu.max", "150000 100000")])
        said = self.record("sh", "-c", "echo running >&2", before=before).stderr
        self.assertLess(said.index("CPU quota cannot run"), said.index("running"))

    def test_a_limit_on_huge_pages_is_no_crash(self):
        if Path("/proc/sys/vm/nr_hugepages").read_text().strip() == "0":
            self.skipTest("no huge pages are reserved here")
        before = self.enter("hugetlb", [("hugetlb.2MB.limit_in_bytes", "0"),
                                        ("hugetlb.2MB.max", "0")])
        self.pirate(*QUICK, "true", before=before)


unittest.main()
