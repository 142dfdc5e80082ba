import os
import unittest

from harness import MIB, Case

# Two L3s of four cores each; CPUs 2n and 2n+1 are one core.
SERVER = {"HWLOC_SYNTHETIC": "pack:1 l3:2(size=67108864) l2:4(size=1048576) core:1 pu:2"}
SMALL_VM = {"HWLOC_SYNTHETIC": "pack:1 l3:1(size=33554432) l2:1(size=1048576) core:1 pu:2"}


class Placement(Case):
    def plan(self, *words, env=SERVER):
        return self.json("--dry-run", "--json", "--cache-ways=16", *words, env=env)

    def test_left_to_choose_it_avoids_cpu_0_and_takes_the_pirates_needed(self):
        plan = self.plan("-w", "2")
        self.assertEqual((plan["target_cpus"], plan["pirate_cpus"]), ([2], [4]))
        self.assertEqual(plan["sizes_bytes"], [0, 4 * MIB, 8 * MIB])
        self.assertEqual(self.plan("-w", "8")["pirate_cpus"], [4, 6])
        self.assertEqual(self.plan("-w", "15", "-c", "8-9")["pirate_cpus"], [10, 12, 14])
        self.assertEqual(self.plan("-C", "10", "-C", "12")["target_cpus"], [8])

    def test_all_gives_the_target_what_the_pirates_leave_of_one_cache(self):
        for words, target, pirates in ((["-w", 2], [0, 1, 2, 3, 6, 7], [4]),
                                       (["-w", 8], [0, 1, 2, 3], [4, 6]),
                                       (["-C", 10], [8, 9, 12, 13, 14, 15], [10])):
            plan = self.plan("-c", "all", *words)
            self.assertEqual((plan["target_cpus"], plan["pirate_cpus"]), (target, pirates))

    def test_bad_plans_name_their_cause(self):
        for said, *words in (("CPU 99 (-c) is not available", "-c", "99"),
                             ("This works here: pirate -w 1 --cache-ways=16 -c 2 -- ./a 'b c'",
                              "-c", "99", "-w", "1"),
                             ("is the target's", "-c", "2", "-C", "2"),
                             ("--allow-sibling", "-c", "2", "-C", "3"),
                             ("not under the target's", "-c", "2", "-C", "8"),
                             ("do not share a last-level", "-c", "2,8"),
                             ("room for 6 pirates", "-j", "7"),
                             ("use -w 15 at most", "-w", "16"),
                             ("leaves nothing", "--sizes=64M"),
                             ("its unit", "--sizes=1,5M"),
                             ("give one of them", "-w", "1", "-s", "1M"),
                             ("unknown event `nonsense`", "-e", "cycles,nonsense")):
            self.refused(said, "--dry-run", *words, "--cache-ways=16", "./a", "b c", status=125,
                         env=SERVER)

    def test_a_sibling_needs_leave(self):
        self.refused("--allow-sibling", "--dry-run", status=125, env=SMALL_VM)
        self.assertTrue(self.plan("--allow-sibling", env=SMALL_VM)["sibling"])

    def test_missing_geometry_can_be_supplied(self):
        bare = {"HWLOC_SYNTHETIC": "core:2 pu:1"}
        self.refused("--cache-size", "--dry-run", status=125, env=bare)
        self.refused("--cache-ways", "--dry-run", "--cache-size=8M", "-w", 1, status=125, env=bare)
        self.assertEqual(self.plan("--cache-size=8M", env=bare)["cache"]["size_bytes"], 8 * MIB)

    def test_only_a_dry_run_takes_a_saved_topology(self):
        self.refused("only --dry-run", "true", status=125, env=SERVER)
        self.refused("cannot load", "--dry-run", status=125, env={"HWLOC_XMLFILE": "absent.xml"})

    def test_taskset_is_obeyed(self):
        one = str(min(os.sched_getaffinity(0)))
        self.refused("only one CPU", "true", status=125, before=["taskset", "-c", one])
        found = self.json("doctor", "--json", before=["taskset", "-c", one])
        self.assertFalse(found["can_measure"])


unittest.main()
