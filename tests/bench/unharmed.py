"""Do real programs give the same results with a helper in their memory?"""
import os
import shlex
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path

from real_programs import Words, free_port, serving
from tools import NOBODY, report, run, show

# Each has threads, makes garbage, and prints a sum.
JAVA = """import java.util.*; import java.util.stream.*;
public class Sums { public static void main(String[] words) {
    System.out.println(IntStream.range(0, 160).parallel().mapToLong(seed -> {
        var table = new TreeMap<Integer, String>(); var chance = new Random(seed);
        for (int i = 0; i < 60000; i++) table.put(chance.nextInt(), "v" + i);
        return table.hashCode(); }).sum()); } }"""
GO = """package main
import ("fmt"; "math/rand")
func main() {
    sums, total := make(chan int), 0
    for seed := 0; seed < 8; seed++ { go func(chance *rand.Rand) {
        sum := 0
        for round := 0; round < 50; round++ {
            table := map[int]string{}
            for i := 0; i < 60000; i++ { table[chance.Int()] = fmt.Sprint(i) }
            for key, value := range table { sum += key * len(value) } }
        sums <- sum }(rand.New(rand.NewSource(int64(seed)))) }
    for seed := 0; seed < 8; seed++ { total += <-sums }
    fmt.Println(total) }"""
NODE = """const gzip = require('util').promisify(require('zlib').gzip);
(async () => { const sum = require('crypto').createHash('sha256');
    for (let round = 0; round < 120; round++) sum.update(await gzip(JSON.stringify(
        Array.from({length: 20000}, (_, i) => ({round, square: i * i})))));
    console.log(sum.digest('hex')); })()"""
PYTHON = """import hashlib, multiprocessing, random
def digest(seed):
    chance = random.Random(seed)
    return hashlib.sha256(repr(sorted(chance.random() for _ in range(50000))).encode()).digest()
with multiprocessing.get_context('fork').Pool(2) as pool:
    print(hashlib.sha256(b''.join(pool.map(digest, range(80)))).hexdigest())"""
LUA = """for i = 1, 20000 do redis.call('incrby', 'key:' .. i * 7919 % 100003, i) end"""
SQL = """DROP TABLE IF EXISTS t;
CREATE TABLE t AS SELECT k, md5(k::text) AS v FROM generate_series(1, 600000) k;
CREATE INDEX ON t (v); UPDATE t SET v = md5(v) WHERE k % 5 = 0;
SELECT md5(string_agg(v, '' ORDER BY v)) FROM t"""


def output_of(*words: str) -> bytes:
    return subprocess.run(words, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          check=True).stdout


def record_as(user: Words, *words: str) -> bytes:
    Path("pirate.pb").unlink(missing_ok=True)
    return output_of(*user, "pirate", "-q", *words)


def judge(what: str, user: Words, result: bytes, right: bytes) -> None:
    found = report()
    entered = found["probe"] == "inside" and not any(
        warning["code"] == "not-entered" for warning in found["warnings"])
    probed = b"probes:" in run("pirate", "dump", "pirate.pb").stdout
    show(f"{what}, {'unprivileged' if user or os.geteuid() else 'as root'}",
         f"{'the same' if result == right else 'ANOTHER'} result; probed from "
         f"{found['probe'] if probed else 'nowhere'}",
         bool(right) and result == right and entered and probed)


def jobs() -> dict[str, Words]:
    Path("Sums.java").write_text(JAVA)
    Path("sums.go").write_text(GO)
    run("javac", "Sums.java")
    run("env", "CGO_ENABLED=0", "go", "build", "sums.go")
    return {"a JVM": ["java", "Sums"], "static Go": ["./sums"], "Node": ["node", "-e", NODE],
            "Python": ["/usr/bin/python3", "-c", PYTHON]}


def users() -> list[Words]:
    return [[], NOBODY] if NOBODY else [[]]


def same_results() -> None:
    for name, job in jobs().items():
        right = output_of(*job)
        for user in users():
            judge(f"{name}, launched", user, record_as(user, "--runs=1", "--", *job), right)
            with subprocess.Popen([*user, *job], stdout=subprocess.PIPE) as process:
                time.sleep(0.2)
                record_as(user, "--probe=inside", "-c", str(max(os.sched_getaffinity(0))), "-p",
                          str(process.pid))
                judge(f"{name}, attached", user, process.communicate()[0], right)


@contextmanager
def redis(port: str, user: Words) -> Iterator[tuple[Words, str]]:
    """Gives the server's command, and a client's that prints what it came to."""
    ask = f"redis-cli -p {port}"
    yield (["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "",
            "--enable-debug-command", "local"],
           f"until {ask} flushall 2>/dev/null; do sleep 0.1; done; "
           f"{ask} -r 200 eval {shlex.quote(LUA)} 0 | uniq; {ask} debug digest")


@contextmanager
def postgresql(port: str, user: Words) -> Iterator[tuple[Words, str]]:
    """It refuses to run as root."""
    programs, owner = max(Path("/usr/lib/postgresql").glob("*/bin")), [] if user else NOBODY
    run(*NOBODY, programs / "initdb", "-N", "-U", "postgres", "-A", "trust", "sums-data")
    yield ([*owner, f"{programs}/postgres", "-D", "sums-data", "-p", port, "-k", "", "-h",
            "127.0.0.1", "-c", "log_min_messages=fatal", "-c", "restart_after_crash=off"],
           f"until {programs}/pg_isready -q -h 127.0.0.1 -p {port} -U postgres; do sleep 0.1; "
           f"done; {programs}/psql -qAt -h 127.0.0.1 -p {port} -U postgres "
           f"-c 'SET client_min_messages = error' -c {shlex.quote(SQL)}")
    shutil.rmtree("sums-data")


def check_server(name: str, user: Words,
                 make: Callable[[str], AbstractContextManager[tuple[Words, str]]]) -> None:
    port, answer = free_port(), Path("answer")
    with make(port) as (server, client):
        saving = f"--client=({client}) >{answer}"
        with serving(port, *user, *server) as pid:
            right = output_of("sh", "-c", client)
            record_as(user, "--runs=1", "--probe=inside", "-p", pid, saving)
            judge(f"{name}, attached", user, answer.read_bytes(), right)
            answer.unlink()
        record_as(user, "--runs=1", saving, "--", *server)
        judge(f"{name}, launched", user, answer.read_bytes(), right)
        answer.unlink()


def same_answers() -> None:
    for user in users():
        check_server("Redis", user, partial(redis, user=user))
        check_server("PostgreSQL", user, partial(postgresql, user=user))
