"""Is the miss curve right, and how soon does it come?"""
import math
import random
import re
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from real_programs import text
from tools import MIB, Json, plan, record, report, run, show, timed, trusted

LINE, TURNS = 64, 20


def skewed_ratio(share: float) -> float:
    """Of `pirate-bench skewed` in an LRU cache of that share of its data, by Che's method."""
    parts = 4000
    chances = [math.cbrt((i + 1) / parts) - math.cbrt(i / parts) for i in range(parts)]
    low, high = 0.0, 1e7
    for _ in range(50):
        reads = (low + high) / 2
        held = sum(1 - math.exp(-chance * reads) for chance in chances) / parts
        low, high = (reads, high) if held < share else (low, reads)
    return sum(chance * math.exp(-chance * low) for chance in chances)


def at_doublings(found: Json, most_bytes: float) -> list[Json]:
    return [at for at in found["miss_curve"] or []
            if at["cache_bytes"].bit_count() == 1 and at["cache_bytes"] <= most_bytes]


def known_misses() -> None:
    cache = plan()["cache"]["size_bytes"]
    kinds: dict[str, tuple[int, Callable[[float], float]]] = {
        "random": (16384, lambda share: max(1 - share, 0)), "skewed": (16384, skewed_ratio),
        "scan": (65536, lambda share: share < 1), "chase": (2048, lambda share: share < 1)}
    for name, (reads_in_unit, true_ratio) in kinds.items():
        for size in (cache * 3 // 16, cache * 3 // 4, cache * 3):
            found = record("--runs=1", "pirate-bench", name, f"-s{size}", "-t8")
            reads_per_s = reads_in_unit * 1e9 / (found["baseline_cost_per_work"] or math.nan)
            ratios = [(at["misses_per_s"] / reads_per_s, true_ratio(at["cache_bytes"] / size))
                      for at in at_doublings(found, 4 * cache)]
            worst = max((abs(ratio - truth) for ratio, truth in ratios), default=math.inf)
            show(f"miss ratio of {name} over {size / MIB:g} MiB", f"within {worst:.2f}: "
                 + " ".join(f"{ratio:.2f}/{truth:.2f}" for ratio, truth in ratios), worst <= 0.15)


def jobs() -> dict[str, list[str]]:
    chance = random.Random(1)
    Path("keys").write_text("".join(f"{chance.randrange(100_000)}\n" for _ in range(2_000_000)))
    return {"xz -6": ["xz", "-6", "-c", text(700_000)],
            "bzip2 -9": ["bzip2", "-9", "-c", text(2_000_000)],
            "zstd -15": ["zstd", "--single-thread", "-15", "-c", text(500_000)],
            "awk": ["awk", "{seen[$1]++}", "keys"],
            "perl": ["perl", "-ne", "$seen{$_}++", "keys"]}


def cachegrind_misses(job: list[str], cache_bytes: int) -> int:
    said = subprocess.run(["valgrind", "--tool=cachegrind", "--cache-sim=yes",
                           "--cachegrind-out-file=/dev/null", f"--LL={cache_bytes},16,{LINE}",
                           *job],
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=True)
    return int(re.findall(r"LL misses: +([\d,]+)", said.stderr)[0].replace(",", ""))


def halving_size(sizes: list[int], misses: list[float]) -> float:
    """Where they are half of those at the first size, in doublings."""
    for i in range(1, len(sizes)):
        if misses[i] <= misses[0] / 2:
            return i - (misses[0] / 2 - misses[i]) / (misses[i - 1] - misses[i])
    return len(sizes) - 1


def simulated_misses() -> None:
    for name, job in jobs().items():
        seconds = min(timed(*job) for _ in range(2))
        began = time.monotonic()
        found = record("--runs=2", "--", *job)
        ours_s = time.monotonic() - began
        curve = at_doublings(found, math.inf)[:4]
        if not curve:
            show(name, "no miss curve", False)
            continue
        sizes, began = [at["cache_bytes"] for at in curve], time.monotonic()
        theirs = [float(cachegrind_misses(job, size)) for size in sizes]
        sooner = (time.monotonic() - began) / len(sizes) * len(found["miss_curve"]) / ours_s
        ours = [at["misses_per_s"] * seconds for at in curve]
        ratios = [own / other for own, other in zip(ours, theirs)]
        apart = halving_size(sizes, ours) - halving_size(sizes, theirs)
        show(f"{name} over Cachegrind, from {sizes[0] / MIB:g} MiB",
             " ".join(f"{ratio:.2f}" for ratio in ratios), all(0.5 <= r <= 2 for r in ratios))
        show(f"{name}, where misses halve", f"{apart:+.1f} doublings from Cachegrind's",
             abs(apart) <= 1)
        show(f"{name}, time to {len(found['miss_curve'])} sizes", f"{sooner:.0f} times sooner",
             sooner >= 30)


def misses_at(cache_bytes: float) -> float:
    what_if = report(f"--what-if={max(round(cache_bytes), 64 << 10)}")["what_if"]
    return float(what_if[0]["misses_per_s"])


def held_out_error(found: Json) -> float:
    """Of a line through the squeezed points' slowdowns and misses, at the baseline's occupancy."""
    points = [point for point in trusted(found) if point["target_bytes"]]
    squeezed = points[len(points) // 2:]
    if len(squeezed) < 2 or not found["miss_curve"] or not found["points"][0]["target_bytes"]:
        return math.nan
    slope, start = statistics.linear_regression(
        [point["misses_per_s"] * point["slowdown"] for point in squeezed],
        [point["slowdown"] for point in squeezed])
    return start + slope * misses_at(found["points"][0]["target_bytes"]) - 1


def what_if() -> None:
    """Whether time could be foretold from misses. Until it can, --what-if gives none."""
    errors = {name: held_out_error(record("--runs=auto", "--budget=10s", "--", *job))
              for name, job in {**jobs(), "random": ["pirate-bench", "random"]}.items()}
    show("the baseline's time, from the squeezed points and the miss curve",
         ", ".join(f"{name} {error:+.0%}" for name, error in errors.items()),
         sum(abs(error) <= 0.15 for error in errors.values()) >= 5)


def stat_cost() -> None:
    for name, job in (("random reads", ["pirate-bench", "random", "-s2M", "-n30000"]),
                      ("xz", ["xz", "-c", text(300_000)])):
        clocked = ["bash", "-c", 'TIMEFORMAT=%R; { time "$@" >/dev/null; } 2>took', "-", *job]
        logs = []
        for turn in range(TURNS):
            took = {}
            for watched in (turn % 2, 1 - turn % 2):
                run(*["pirate", "stat", "-o", "lines", "--"] * watched, *clocked)
                took[watched] = float(Path("took").read_text())
            logs.append(math.log(took[1] / took[0]))
        cost, margin = statistics.mean(logs), 2 * statistics.stdev(logs) / math.sqrt(TURNS)
        show(f"cost of stat to {name}", f"{cost:+.1%} ± {margin:.1%}", cost <= 0.01)
