"""What the command-line tests share. None of them asserts on speed or on the cache's effect."""
import csv
import io
import json
import os
import signal
import struct
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PIRATE_BUILD", ROOT / "build"))
PIRATE = str(BUILD / "pirate/pirate")
BENCH = str(BUILD / "target/pirate-bench")
SUBJECT = str(BUILD / "tests/subject")
SANITIZED = os.environ.get("PIRATE_SANITIZER", "none") != "none"
PATIENCE_S = 120
MIB = 1 << 20
HOSTILE = '=cmd|"a,b"\n<script>alert(1)</script>\x1b[31m\udcff\'; DROP TABLE curve; --'

# A small cache starts quickly, and with no load timing no test waits for the host's placement.
QUICK = ["--allow-sibling", "--cache-size=4M", "--cache-ways=16", "--load-timing=off", "-w", "1"]


def frames_of(path):
    """The bytes of each whole frame, the header first."""
    data, at, frames = Path(path).read_bytes(), 8, []
    while at + 4 <= len(data):
        (length,) = struct.unpack_from("<I", data, at)
        if at + 4 + length <= len(data):
            frames.append(data[at + 4:at + 4 + length])
        at += 4 + length
    return frames


def wait_for(condition):
    """It asks ever more rarely, since asking may take the pirate's CPU and spoil its samples."""
    began = time.monotonic()
    while not (result := condition()):
        waited = time.monotonic() - began
        if waited > PATIENCE_S:
            raise AssertionError("waited in vain")
        time.sleep(min(max(0.005, waited / 10), 0.5))
    return result


def state_of(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except OSError:
        return "Z"


def reset_signals():
    for number in (signal.SIGINT, signal.SIGHUP, signal.SIGQUIT):
        signal.signal(number, signal.SIG_DFL)


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="pirate-test-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()
        os.chdir(self.folder)
        self.addCleanup(os.chdir, "/")

    def pirate(self, *words, status=0, before=(), env=None, **options):
        options.setdefault("stdin", None if "input" in options else subprocess.DEVNULL)
        done = subprocess.run([*before, PIRATE, *map(str, words)], capture_output=True,
                              timeout=PATIENCE_S, env={**os.environ, **(env or {})}, **options)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def refused(self, said, *words, status=2, **options):
        self.assertIn(said, self.pirate(*words, status=status, **options).stderr)

    def json(self, *words, **options):
        return json.loads(self.pirate(*words, **options).stdout)

    def report(self, *words, path="pirate.pb"):
        return self.json("report", path, "--json", *words)

    def warnings(self, path="pirate.pb"):
        return [warning["code"] for warning in self.report(path=path)["warnings"]]

    def rows(self, table, *words, path="pirate.pb"):
        text = self.pirate("export", path, f"--table={table}", *words).stdout
        return list(csv.DictReader(io.StringIO(text, newline="")))

    def used_samples(self):
        return [row for row in self.rows("samples") if row["used"] == "true"]

    def total(self, column):
        return sum(int(row[column] or 0) for row in self.rows("samples"))

    def simulate(self, path, **members):
        Path(path).parent.mkdir(exist_ok=True)
        settings = [f"{name}={value}" for name, value in members.items()]
        subprocess.run([BUILD / "tests/simulate", path, *settings], check=True)
        return path


@unittest.skipIf(len(os.sched_getaffinity(0)) < 2, "recording needs two CPUs")
class Live(Case):
    def record(self, *words, **options):
        return self.pirate(*QUICK, *words, **options)

    def start(self, *words, **options):
        """A process that the test owns, and that is ended with it."""
        options.setdefault("stdin", subprocess.DEVNULL)
        options.setdefault("stderr", subprocess.DEVNULL)
        options.setdefault("preexec_fn", reset_signals)
        process = subprocess.Popen([*map(str, words)], **options)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def wait_for_frames(self, count, path="pirate.pb"):
        wait_for(lambda: Path(path).exists() and len(frames_of(path)) > count)

    def leftovers(self):
        """Live processes that were started in this test's folder."""
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            try:
                if (entry / "cwd").readlink() == self.folder and int(entry.name) != os.getpid():
                    found.append(int(entry.name))
            except OSError:
                continue
        return found

    def need_perf(self):
        self.record("-o", "probe.pb", "--", "true")
        if self.report(path="probe.pb")["counters"] == "clock":
            self.skipTest("perf events are not allowed here")

    def need_symbols(self):
        if os.environ.get("PIRATE_ELFUTILS") == "false":
            self.skipTest("built without elfutils")
        self.need_perf()

    def need_breakpoints(self):
        self.need_symbols()
        done = subprocess.run([PIRATE, *QUICK, "-o", "probe.pb", "--work=function:main", "true"],
                              capture_output=True, text=True)
        if "cannot set a breakpoint" in done.stderr:
            self.skipTest("this machine has no hardware breakpoints")
