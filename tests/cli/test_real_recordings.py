"""Recordings of known programs, from KVM guests on AMD Zen 3 (family 25) and Zen 5 (family 26)."""
import unittest

from harness import MIB, ROOT, Case


def stored(name):
    return ROOT / f"tests/data/{name}.pb"


class RealRecordings(Case):
    def test_four_hot_megabytes_are_found_wherever_they_lie(self):
        for name in ("zen5-plain", "zen5-scattered", "zen3-file", "zen3-short-phase"):
            report = self.report(path=stored(name))
            self.assertEqual(report["probe"], "inside")
            self.assertAlmostEqual(report["working_set"]["bytes"] / MIB, 4, delta=0.6)
            self.pirate("check", stored(name), "--max-working-set=1M", "--allow-untrusted",
                        status=1)

    def test_a_short_phase_is_seen_and_gets_no_all_clear(self):
        report = self.report(path=stored("zen3-short-phase"))
        self.assertIn("hungry-phase", [doubt["code"] for doubt in report["doubts"]])
        self.assertFalse(report["cleared_by_misses"])

    def test_no_bound_is_given_where_the_hungry_phase_lost_its_samples(self):
        """The host parted the CPUs for the whole of a phase that needs 4 MiB."""
        report = self.report(path=stored("zen3-lost-phase"))
        self.assertEqual((report["verdict"], report["working_set"]["bound"]),
                         ("inconclusive", "unknown"))

    def test_what_a_starved_program_held_meets_no_budget(self):
        """On a crowded host, `xz -6` held 2 MiB of the 23 that it wants, and lost some unslowed."""
        path = stored("zen3-starved")
        report = self.report(path=path)
        self.assertEqual((report["verdict"], report["appetite"], report["working_set"]["bound"]),
                         ("sensitive", "starved", "at_least"))
        self.assertIn("needs at least 1 way", self.pirate("report", path).stdout)
        self.assertIn("short of cache",
                      self.pirate("check", path, "--max-working-set=4M", status=1).stdout)
        self.pirate("check", path, "--max-working-set=128M")

    def test_a_jvm_shows_its_slowdown_through_warming_up_and_collecting(self):
        """H2, whose cost for a request varies a hundredfold."""
        report = self.report(path=stored("zen3-jvm"))
        self.assertEqual((report["verdict"], report["work"]), ("sensitive", "socket"))
        self.assertTrue(report["knee_is_bound"])

    def test_a_server_that_other_tenants_left_little_cache_gets_a_range(self):
        """Redis held hardly more than its private cache of 512 KiB."""
        report = self.report(path=stored("zen3-crowded"))
        self.assertEqual(report["verdict"], "inconclusive")
        self.assertLess(report["points"][0]["target_bytes_high"], 0.6 * MIB)
        self.assertIn("It slows by 3% to 6%", self.pirate("report", stored("zen3-crowded")).stdout)

    def test_whole_runs_on_a_shared_core_give_a_verdict(self):
        """Its runs at the baseline took from 2.5 to 4.4 s, as another tenant came and went."""
        report = self.report(path=stored("zen3-shared-core"))
        self.assertEqual((report["verdict"], report["work"]), ("sensitive", "run"))
        self.assertIn("the core's speed", self.pirate("report", stored("zen3-shared-core")).stdout)

    def test_page_faults_show_a_compilers_slowdown(self):
        report = self.report(path=stored("zen3-compiler"))
        self.assertEqual(report["work"], "faults")
        self.assertIn("slow by 3% to 50%", report["opening"]["cost"])
        self.assertEqual(self.report("--work=faults", path=stored("zen3-compiler"))["verdict"],
                         "sensitive")

    def test_the_best_of_three_rough_paces_is_not_sure_by_luck(self):
        """Whole runs of this compiler gave 9% to 13%, and its changes 55%."""
        report = self.report(path=stored("zen3-lucky-changes"))
        self.assertEqual(report["verdict"], "inconclusive")

    def test_a_jvm_at_five_percent_on_a_crowded_host_gets_a_range(self):
        report = self.report(path=stored("zen3-crowded-h2"))
        self.assertEqual((report["verdict"], report["appetite"]), ("inconclusive", "starved"))
        self.assertIn("slow by 4% to 6%", report["opening"]["cost"])

    def test_a_host_that_keeps_the_cpus_apart_leaves_a_range_or_a_command(self):
        """For half of H2's 40 s, and for all of one run of g++."""
        half = self.report(path=stored("zen5-h2-often-apart"))["opening"]
        self.assertIn("It slows by 1% to 20%", half["cost"])
        self.assertIn("measure for about 5 min longer", half["next"])
        text = self.pirate("report", stored("zen5-compiler-apart")).stdout
        self.assertIn("never shared a physical cache", text)
        self.assertIn("--runs=auto", text)

    def test_a_miss_may_cost_more_than_idle_memory_takes(self):
        """A silent chase. With as many misses, its whole runs were 3% to 8% slower."""
        report = self.report(path=stored("zen5-dear-misses"))
        self.assertEqual((report["verdict"], report["cleared_by_misses"]), ("inconclusive", False))

    def test_changes_bound_a_slowdown_and_one_low_point_of_eleven_is_chance(self):
        """One run of `zstd -19`, whose bytes move in bulk."""
        report = self.report(path=stored("zen3-changes"))
        self.assertNotIn("faster", [doubt["code"] for doubt in report["doubts"]])
        text = self.pirate("report", stored("zen3-changes")).stdout
        self.assertIn("slow by 0% to 48%", text)
        self.assertIn("pace of changes to memory", text)

    def test_slow_references_make_no_hungry_phase(self):
        """In one sample they were so slow that 17 MiB of misses lay under the limit."""
        need = self.report(path=stored("zen3-compiler"))["working_set"]
        self.assertAlmostEqual(need["bytes"] / MIB, 2.1, delta=0.4)

    def test_stray_references_take_no_megabytes_off_a_large_heap(self):
        """Its 4 MiB lie in 2 GiB, and three references from memory were as fast as hits."""
        need = self.report(path=stored("zen3-haystack"))["working_set"]
        self.assertEqual(need["bound"], "measured")
        self.assertAlmostEqual(need["bytes"] / MIB, 4, delta=0.6)

    def test_random_reads_have_their_known_miss_curve(self):
        """They are over 6 MiB, and 16,384 make a unit of work."""
        report = self.report(path=stored("zen3-random"))
        reads_per_s = 16384 * 1e9 / report["baseline_cost_per_work"]
        for at in report["miss_curve"]:
            if at["cache_bytes"] >= 2 * MIB:
                self.assertAlmostEqual(at["misses_per_s"] / reads_per_s,
                                       max(1 - at["cache_bytes"] / (6 * MIB), 0), delta=0.15)

    def test_misses_of_a_stream_that_the_cache_drops_have_no_upper_bound(self):
        """It scans 96 MiB. Most of the 65,536 lines in a unit of work miss, and half are seen."""
        report = self.report(path=stored("zen3-stream"))
        self.assertIn("misses-unbounded", [warning["code"] for warning in report["warnings"]])
        self.assertLess(report["points"][0]["misses_per_work"], 40000)
        self.assertIsNone(report["points"][0]["misses_per_work_high"])
        for at in report["miss_curve"]:
            self.assertEqual(at["misses_per_s_high"] is None, at["cache_bytes"] <= 96 * MIB)
        self.pirate("check", stored("zen3-stream"), "--max-misses=40000", "--allow-untrusted",
                    status=1)

    def test_the_hot_site_comes_before_its_prefetched_neighbours(self):
        data = self.report("--data", path=stored("zen3-sites"))["data"]
        first = next(row for row in data if row["kind"] == "allocation")
        self.assertIn("new_hot_node", first["name"])
        self.assertAlmostEqual(first["cached_bytes"] / MIB, 2, delta=0.5)

    def test_release_b6c121f_keeps_its_figures(self):
        """The expected ones are what that release reported."""
        report = self.report("--data", path=stored("release-b6c121f"))
        self.assertEqual((report["verdict"], report["working_set"]["bound"]),
                         ("sensitive", "measured"))
        self.assertAlmostEqual(report["working_set"]["bytes"] / 4220497, 1, delta=0.01)
        self.assertEqual([(point["samples"], round(point["slowdown"], 3))
                          for point in report["points"]], [(16, 1), (16, 1.103), (17, 2.658)])
        table = next(row for row in report["data"] if row["name"] == "table")
        self.assertAlmostEqual(table["cached_bytes"] / 4181168, 1, delta=0.01)


unittest.main()
