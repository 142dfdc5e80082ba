"""Do real programs get an answer from one command with no tuning, and the same one each time?"""
import json
import os
import pty
import random
import shlex
import shutil
import socket
import statistics
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

from tools import MIB, NOBODY, Json, describe, make_text, record, report, run, show, trusted

ENTER = "--probe=inside"  # what a terminal would ask
RECORDINGS, COMPARISONS, LOAD_S = 5, 10, 40
H2 = "/usr/share/java/h2.jar"
H2_CLIENT = """import java.sql.*;
public class Load { public static void main(String[] words) throws Exception {
    var link = DriverManager.getConnection(words[0]); var chance = new java.util.Random(1);
    if (words.length == 1) {
        link.createStatement().execute("CREATE TABLE t (k INT PRIMARY KEY, v VARCHAR) AS "
            + "SELECT x, REPEAT(x, 8) FROM SYSTEM_RANGE(1, 2000000)");
        return;
    }
    var query = link.prepareStatement("SELECT v FROM t WHERE k = ?");
    for (long end = System.nanoTime() + Long.parseLong(words[1]) * 1000000000;
         System.nanoTime() < end; query.executeQuery().next())
        query.setInt(1, 1 + (int) (1999999 * Math.pow(chance.nextDouble(), 8))); } }"""
SKEWED_GET = "return redis.call('get', 'key:' .. math.floor(8e6 * (ARGV[1] / 1e9) ^ 8))"
GATHER = """import numpy
chance = numpy.random.default_rng(1)
table = chance.random(1 << 20)
places = chance.integers(0, len(table), 1 << 16)
for step in range(5000): table.take((places + 8 * step) & (len(table) - 1)).sum()"""
TEMPLATES = """#include <map>
#include <regex>
#include <sstream>
std::string count(const std::string &text) {
    std::map<std::string, int> seen; std::regex word("[a-z]+"); std::ostringstream out;
    for (std::sregex_iterator at(text.begin(), text.end(), word), end; at != end; ++at)
        seen[at->str()]++;
    for (auto &entry : seen) out << entry.first << entry.second;
    return out.str(); }
"""
Words = list[str]


def text(words: int) -> str:
    name = f"text-{words}.txt"
    return name if Path(name).exists() else make_text(name, words)


def shuffled_lines() -> str:
    if not Path("lines-90M.txt").exists():
        Path("lines-90M.txt").write_text(random.Random(1).randbytes(44 * MIB).hex("\n", 22))
    return "lines-90M.txt"


def compiler() -> Words:
    Path("unit.cc").write_text(TEMPLATES)
    return ["g++", "-O2", "-c", "unit.cc"]


def free_port() -> str:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])


@contextmanager
def serving(port: str, *words: str) -> Iterator[str]:
    """Gives the number of its process, once it listens."""
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with socket.socket() as caller:
                    if caller.connect_ex(("127.0.0.1", int(port))) == 0:
                        break
                time.sleep(0.1)
            time.sleep(1)
            yield str(server.pid)
        finally:
            server.terminate()


@contextmanager
def redis(*user: str) -> Iterator[Words]:
    port = free_port()
    with serving(port, *user, "redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "",
                 "--enable-debug-command", "local") as pid:
        run("redis-cli", "-p", port, "debug", "populate", 8_000_000, "key", 64)
        load = shlex.join(["timeout", str(LOAD_S), "redis-benchmark", "-q", "-p", port, "-P", "16",
                           "-n", "2000000000", "-r", "1000000000", "eval", SKEWED_GET, "0",
                           "__rand_int__"])
        yield [ENTER, "-p", pid, f"--client={load}; test $? = 124"]


@contextmanager
def postgresql() -> Iterator[Words]:
    programs, port = max(Path("/usr/lib/postgresql").glob("*/bin")), free_port()
    pgbench = [f"{programs}/pgbench", "-h", "127.0.0.1", "-p", port, "-U", "postgres", "-n",
               "postgres"]
    run(*NOBODY, programs / "initdb", "-U", "postgres", "-A", "trust", "scale-40")
    with serving(port, *NOBODY, f"{programs}/postgres", "-D", "scale-40", "-p", port, "-k", "",
                 "-h", "127.0.0.1", "-c", "shared_buffers=1GB") as pid:
        subprocess.run([*pgbench, "-i", "-s", "40"], check=True, capture_output=True)
        run(*pgbench, "-S", "-T", 5)
        yield [ENTER, "-p", pid, f"--client={shlex.join(pgbench)} -S -c 2 -T {LOAD_S}"]
    shutil.rmtree("scale-40")


@contextmanager
def h2(*user: str) -> Iterator[Words]:
    port = free_port()
    Path("Load.java").write_text(H2_CLIENT)
    run("javac", "Load.java")
    load = ["java", "-cp", f"{H2}:.", "Load",
            f"jdbc:h2:tcp://127.0.0.1:{port}/mem:rows;DB_CLOSE_DELAY=-1"]
    with serving(port, *user, "java", "-Xms900m", "-Xmx900m", "-Dh2.bindAddress=127.0.0.1", "-cp",
                 H2, "org.h2.tools.Server", "-tcp", "-tcpPort", port, "-ifNotExists") as pid:
        run(*load)
        run(*load, 5)
        yield [ENTER, "-p", pid, f"--client={shlex.join(load)} {LOAD_S}"]


PROGRAMS: dict[str, Callable[[], AbstractContextManager[Words]]] = {
    "Redis": redis, "PostgreSQL": postgresql, "H2": h2,
    "zstd -19": lambda: nullcontext(["--", "zstd", "-19", "-c", text(1_000_000)]),
    "xz -6": lambda: nullcontext(["--", "xz", "-6", "-c", text(2_000_000)]),
    "sort": lambda: nullcontext(["--", "sort", shuffled_lines()]),
    "g++": lambda: nullcontext(["--", *compiler()]),
    "numpy": lambda: nullcontext(["--", "/usr/bin/python3", "-c", GATHER])}


def answer(words: Words) -> Json:
    began = time.monotonic()
    return {**record(*words), "seconds": time.monotonic() - began, "batch": words[0] == "--"}


def answer_with_consent(words: Words) -> Json:
    """On a terminal, with a yes to the question whether it is safe to repeat."""
    Path("pirate.pb").unlink(missing_ok=True)
    began = time.monotonic()
    child, terminal = pty.fork()
    if not child:
        os.execvp("pirate", ["pirate", *words])
    with suppress(OSError):  # a closed terminal gives an error, not an end of file
        while shown := os.read(terminal, 1 << 16):
            if b"[y/N]" in shown:
                os.write(terminal, b"y\n")
    os.close(terminal)
    os.waitpid(child, 0)
    return {**report(), "seconds": time.monotonic() - began}


def tell(name: str, answers: list[Json]) -> None:
    first, verdicts = answers[0], Counter(found["verdict"] for found in answers)
    need, points = first["working_set"], trusted(first)
    show(name, f"{first['verdict']} in {first['seconds']:.0f} s, by {first['work']}; "
         f"{describe(points[-1]) if points else 'no slowdown'}; working set {need['bound']} "
         f"{(need['high_bytes'] or 0) / MIB:.1f} MiB")
    show(f"{name}, {len(answers)} times", str(dict(verdicts)),
         max(verdicts.values()) >= 0.8 * len(answers)
         and not (verdicts["sensitive"] and verdicts["insensitive"]))


def real_programs() -> None:
    firsts = []
    for name, start in PROGRAMS.items():
        with start() as words:
            answers = [answer(words) for _ in range(RECORDINGS)]
        tell(name, answers)
        firsts.append(answers[0])
    verdicts = sum(found["verdict"] != "inconclusive" for found in firsts)
    needs = sum(found["working_set"]["bound"] != "unknown" for found in firsts)
    seconds = statistics.median(found["seconds"] for found in firsts if found["batch"])
    show("verdicts at the first try", f"{verdicts} of {len(firsts)}", verdicts >= len(firsts) - 1)
    show("working sets at the first try", f"{needs} of {len(firsts)}", needs == len(firsts))
    show("time to the answer, for the batch jobs", f"a median of {seconds:.0f} s", seconds <= 15)
    tell("g++ that writes nothing", [answer(["--", *compiler(), "-pipe", "-o", "/dev/null"])
                                     for _ in range(RECORDINGS)])
    tell("g++ with a yes", [answer_with_consent(["--", *compiler()]) for _ in range(RECORDINGS)])


def unchanged_jobs() -> dict[str, Words]:
    return {"zstd -9": ["zstd", "-9", "-c", text(9_000_000)],
            "xz": ["xz", "-c", text(500_000)], "g++": compiler()}


def unchanged() -> None:
    for name, job in unchanged_jobs().items():
        outcomes = [json.loads(run("pirate", "compare", "--record", "-q", "--json", shlex.join(job),
                                   shlex.join(job), check=False).stdout)["regression"]
                    for _ in range(COMPARISONS)]
        show(f"{name} against itself", f"{outcomes.count(False)} of {COMPARISONS} passed, "
             f"{outcomes.count(True)} false alarms",
             outcomes.count(False) >= 0.9 * COMPARISONS and True not in outcomes)
