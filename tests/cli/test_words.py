"""Input as people type it, terminals as they are, and files that must not be lost."""
import fcntl
import os
import pty
import signal
import sqlite3
import struct
import subprocess
import termios
import unittest
from contextlib import closing, suppress
from pathlib import Path

from harness import MIB, PIRATE, SANITIZED, Case, reset_signals, wait_for

MACHINE = {"HWLOC_SYNTHETIC": "pack:1 l3:1(size=32MiB) l2:2(size=1MiB) core:1 pu:1"}


def on_terminal(columns, *words, **variables):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    shown = b""
    with subprocess.Popen([PIRATE, *words], stdout=theirs, env={**os.environ, **variables}):
        os.close(theirs)
        with suppress(OSError):
            while part := os.read(ours, 4096):
                shown += part
    os.close(ours)
    return shown.decode()


class Words(Case):
    def test_slips_get_a_hint(self):
        self.assertIn("Usage: pirate report", self.pirate("help", "report").stdout)
        self.assertIn("--pressure", "".join(self.pirate("help").stdout.splitlines()[:12]))
        for said, *words in (("`pirate report`", "reprot", "x"),
                             ("`pirate report` first", "-q", "report", "x"),
                             ("`env`", "FOO=1", "true")):
            self.refused(said, *words, status=127, env=MACHINE)
        self.refused("under 4 GiB", "--dry-run", "--cache-size=4G", status=125, env=MACHINE)
        self.refused("tracepoints", "--dry-run", "--work=event:no_such:tracepoint", status=125,
                     env=MACHINE)
        plan = self.json("--dry-run", "--json", "--cache-ways=16", "-w", "2,", env=MACHINE)
        self.assertEqual(plan["sizes_bytes"], [0, 2 * MIB, 4 * MIB])

    def test_two_recordings_in_one_file(self):
        Path("both.pb").write_bytes(Path(self.simulate("a.pb")).read_bytes() * 2)
        self.refused("a second recording begins", "report", "both.pb")

    def test_a_plain_or_narrow_terminal(self):
        self.simulate("a.pb", slowdown=2, noise=0.05, working_set=4 * MIB, hardware=1)
        for columns in (40, 80):
            for command in ("report", "plot"):
                shown = on_terminal(columns, command, "a.pb", TERM="dumb", LC_ALL="C")
                self.assertTrue(shown.isascii() and "\x1b" not in shown and "slowdown" in shown)
                self.assertLessEqual(max(map(len, shown.splitlines())), columns)

    def test_a_file_beside_an_export_is_kept(self):
        Path("out.csv.json").write_text('{"mine": 1}')
        self.refused("something else", "export", self.simulate("a.pb"), "-o", "out.csv")
        self.assertEqual(sorted(os.listdir()), ["a.pb", "out.csv.json"])

    def test_an_interrupted_export_is_rolled_back(self):
        self.pirate("export", self.simulate("a.pb"), "-o", "data.db")
        self.simulate("long.pb", seed=1, sweeps=20000)
        with subprocess.Popen([PIRATE, "export", "long.pb", "-o", "data.db"],
                              preexec_fn=reset_signals) as export:
            wait_for(Path("data.db-journal").exists)
            export.send_signal(signal.SIGINT)
        self.assertEqual((export.returncode, Path("data.db-journal").exists()), (-2, False))
        with closing(sqlite3.connect("file:data.db?mode=ro", uri=True)) as database:
            self.assertEqual(database.execute("SELECT count(*) FROM recordings").fetchone(), (1,))

    def test_hundreds_of_files_need_few_descriptors_and_little_memory(self):
        self.simulate("a.pb", sweeps=4, slowdown=2)
        limits = "ulimit -n 256" + ("" if SANITIZED else "; ulimit -v 200000")
        before = ["sh", "-c", f'{limits}; exec "$@"', "-"]
        found = self.json("report", "--json", *["a.pb"] * 500, before=before)
        self.assertEqual(len(found["recordings"]), 500)
        self.pirate("export", "--table=samples", *["a.pb"] * 500, before=before)


unittest.main()
