"""Are the curves right?"""
import json
import random
import statistics
import subprocess
from pathlib import Path

from tools import make_text, record, report, run, share_of_cache, show, summarise, trusted


def known() -> None:
    Path("large").write_bytes(random.Random(1).randbytes(200 << 20))
    for what, words in (("random reads", ["-wprogress"]),
                        ("the same by bytes, after a 200 MiB read", ["-wio", "--read=large"])):
        found = record("pirate-bench", "random", *words)
        show(what, summarise(found), any(point["slowdown_low"] > 1.3 for point in trusted(found)))
    found = record("pirate-bench", "compute")
    furthest = max(abs((point["slowdown"] or 0) - 1) for point in found["points"])
    show("compute only", f"within {furthest:.1%} of 1.00, {found['verdict']}",
         furthest < 0.03 and found["verdict"] == "insensitive")


def traffic() -> None:
    """A chase just past the private cache does nothing but hit in the shared one."""
    private = Path("/sys/devices/system/cpu/cpu0/cache/index2/size").read_text()
    chase = [share_of_cache(1 / 4), "pirate-bench", "chase", f"-s{2 * int(private[:-2])}K"]
    for pressure in ("cache", "cache,bandwidth"):
        found = record(f"--pressure={pressure}", *chase)
        show(f"a chase that keeps its cache, with --pressure={pressure}", summarise(found),
             any(abs(point["slowdown"] - 1) <= 0.01 for point in trusted(found)))
    quiet_cost = found["quiet_baseline"]["cost_per_work"]
    show("its baseline, over the quiet one", f"{found['baseline_cost_per_work'] / quiet_cost:.2f}")


def in_turns(what: str, ways: dict[str, list[str]]) -> None:
    """Each way to measure one thing, alternated so that all meet the same neighbours."""
    slowdowns: dict[str, list[float]] = {name: [] for name in ways}
    for turn in range(8):
        for name in list(ways)[::1 if turn % 2 else -1]:
            slowdown = record(*ways[name])["points"][-1]["slowdown"]
            slowdowns[name] += [slowdown] if slowdown else []
    for name, values in slowdowns.items():
        show(f"{what} {name}", f"{statistics.median(values):.2f} ({len(values)} recordings in "
             f"turns: {min(values):.2f} to {max(values):.2f})")


def sources() -> None:
    reads = [share_of_cache(3 / 8), "pirate-bench", "random"]
    in_turns("random reads by", {
        "progress": [*reads, "-t3", "-wprogress"], "bytes": [*reads, "-t3", "-wio"],
        "whole runs": ["--counters=software", "--runs=15", *reads, "-wnone", "-n4000"]})
    chase = [share_of_cache(1 / 4, 1 / 2), "pirate-bench", "chase", "-s4M", "-t8"]
    in_turns("pointer chase, settling", {"by default": chase, "for 300 ms": ["-h300ms", *chase]})


def make_lookups() -> list[str]:
    rows, chance = 150_000, random.Random(1)
    subprocess.run(["sqlite3", "rows.db", "CREATE TABLE t (k INTEGER PRIMARY KEY, v TEXT); INSERT "
                    f"INTO t SELECT value, hex(randomblob(16)) FROM generate_series(1, {rows})"],
                   check=True)
    queries = (f"SELECT sum(length(v)) FROM generate_series(1, 50) JOIN t "
               f"ON k = (value * {chance.randrange(rows)} + 7) % {rows};\n" for _ in range(250_000))
    Path("lookups.sql").write_text("PRAGMA cache_size = -65536; BEGIN;\n" + "".join(queries))
    return ["--input=lookups.sql", "sqlite3", "rows.db"]


def programs() -> None:
    text = make_text("words.txt", 3_000_000)
    sizes = share_of_cache(1 / 8, 1 / 4, 3 / 8)
    for name, words in (("gzip -9", ["gzip", "-9", "-c", *[text] * 6]),
                        ("xz -6", ["xz", "-6", "-c", text]), ("sqlite3", make_lookups()),
                        ("bzip2", ["bzip2", "-c", make_text("fewer.txt", 1_000_000)])):
        found = record(sizes, *words, unprivileged=True)
        show(f"{name}, unprivileged", f"{summarise(found)}, by {found['work']}, {found['runs']} "
             f"run(s) of {found['elapsed_ns'] / 1e9:.1f} s", bool(trusted(found)))


def functions() -> None:
    record("--functions", "pirate-bench", "mixed")
    ranking = report("--functions")["functions"]
    gains = {entry["name"]: entry for entry in ranking}
    for name, met in (("random_reads", ranking[0]["name"] == "random_reads"),
                      ("compute_only", gains["compute_only"]["gain_low_ns"] <= 0)):
        low, gain, high = (gains[name][key] / gains[name]["baseline_ns"]
                           for key in ("gain_low_ns", "gain_ns", "gain_high_ns"))
        show(f"gain of {name}", f"{gain:+.0%} ({low:+.0%} to {high:+.0%})", met)


def alarms() -> None:
    hungry, small = "pirate-bench random -t0.6", "pirate-bench random -t0.6 -s256K"
    for what, baseline, count, wanted in (("a program against itself", hungry, 20, range(2)),
                                          ("a grown working set", small, 10, range(9, 11))):
        outcomes = [json.loads(run("pirate", "compare", "--record", "-q", "--json",
                                   share_of_cache(3 / 16, 3 / 8), baseline, hungry,
                                   check=False).stdout)["regression"] for _ in range(count)]
        raised, skipped = outcomes.count(True), outcomes.count(None)
        show(what, f"{raised} alarms in {count} comparisons, {skipped} not decided",
             raised in wanted and skipped < count / 2)
