import unittest
from pathlib import Path

from harness import HOSTILE, MIB, ROOT, Case, frames_of


class Report(Case):
    def test_json_keeps_its_contract(self):
        self.simulate("pirate.pb", slowdown=2, most_held_bytes=6 * MIB, no_clock_test=1)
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
        self.simulate("pirate.pb", command=HOSTILE, label=HOSTILE, mark=HOSTILE, working_set=MIB)
        for command in (["report"], ["report", "--json"], ["dump"], ["plot"], ["export"],
                        ["export", "--table=marks"], ["export", "--format=legacy"],
                        ["report", "--data"], ["report", "pirate.pb"], ["compare", "pirate.pb"]):
            shown = self.pirate(*command, "pirate.pb").stdout
            self.assertNotIn("\x1b", shown)
            self.assertIn("cmd", shown)

    def test_every_command_refuses_a_bad_file_and_takes_a_cut_one(self):
        data = Path(self.simulate("whole.pb")).read_bytes()
        Path("cut.pb").write_bytes(data[:-40])
        Path("empty.pb").touch()
        Path("huge.pb").write_bytes(data + b"\0\0\0\x7f")
        for command in (["report"], ["plot"], ["export"], ["dump"],
                        ["check", "--max-rss=1G", "--allow-untrusted"]):
            self.refused("empty.pb: at byte 0", *command, "empty.pb")
            self.refused(f"huge.pb: at byte {len(data)}", *command, "huge.pb")
            self.refused("No such file", *command, "absent.pb")
            done = self.pirate(*command, "cut.pb")
            self.assertIn("cut short", done.stdout + done.stderr)
        self.assertFalse(self.report(path="cut.pb")["complete"])
        for budget in ("--max-rss=1G", "--max-slowdown=9"):
            (check,) = self.json("check", "cut.pb", budget, "--json", status=1)["checks"]
            self.assertEqual([doubt["code"] for doubt in check["doubts"]], ["cut-short"])
        (found,) = self.json("compare", "whole.pb", "cut.pb", "--json", status=2)["comparisons"]
        self.assertEqual(found["candidate"]["doubts"][0]["code"], "cut-short")

    def test_a_recording_of_each_revision_opens_whole(self):
        report = self.report(path=ROOT / "tests/data/revision-1.pb")
        self.assertEqual((report["complete"], report["work"], report["labels"]),
                         (True, "progress", {"name": "fixture"}))
        self.assertEqual([point["samples"] for point in report["points"]], [12, 11, 12])
        report = self.report(path=ROOT / "tests/data/revision-1-occupancy.pb")
        self.assertEqual((report["working_set"]["bytes"], report["clock_test"]["result"]),
                         (2 * MIB, "passed"))
        report = self.report(path=ROOT / "tests/data/revision-2.pb")
        quiet, beside = report["quiet_baseline"], report["neighbours"][0]
        self.assertAlmostEqual(beside["cost_per_work"] / quiet["cost_per_work"],
                               beside["slowdown"], 3)
        self.assertEqual([point["percent_of_top"] for point in report["bandwidth"]["points"]],
                         [25, 50, 75, 100])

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

    def test_regions_speak_for_their_share_of_the_time(self):
        self.simulate("pirate.pb", regions=1, outside_regions=0.895)
        self.assertEqual(self.report()["verdict"], "inconclusive")
        self.assertIn("10% of its time", self.pirate("check", "pirate.pb", "--max-slowdown=9",
                                                     status=1).stdout)
        self.assertIn("the region hungry alone, 5%", self.report("--region=hungry")["summary"])
        self.pirate("check", "pirate.pb", "--max-slowdown=1.1", "--region=hungry")

    def test_the_working_set_reaches_every_output(self):
        self.simulate("pirate.pb", slowdown=2, working_set=4 * MIB, cold_bytes=60 * MIB)
        report = self.report()
        self.assertEqual({key: report["working_set"][key] for key in ("bytes", "ways", "bound")},
                         {"bytes": 4 * MIB, "ways": 2, "bound": "measured"})
        top = report["points"][-1]
        self.assertTrue(top["target_bytes_low"] < 2 * MIB < top["target_bytes_high"])
        self.assertEqual([(part["name"], part["resident_bytes"], part["cached_bytes"])
                          for part in report["data"]],
                         [("[heap]", 64 * MIB, 4 * MIB), ("table", 4 * MIB, 4 * MIB)])
        shown = self.pirate("report", "--data", "pirate.pb").stdout
        self.assertRegex(shown, r"(?s)It needs about 4 MiB.*target held.*└ table")
        self.assertNotIn("left", shown)
        self.assertEqual(self.rows("curve")[0]["target_bytes"], str(4 * MIB))
        self.assertEqual(self.rows("recordings")[0]["working_set_bound"], "measured")
        self.assertTrue(all(row["target_bytes_high"] for row in self.rows("samples")))
        self.assertIn("needs about 4 MiB", self.pirate("plot", "pirate.pb", "--axis=target").stdout)
        self.pirate("plot", "pirate.pb", "-o", "a.html")
        page = Path("a.html").read_text()
        self.assertLess(page.index("cache that the target held"), page.index("cache taken (MiB)"))
        self.pirate("check", "pirate.pb", "--max-working-set=4.1M")
        self.pirate("check", "pirate.pb", "--max-working-set=4.1M", "--strict", status=1)

    def test_without_occupancy_the_working_set_is_null(self):
        self.simulate("pirate.pb", slowdown=2)
        self.assertEqual(self.report()["working_set"],
                         {"bytes": None, "low_bytes": None, "high_bytes": None, "ways": None,
                          "bound": "unknown", "of_a_phase": False})
        self.refused("--no-occupancy", "plot", "pirate.pb", "--axis=target")

    def test_the_clock_test_is_no_sample_of_the_cache(self):
        self.simulate("pirate.pb", slowdown=2)
        self.simulate("without.pb", slowdown=2, no_clock_test=1)
        self.assertEqual(*(self.pirate("export", path, "--format=legacy").stdout
                           for path in ("pirate.pb", "without.pb")))
        self.assertEqual(len(self.rows("samples")), 250)
        self.assertEqual(self.report()["clock_test"]["result"], "passed")

    def test_work_can_be_chosen_again(self):
        self.simulate("pirate.pb", slowdown=2, hardware=1)
        self.assertEqual(self.report()["work"], "instructions")
        self.assertEqual(self.report("--work=progress:step")["work"], "progress")
        self.assertEqual(self.report("--work=io")["verdict"], "inconclusive")
        self.assertIn("work-disagrees", [warning["code"] for warning in
                                         self.report("--work=event:llc_misses")["warnings"]])
        self.refused("has step", "report", "pirate.pb", "--work=progress:typo")
        self.refused("record it with --functions", "report", "pirate.pb", "--functions")

    def test_a_suite_is_ranked_at_one_size_however_long_each_was_recorded(self):
        files = [self.simulate("long.pb", slowdown=1.2, sweeps=200, sizes=6),
                 self.simulate("short.pb", slowdown=2, sweeps=10, sizes=4)]
        suite = self.json("report", "--json", *files)["recordings"]
        self.assertEqual([entry["file"] for entry in suite], ["short.pb", "long.pb"])
        self.assertGreater(suite[1]["lost_ns"], suite[0]["lost_ns"])
        for entry in suite:
            at = [p for p in entry["points"] if p["requested_bytes"] == suite[0]["ranked_at_bytes"]]
            self.assertEqual([point["slowdown"] for point in at], [entry["ranked_slowdown"]])

    def test_a_suite_marks_its_outliers(self):
        files = [self.simulate("a.pb", slowdown=1.1), self.simulate("b.pb", slowdown=4),
                 self.simulate("c.pb", slowdown=1.15, sweeps=60, rss_bytes=900 * MIB),
                 self.simulate("d.pb", apart=1)]
        suite = self.json("report", "--json", *files)["recordings"]
        self.assertEqual([entry["file"] for entry in suite], ["b.pb", "c.pb", "a.pb", "d.pb"])
        self.assertEqual([[key for key, value in entry["outlier"].items() if value]
                          for entry in suite], [["slowdown"], ["memory"], [], []])


class MissCurve(Case):
    def setUp(self):
        super().setUp()
        self.simulate("pirate.pb", working_set=6 << 20, slowdown=2, followed=1)

    def test_every_form_has_the_same_curve(self):
        found = self.report("--what-if=2M,1G")
        curve = {at["cache_bytes"]: at["misses_per_s"] for at in found["miss_curve"]}
        self.assertGreaterEqual(max(curve), 4 * found["cache"]["size_bytes"])
        self.assertEqual([(at["misses_per_s"], at["slowdown"]) for at in found["what_if"]],
                         [(curve[2 << 20], None), (0, None)])
        for row in self.rows("miss_curve")[:len(curve)]:
            self.assertAlmostEqual(float(row["misses_per_s"]), curve[int(row["cache_bytes"])],
                                   delta=1000)
        self.assertEqual(len(found["miss_curve_by_data"]), 1)
        self.assertRegex(self.pirate("report", "pirate.pb").stdout, r"fall by 9\d% at [56]")
        self.assertIn("knee at", self.pirate("plot", "pirate.pb", "--axis=size").stdout)
        self.pirate("plot", "pirate.pb", "-o", "page.html")
        self.assertIn("a cache to itself", Path("page.html").read_text())

    def test_what_cannot_be_told_is_said(self):
        for sizes in ("", "4", "4M,,8M", "lots"):
            self.refused("--what-if", "report", "pirate.pb", f"--what-if={sizes}")
        self.refused("misses only", "plot", "pirate.pb", "--axis=size", "--metric=p99")
        self.simulate("pirate.pb")
        self.assertIsNone(self.report("--what-if=4M")["what_if"][0]["misses_per_s"])
        self.assertIn("needs a miss curve",
                      self.pirate("report", "pirate.pb", "--what-if=4M").stdout)
        self.refused("no miss curve", "plot", "pirate.pb", "--axis=size")


unittest.main()
