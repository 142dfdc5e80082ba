"""Recordings, topologies and a reader that this project did not write."""
import csv
import os
import subprocess
import sys
import unittest
from pathlib import Path

from harness import SUBJECT, Case, Live

OUTSIDE = Path(os.environ.get("PIRATE_OUTSIDE_FILES", "/absent"))
needs_files = unittest.skipUnless(OUTSIDE.is_dir(), "PIRATE_OUTSIDE_FILES is not set")


def cpus(text):
    ranges = [part.split("-") for part in text.split(",")]
    return [cpu for ends in ranges for cpu in range(int(ends[0]), int(ends[-1]) + 1)]


@needs_files
class Outside(Case):
    def original(self, name):
        return self.report(path=OUTSIDE / "recordings" / f"{name}.pb")

    def test_sums_and_every_command(self):
        recordings = sorted(OUTSIDE.glob("recordings/*.pb"))
        self.assertTrue(recordings)
        for path in recordings:
            self.assertEqual(self.pirate("export", "--format=legacy", "--no-header", path).stdout,
                             path.with_suffix(".sums").read_text())
            for words in (["plot"], ["plot", "-o", "a.html"], ["dump"], ["export", "-o", "a.db"]):
                self.pirate(*words, path)

    def test_the_published_table(self):
        report = self.original("published-table")
        points = {point["available_bytes"]: point for point in report["points"]}
        self.assertEqual([round(points[size]["cpi"], 3) for size in (524288, 1048576)],
                         [7.158, 1.492])
        self.assertEqual([size for size in points if not points[size]["trusted"]], [524288])
        self.assertEqual({point["slowdown"] for point in points.values()}, {None})
        self.assertEqual(report["verdict"], "inconclusive")

    def test_the_original_tools_files(self):
        self.assertEqual(len(self.original("original-sweep")["points"]), 16)
        fixed = self.original("original-fixed-size")["points"]
        self.assertEqual([point["slowdown"] for point in fixed], [None])
        self.assertIn("no cost was counted", self.original("original-default-events")["summary"])
        killed = self.original("original-killed")
        self.assertEqual((killed["complete"], killed["samples"]["used"]), (False, 230))

    def test_placement_on_real_machines(self):
        with open(OUTSIDE / "topologies/expected.tsv") as file:
            rows = list(csv.DictReader(file, delimiter="\t"))
        self.assertTrue(rows)
        for row in rows:
            with self.subTest(row=row):
                env = {"HWLOC_XMLFILE": str(OUTSIDE / "topologies" / row["file"])}
                words = ["--dry-run", "--json", "-c", row["target_cpu"]]
                if row["pirate_cpus_allowed"] == "-":
                    self.pirate(*words, status=125, env=env)
                    continue
                allowed = cpus(row["pirate_cpus_allowed"])
                plan = self.json(*words, "-j", len(allowed), env=env)
                self.assertEqual(plan["pirate_cpus"], allowed)
                self.assertEqual((plan["cache"]["size_bytes"], plan["cache"]["ways"] or 0),
                                 (int(row["cache_bytes"]), int(row["ways"])))
                self.refused("room for", *words, "-j", len(allowed) + 1, status=125, env=env)
                plan = self.json("--dry-run", "--json", "-c", "all", "-C", allowed[0], env=env)
                self.assertNotIn(allowed[0], plan["target_cpus"])
                listed = ",".join(map(str, plan["target_cpus"]))
                self.assertEqual(self.json("--dry-run", "--json", "-c", listed, "-C", allowed[0],
                                           env=env), plan)

    def test_machines_that_are_not_what_they_say(self):
        def machine(name):
            return {"HWLOC_XMLFILE": str(OUTSIDE / "topologies" / f"Intel-{name}.xml")}

        plan = self.json("--dry-run", "--json", "-c", 1, "-w", 4,
                         env=machine("CascadeLake-2xXeon6230-SNC2"))
        self.assertEqual((plan["pirate_cpus"], plan["cache"]["size_bytes"]), ([5], 14417920))
        self.refused("made up", "--dry-run", status=0, env=machine("CPUID.1F-Qemu-2p3d3c2t"))
        self.refused("different kinds", "--dry-run", "-c", "2,13", status=0,
                     env=machine("RaptorLake-Corei7-1370P"))

    def test_a_hybrid_machine_gets_a_fast_core(self):
        env = {"HWLOC_XMLFILE": str(OUTSIDE / "topologies/Intel-RaptorLake-Corei7-1370P.xml")}
        self.assertEqual(self.json("--dry-run", "--json", env=env)["target_cpus"], [2])


@needs_files
class OldReader(Live):
    def test_it_accepts_what_is_recorded(self):
        for words in (["--runs=1"], ["--counters=clock", "--no-reference", "--runs=1"],
                      ["--work=run", "--runs=3"], ["--sample-period=0", "--runs=1"]):
            self.record(*words, SUBJECT, "regions", 0.2)
            sums = subprocess.check_output(
                [sys.executable, OUTSIDE / "tools/read_v1.py", "pirate.pb"], text=True)
            self.assertEqual(self.pirate("export", "pirate.pb", "--format=legacy",
                                         "--no-header").stdout, sums)


unittest.main()
