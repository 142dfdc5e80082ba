"""Are misses and pace right, with no counters and no measure of work?"""
import os
import random
import time
from pathlib import Path

from tools import (Json, describe, make_text, plan, record, report, run, show, timed, trusted)

LINES_IN_A_UNIT = {"random": 16384, "scan": 65536}
COUNTING = """import collections, sys
counts = collections.defaultdict(int)
for name in sys.argv[1:]:
    for line in open(name): counts[line] += 1"""


def steady_programs() -> dict[str, tuple[str, list[str]]]:
    """Each with the work that it shows."""
    words = Path(make_text("text.txt", 4_000_000)).read_text().split()
    chosen = random.Random(1).choices(sorted(set(words)), k=3_000_000)
    Path("keys.txt").write_text("\n".join(chosen))
    Path("text.txt").write_text("".join(" ".join(words[at:at + 10]) + "\n"
                                        for at in range(0, len(words), 10)))
    texts, keys = ["text.txt"] * 40, ["keys.txt"] * 100
    real = {"xz": ["xz", "-6", "-c", *texts], "gzip": ["gzip", "-9", "-c", *texts],
            "awk": ["awk", "{ counts[$1]++ }", *keys], "perl": ["perl", "-ne", "$c{$_}++", *keys],
            "python": ["python3", "-c", COUNTING, *keys],
            "grep": ["grep", "-cFf", "patterns.txt", *texts * 10]}
    Path("patterns.txt").write_text("\n".join(f"{word}!" for word in sorted(set(words))[::3]))
    made = {f"{workload} {size}": ["pirate-bench", workload, f"-s{size}", "-t20"] for workload, size
            in (("random", "3M"), ("random", "6M"), ("chase", "3M"), ("mixed", "4M"))}
    return {**{name: ("io", job) for name, job in real.items()},
            **{name: ("progress", job) for name, job in made.items()}}


def largest_of_both(one: Json, other: Json) -> tuple[Json, Json] | None:
    others = {point["requested_bytes"]: point for point in trusted(other)}
    pairs = [(point, others[point["requested_bytes"]]) for point in trusted(one)
             if point["requested_bytes"] in others]
    return pairs[-1] if pairs else None


def pace() -> None:
    for name, (work, job) in steady_programs().items():
        by_pace = record("--work=pace", "--runs=1", "--duration=10s", "--", *job)
        pair = largest_of_both(by_pace, report(f"--work={work}"))
        if not pair:
            show(name, by_pace["summary"], False)
            continue
        error = pair[0]["slowdown"] / pair[1]["slowdown"] - 1
        show(name, f"{describe(pair[0])} by pace, and {describe(pair[1])} by {work}: {error:+.0%}",
             abs(error) <= 0.07)


def pace_and_runs() -> None:
    text = make_text("runs.txt", 2_000_000)
    Path("lines.txt").write_text(Path(text).read_text().replace(" ", "\n"))
    Path("unit.cc").write_text("#include <regex>\nbool f(const char *s) "
                               "{ return std::regex_match(s, std::regex(s)); }\n")
    size = f"--sizes={plan()['cache']['size_bytes'] * 3 // 8}"
    for job in (["bzip2", "-kf", text], ["sort", "-o", "sorted", "lines.txt"],
                ["g++", "-O1", "-c", "unit.cc"],
                ["zstd", "-qf", "-19", make_text("short.txt", 400_000)]):
        pair = largest_of_both(record("--work=pace", "--runs=auto", "--budget=10s", size, *job),
                               record("--work=run", size, *job))
        if not pair:
            show(job[0], "no curve by one of them", False)
            continue
        widths = [point["slowdown_high"] - point["slowdown_low"] for point in pair]
        overlap = max(point["slowdown_low"] for point in pair) <= min(point["slowdown_high"]
                                                                      for point in pair)
        show(job[0], f"{describe(pair[0])} by 10 s of pace, and {describe(pair[1])} by a minute of "
             "whole runs", overlap and widths[0] <= widths[1])


def misses() -> None:
    size = 8 * plan()["cache"]["size_bytes"]
    for workload in ("scan", "random"):
        baseline = record("--runs=1", "pirate-bench", workload, f"-s{size}", "-t8")["points"][0]
        counted = (baseline["work_per_cpu_s"] * LINES_IN_A_UNIT[workload]
                   * (1 - (workload == "random") * baseline["target_bytes"] / size))
        error = baseline["misses_per_s"] / counted - 1
        show(f"{workload} of eight times the cache", f"{baseline['misses_per_s'] / 1e6:.0f} "
             f"million a second, and {counted / 1e6:.0f} by its own count: {error:+.0%}",
             abs(error) <= 0.2)


def sooner() -> None:
    release = os.environ.get("PIRATE_RELEASE")
    if not release:
        show("against the release", "skipped: PIRATE_RELEASE does not name its program")
        return
    words = ["pirate-bench", "random", f"-s{plan()['cache']['size_bytes'] * 3 // 16}", "-wnone"]
    job = [*words, f"-n{round(5 * 20000 / timed(*words, '-n20000'))}"]
    seconds = {}
    for program in ("pirate", release):
        began = time.monotonic()
        run(program, "-q", *job)
        seconds[program] = time.monotonic() - began
        show(program, f"{report()['verdict']} after {seconds[program]:.0f} s")
    ratio = seconds[release] / seconds["pirate"]
    show("time to a verdict on a silent job of 5 s", f"{ratio:.1f}x sooner", ratio >= 5)
