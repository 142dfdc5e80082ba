import csv
import json
import os
import resource
import sqlite3
import subprocess
import unittest
from contextlib import closing
from pathlib import Path

from harness import HOSTILE, PIRATE, ROOT, Case, wait_for


def query(sql, path="data.db"):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(sql).fetchall()


class Export(Case):
    def test_csv_has_one_header_and_a_manifest(self):
        self.simulate("a.pb", slowdown=2, label="first")
        self.simulate("b.pb", seed=1, hardware=1)
        self.pirate("export", "a.pb", "b.pb", "-o", "out.csv")
        with open("out.csv", newline="") as file:
            rows = list(csv.DictReader(file, strict=True))
        self.assertEqual(Path("out.csv").read_bytes().count(b"\r\n"), 11)
        self.assertAlmostEqual(float(rows[4]["slowdown"]), 2, 3)
        self.assertEqual((rows[0]["cpi"], rows[5]["cpi"]), ("", "3"))
        self.assertEqual([rows[i]["target_LLC_MISSES_per_work"] for i in (0, 5)], ["", "0.001"])
        manifest = json.loads(Path("out.csv.json").read_text())
        self.assertEqual(manifest["schema"], 1)
        self.assertEqual(manifest["recordings"][0]["labels"], {"name": "first"})
        self.assertEqual(manifest["recordings"][1]["recording"], rows[5]["recording"])
        self.assertEqual(sorted(os.listdir()), ["a.pb", "b.pb", "out.csv", "out.csv.json"])

    def test_every_format_has_the_same_rows(self):
        self.simulate("pirate.pb", sweeps=3, mark="here", apart=0.3)
        self.pirate("export", "pirate.pb", "-o", "data.db")
        for table, count in (("curve", 5), ("samples", 15), ("marks", 1), ("recordings", 1)):
            text = self.pirate("export", "pirate.pb", "--format=jsonl", f"--table={table}").stdout
            lines = [json.loads(line) for line in text.splitlines()]
            rows, stored = self.rows(table), query(f"SELECT * FROM {table}")
            self.assertEqual((len(lines), len(rows), len(stored)), (count,) * 3)
            self.assertEqual(list(lines[0]), list(rows[0]))
            self.assertEqual([value is None for value in stored[0]],
                             [value is None for value in lines[0].values()][:len(stored[0])])

    def test_text_stays_text(self):
        self.simulate("pirate.pb", command=HOSTILE, label=HOSTILE, mark=HOSTILE)
        valid = HOSTILE.replace("\udcff", "\ufffd")
        self.assertEqual(self.rows("marks")[0]["text"], "'" + valid.replace("\x1b", "\\x1b"))
        self.pirate("export", "pirate.pb", "-o", "data.db")
        self.assertEqual(query("SELECT DISTINCT command FROM curve"), [(valid,)])
        self.assertEqual(self.report()["labels"], {"name": valid})

    def test_a_database_grows_without_duplicates(self):
        data = Path(self.simulate("a.pb", slowdown=2)).read_bytes()
        Path("cut.pb").write_bytes(data[:len(data) // 2])
        self.simulate("b.pb", seed=1, slowdown=2)
        for files in (["cut.pb"], ["a.pb", "b.pb"], ["a.pb"], ["cut.pb"]):
            self.pirate("export", *files, "-o", "data.db")
        tables = ("recordings", "curve", "samples", "sample_counters")
        self.assertEqual([query(f"SELECT count(*) FROM {table}")[0][0] for table in tables],
                         [2, 10, 500, 2500])
        self.assertEqual(query("PRAGMA user_version"), [(1,)])

    def test_a_database_of_each_schema_takes_more_and_keeps_its_rows(self):
        for name, tables in (("schema-1", 6), ("schema-1-pressures", 10), ("schema-1-misses", 11)):
            self.add_to_stored_database(f"{name}.sql", tables)
            Path("data.db").unlink()

    def add_to_stored_database(self, name, tables):
        with closing(sqlite3.connect("data.db")) as database:
            database.executescript((ROOT / "tests/data" / name).read_text())
        columns = {table: ", ".join(row[1] for row in query(f"PRAGMA table_info({table})"))
                   for (table,) in query("SELECT name FROM sqlite_master WHERE type = 'table'")}

        def stored():
            return {table: set(query(f"SELECT {names} FROM {table}"))
                    for table, names in columns.items()}

        before = stored()
        self.simulate("new.pb", seed=1, mark="new", bandit=1.1, working_set=2e6, followed=1)
        self.pirate("export", "new.pb", "-o", "data.db")
        self.assertEqual(len(before), tables)
        for table, rows in stored().items():
            self.assertTrue(set() < before[table] < rows, table)

    def test_other_files_are_not_harmed(self):
        data = Path(self.simulate("a.pb")).read_bytes()
        query("CREATE TABLE mine (x)")
        self.refused("other program's database", "export", "a.pb", "-o", "data.db")
        self.refused("is a recording", "export", "a.pb", "--format=csv", "-o", "a.pb")
        self.refused("is a database", "export", "a.pb", "--format=csv", "-o", "data.db")
        self.refused("cannot tell the format", "export", "a.pb", "-o", "a.xlsx")
        Path("log").write_text("earlier\n")
        for name in ("/dev/stderr", "/dev/fd/2", "/proc/self/fd/2"):
            self.pirate("export", "a.pb", "-o", name, before=["sh", "-c", '"$@" 2>>log', "-"])
        self.assertEqual(Path("log").read_text(), "earlier\n" + 3 * self.pirate(
            "export", "a.pb").stdout.replace("\r", ""))
        self.refused("not a database", "export", "a.pb", "--format=sqlite", "-o", "a.pb")
        self.assertEqual(Path("a.pb").read_bytes(), data)

    def test_a_failed_write_leaves_the_earlier_file(self):
        self.simulate("a.pb")
        Path("out.csv").write_text("earlier")
        self.refused("cannot write", "export", "a.pb", "--table=samples", "-o", "out.csv",
                     preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999)))
        self.assertEqual(Path("out.csv").read_text(), "earlier")
        self.assertEqual(sorted(os.listdir()), ["a.pb", "out.csv"])

    def test_an_interrupt_leaves_no_part_of_a_file(self):
        self.simulate("a.pb", sweeps=20000)
        for name in ("out.jsonl", "out.db"):
            with subprocess.Popen([PIRATE, "export", "a.pb", "--table=samples", "-o", name]) as job:
                wait_for(lambda: any(path.stat().st_size for path in Path().glob("*.part-*")))
                job.terminate()
            self.assertEqual((job.returncode, os.listdir()), (-15, ["a.pb"]))

    def test_a_region_changes_only_the_curve_table(self):
        self.simulate("pirate.pb", regions=1, functions=1, slowdown=2)
        for table in ("recordings", "samples"):
            for words in (["--region=arithmetic"], ["--region"]):
                self.assertEqual(self.rows(table, *words), self.rows(table))
        self.refused("which region", "report", "pirate.pb", "--region", "--functions")
        self.assertIn("outside regions too",
                      self.pirate("report", "pirate.pb", "--functions").stdout)

    def test_legacy_numbers_its_columns(self):
        self.simulate("a.pb", sweeps=2)
        lines = self.pirate("export", "a.pb", "--format=legacy", "--fs=;").stdout.splitlines()
        self.assertIn("# 4: Pirate 0 PERF_COUNT_SW_TASK_CLOCK", lines)
        self.assertEqual(lines[-1], "33554432;30000000;0;30000000;0")
        each = self.pirate("export", "a.pb", "--format=legacy", "--no-header", "--no-aggregate")
        self.assertEqual(len(each.stdout.splitlines()), 10)


unittest.main()
