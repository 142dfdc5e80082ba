"""Response time: do short visits tell the truth, and is a long log read fast?"""
import json
import os
import random
import shutil
import statistics
import sys
from pathlib import Path

from tools import peak_memory, record, room_bytes, run, show, timed

PLAIN_JOIN = """import bisect, json, sys
samples = [json.loads(line) for line in open("samples.jsonl")]
starts, found = [sample["wall_clock_ns"] for sample in samples], {}
for line in open("long.log"):
    fields = line.split()
    took = int(fields[2]) * 1000
    began = int(fields[4]) * 10**9 + int(fields[5]) * 1000 - took
    sample = samples[bisect.bisect(starts, began) - 1]
    if began < sample["wall_clock_ns"] + sample["elapsed_ns"]:
        found.setdefault(sample["requested_bytes"], []).append(took)
print({size: sorted(times)[len(times) * 99 // 100] for size, times in found.items()})"""


def tails() -> None:
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    user = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] * (os.geteuid() == 0)
    os.environ.update(PATH=f"{os.environ['PATH']}:{programs}", PGDATA="data", PGHOST="127.0.0.1",
                      PGPORT="15432", PGUSER="postgres")
    server = ["postgres", "-k", os.getcwd(), "-c", "log_min_messages=panic"]
    run(*user, "initdb", "-U", "postgres", "-A", "trust")
    record("--client=pgbench -q -i -s 2 2>/dev/null", *server, unprivileged=True)
    ways: dict[str, list[str]] = {"default": [], "long": ["--sample-period=1s", "-h", "500ms"]}
    found: dict[str, list[float]] = {way: [] for way in ways}
    size = f"--sizes={room_bytes() // 2}"
    for way in ("default", "long", "long", "default") * 2:
        pressed = record(size, *ways[way], "--client=pgbench -n -S -c 2 -T 22 -l",
                         "--requests=pgbench_log", *server, unprivileged=True)["points"][-1]
        found[way] += [pressed["latency"]["p99_ns"] / 1e3] if pressed["latency"]["p99_ns"] else []
    short, long = (statistics.median(figures) for figures in found.values())
    show("PostgreSQL's p99 by default visits, over that by long holds",
         f"{short / long:.2f}x ({short:.0f} against {long:.0f} us)", abs(short / long - 1) <= 0.15)
    shutil.rmtree("data")


def long_log() -> None:
    run("simulate", "service.pb", "sweeps=1000", "slowdown=1.5")
    rows = run("pirate", "export", "service.pb", "--table=samples", "--format=jsonl").stdout
    Path("samples.jsonl").write_bytes(rows)
    began_us = json.loads(rows.splitlines()[0])["wall_clock_ns"] // 1000
    chance = random.Random(1)
    with open("long.log", "w") as log:
        for number in range(10_000_000):
            seconds, micros = divmod(began_us + 10 * number + 1000, 10**6)
            log.write(f"0 {number} {50 + int(chance.expovariate(0.02))} 0 {seconds} {micros}\n")
    seconds, mib = peak_memory("pirate", "report", "service.pb", "--requests=long.log")
    ratio = timed(sys.executable, "-c", PLAIN_JOIN) / seconds
    show("10 million requests", f"{seconds:.1f} s in {mib:.1f} MiB", mib < 64)
    show("the same, against a plain Python script", f"{ratio:.1f}x as fast", ratio >= 5)
    os.remove("long.log")
