import unittest
from pathlib import Path

from harness import HOSTILE, MIB, ROOT, Case, frames_of


class Report(Case):
    def test_json_keeps_its_contract(self):
        self.simulate("pirate.pb", slowdown=2, most_held_bytes=6 * MIB)
        report = self.report()
        expected = {"schema": 1, "command": "./simulated", "complete": True, "work": "progress",
                    "runs": 1, "verdict": "sensitive",
                    "cache": {"size_bytes": 32 * MIB, "ways": 16, "line_bytes": 64}}
        self.assertEqual({key: report[key] for key in expected}, expected)
        self.assertEqual((report["samples"]["total"], report["samples"]["used"]), (250, 250))
        expected = {"ways": 4, "requested_bytes": 8 * MIB, "held_bytes": 6 * MIB, "samples": 50,
                    "available_bytes": 26 * MIB, "trusted": False, "cpi": None}
        self.assertEqual({key: report["points"][4][key] for key in expected}, expected)
        self.assertAlmostEqual(report["points"][4]["slowdown_high"], 1.75, 3)

    def test_a_file_always_gives_the_same_report_even_from_a_pipe(self):
        data = Path(self.simulate("pirate.pb", slowdown=2, noise=0.2)).read_bytes()
        self.assertEqual(self.pirate("report", "-", input=data).stdout,
                         self.pirate("report", "pirate.pb").stdout)

    def test_users_text_cannot_steer_the_terminal(self):
        self.simulate("pirate.pb", command=HOSTILE, label=HOSTILE, mark=HOSTILE)
        for command in (["report"], ["report", "--json"], ["dump"], ["plot"], ["export"],
                        ["export", "--table=marks"], ["export", "--format=legacy"],
                        ["report", "pirate.pb"], ["compare", "pirate.pb"]):
            shown = self.pirate(*command, "pirate.pb").stdout
            self.assertNotIn("\x1b", shown)
            self.assertIn("cmd", shown)

    def test_every_command_refuses_a_bad_file_and_takes_a_cut_one(self):
        data = Path(self.simulate("whole.pb")).read_bytes()
        Path("cut.pb").write_bytes(data[:-40])
        Path("empty.pb").touch()
        Path("huge.pb").write_bytes(data + b"\0\0\0\x7f")
        for command in (["report"], ["plot"], ["export"], ["dump"], ["check", "--max-rss=1G"]):
            self.refused("empty.pb: at byte 0", *command, "empty.pb")
            self.refused(f"huge.pb: at byte {len(data)}", *command, "huge.pb")
            self.refused("No such file", *command, "absent.pb")
            done = self.pirate(*command, "cut.pb")
            self.assertIn("cut short", done.stdout + done.stderr)
        self.assertFalse(self.report(path="cut.pb")["complete"])

    def test_a_recording_of_each_revision_opens_whole(self):
        report = self.report(path=ROOT / "tests/data/revision-1.pb")
        self.assertEqual((report["complete"], report["work"], report["labels"]),
                         (True, "progress", {"name": "fixture"}))
        self.assertEqual([point["samples"] for point in report["points"]], [12, 11, 12])

    def test_a_field_number_that_cannot_exist_is_refused(self):
        self.refused("header is damaged", "report", ROOT / "tests/data/damaged-header.pb")

    def test_dump_shows_every_frame(self):
        shown = self.pirate("dump", self.simulate("a.pb", sweeps=2)).stdout
        self.assertEqual(shown.count("\nframe "), len(frames_of("a.pb")) - 1)
        self.assertIn("cache_size: 33554432", shown)

    def test_a_region_in_which_threads_queue_gets_no_verdict(self):
        self.simulate("pirate.pb", slowdown=2, regions=1, queued_threads=3)
        self.assertEqual(self.report("--region=arithmetic")["verdict"], "inconclusive")
        self.assertEqual(self.report()["verdict"], "sensitive")
        self.assertIn("waits-in-regions", self.warnings())

    def test_regions_by_name_or_each(self):
        self.simulate("pirate.pb", slowdown=2, regions=1)
        self.assertEqual(self.report("--region", "arithmetic")["verdict"], "insensitive")
        each = self.report("--region")["regions"]
        self.assertEqual([(r["region"], r["verdict"]) for r in each],
                         [("hungry", "sensitive"), ("arithmetic", "insensitive")])
        self.refused("hungry arithmetic", "report", "pirate.pb", "--region=typo")

    def test_work_can_be_chosen_again(self):
        self.simulate("pirate.pb", slowdown=2, hardware=1)
        self.assertEqual(self.report()["work"], "instructions")
        self.assertEqual(self.report("--work=progress:step")["work"], "progress")
        self.assertEqual(self.report("--work=io")["verdict"], "inconclusive")
        self.assertIn("work-disagrees", [warning["code"] for warning in
                                         self.report("--work=event:llc_misses")["warnings"]])
        self.refused("has step", "report", "pirate.pb", "--work=progress:typo")
        self.refused("record it with --functions", "report", "pirate.pb", "--functions")

    def test_a_suite_is_ranked_by_time_lost(self):
        files = [self.simulate("a.pb", slowdown=1.1), self.simulate("b.pb", slowdown=4),
                 self.simulate("c.pb", slowdown=1.15, sweeps=60, rss_bytes=900 * MIB),
                 self.simulate("d.pb", apart=1)]
        suite = self.json("report", "--json", *files)["recordings"]
        self.assertEqual([entry["file"] for entry in suite], ["b.pb", "c.pb", "a.pb", "d.pb"])
        self.assertEqual([[key for key, value in entry["outlier"].items() if value]
                          for entry in suite], [["slowdown"], ["memory"], [], []])


unittest.main()
