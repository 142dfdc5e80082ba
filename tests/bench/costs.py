"""What the pirates hold, and what measuring costs."""
import json
import os
import statistics
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from tools import (MIB, Json, cpu_time, describe, make_text, peak_memory, plan, record, run,
                   share_of_cache, show, timed, trusted)


def main_thread_ns(pid: int) -> int:
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0])


def beside_stress_ng() -> float:
    cpus = plan()
    target = ["taskset", "-c", cpus["target_cpus"][0], "pirate-bench", "random", "-n4000"]
    ratios = []
    for _ in range(9):
        alone = cpu_time(*target)
        with subprocess.Popen(["stress-ng", "-q", "--cache=1", "--timeout=60",
                               f"--taskset={cpus['pirate_cpus'][0]}"]) as rival:
            time.sleep(0.2)
            ratios.append(cpu_time(*target) / alone)
            rival.terminate()
    return statistics.median(ratios)


def hold() -> None:
    """Alternated, since the neighbours change within seconds."""
    sizes = share_of_cache(*(step / 32 for step in range(2, 29)))  # the last is 7/8
    found: dict[str, list[Json]] = {"auto": [], "plain": []}
    for kernel in ("auto", "plain", "plain", "auto") * 10:
        found[kernel].append(record(sizes, f"--kernel={kernel}", "--runs=1", "pirate-bench",
                                    "random", "-t5"))
    held, cost, kept = {}, {}, {}
    for kernel, reports in found.items():
        tops = [trusted(one)[-1] for one in reports if trusted(one)]
        held[kernel] = statistics.median(top["held_bytes"] for top in tops)
        cost[kernel] = statistics.median(top["cost_per_work"] for top in tops)
        kept[kernel] = statistics.median(
            one["points"][-1]["held_bytes"] / max(each["held_bytes"] or 0 for each in one["points"])
            for one in reports)
        slowdown = statistics.median(top["slowdown"] for top in tops)
        show(f"kernel {kernel}, {dict(Counter(one['kernel'] for one in reports))}",
             f"holds {held[kernel] / MIB:.1f} MiB; the target slows by {slowdown:.2f}")
    ratio, dearer = held["auto"] / held["plain"], cost["auto"] / cost["plain"]
    show("held, over the plain loop", f"{ratio:.2f}x; the target's cost there is {dearer:.2f}x",
         ratio >= 1.15 and dearer > 1)
    show("held when asked for 7/8, of its peak",
         f"{kept['auto']:.0%}; plain {kept['plain']:.0%}", kept["auto"] >= 0.85)
    show("stress-ng --cache as the co-runner", f"the target slows by {beside_stress_ng():.2f}")


def overhead() -> None:
    cpus = plan()
    pin = ["taskset", "-c", cpus["target_cpus"][0]]
    pace = min(timed(*pin, "pirate-bench", "compute", "-n20000") for _ in range(5))
    job = ["pirate-bench", "compute", f"-n{round(6 * 20_000 / pace)}"]

    def beside_a_loop() -> float:
        with subprocess.Popen(["taskset", "-c", str(cpus["pirate_cpus"][0]), "pirate-bench",
                               "compute", "-t60"]) as loop:
            seconds = timed(*pin, *job)
            loop.terminate()
        return seconds

    ways = {"pirate": lambda: timed("pirate", "-q", *job), "alone": lambda: timed(*pin, *job),
            "loop": beside_a_loop}
    turns = [{name: ways[name]() for name in list(ways)[::1 if turn % 2 else -1]}
             for turn in range(15)]
    ratios = [turn["pirate"] / turn["alone"] for turn in turns]
    ratio = statistics.median(ratios)
    show(f"wall time of a {statistics.median(turn['alone'] for turn in turns):.1f} s computation",
         f"{ratio:.3f}x ({len(ratios)} pairs: {min(ratios):.3f} to {max(ratios):.3f})",
         ratio <= 1.03)
    show("the same beside any busy loop, with no pirate",
         f"{statistics.median(turn['loop'] / turn['alone'] for turn in turns):.3f}x")
    start_up = statistics.median(timed("pirate", "-q", "true") for _ in range(9))
    with subprocess.Popen(["pirate", "-q", *map(str, job)]) as process:
        time.sleep(0.5)
        sampler_ns = -main_thread_ns(process.pid)
        time.sleep(4)
        sampler_ns += main_thread_ns(process.pid)
    show("pirate's own", f"start-up {start_up / 6:.1%}, the sampler {sampler_ns / 4e9:.1%}")


def interference() -> None:
    large = ["pirate-bench", "random", "-s256M"]
    worst = max(trusted(record(*large, "-t80")), key=lambda point: float(point["slowdown"]))
    show("a 256 MiB target, at its worst trusted point", describe(worst), worst["slowdown"] <= 1.05)
    # At the first size a pirate works as hard as at any, and takes next to nothing.
    sizes = share_of_cache(1 / 512, 1 / 4, 1 / 2)
    for what, words in (("the same", [*large, "-t20"]),
                        ("the same beside the plain loop", ["--kernel=plain", *large, "-t20"]),
                        ("loads of flushed lines", ["subject", "flushed", "15"])):
        show(what, "; ".join(map(describe, record(sizes, *words)["points"][1:])))


def cachegrind() -> None:
    job = ["xz", "-6", "-c", make_text("short.txt", 500_000)]
    began = time.monotonic()
    found = record("--runs=1", *job)
    ours, cache = time.monotonic() - began, found["cache"]
    # Its sets must be a power of two, so each size is so many ways of 1/32 of the cache.
    way = 1 << (cache["size_bytes"] // 32).bit_length() - 1
    ways = [(cache["size_bytes"] - point["requested_bytes"]) // way for point in found["points"]]
    theirs = sum(timed("valgrind", "--log-file=/dev/null", "--tool=cachegrind", "--cache-sim=yes",
                       "--cachegrind-out-file=/dev/null", f"--LL={count * way},{count},64", *job)
                 for count in ways)
    show(f"time to a curve of {len(ways)} sizes, against Cachegrind",
         f"{theirs / ours:.0f}x sooner ({ours:.1f} s)",
         theirs / ours >= 30 and bool(trusted(found)))


def scanning() -> None:
    """Jobs of about 0.2 s that show no work, so that they are measured by whole runs."""
    sizes = ["256K", "1M", "4M", "8M", "64M"]
    job = "pirate-bench random -wnone -n8000 -s{size}"
    began = time.monotonic()
    found = json.loads(run("pirate", "scan", "-q", "--json", "-L", "size", ",".join(sizes),
                           job).stdout)
    together = time.monotonic() - began
    apart = sum(timed("pirate", "-q", "--runs=auto", *job.format(size=size).split())
                for size in sizes)
    show("a scan of five values, against five recordings",
         f"{apart / together:.1f}x sooner ({together:.0f} s). {found['summary']}",
         apart / together >= 2 and all(found["best" + case] or found["tied" + case]
                                       for case in ("", "_crowded")))


def reading() -> None:
    sweeps = 500_000
    run("simulate", "large.pb", f"sweeps={sweeps}", "sizes=10", "slowdown=2", "noise=0.05")
    seconds, mib = peak_memory("pirate", "report", "large.pb")
    show("report on 5 million samples", f"{seconds:.1f} s in {mib:.1f} MiB", mib < 64)
    old_reader = Path(os.environ.get("PIRATE_OUTSIDE_FILES", "/absent")) / "tools/read_v1.py"
    if old_reader.exists():
        ratio = timed(sys.executable, old_reader, "large.pb") / seconds
        show("the same, against read_v1.py", f"{ratio:.0f}x as fast", ratio >= 40)
    else:
        show("the same, against read_v1.py", "skipped: PIRATE_OUTSIDE_FILES is not set")
    with open("large.pb", "r+b") as file:
        file.seek(12 + int.from_bytes(file.read(12)[8:], "little"))
        frames = file.read()
        for _ in range(9):
            file.write(frames)
    ratio = peak_memory("pirate", "report", "large.pb")[1] / mib
    show("its memory at ten times the size", f"{ratio:.2f}x", ratio < 1.1)
    os.remove("large.pb")


def recorder() -> None:
    """As many samples as an hour gives, taken as fast as they can be."""
    def resident(pid: int) -> int:
        return int(Path(f"/proc/{pid}/statm").read_text().split()[1])

    def samples() -> int:
        shown = subprocess.run(["pirate", "report", "pirate.pb", "--json"], capture_output=True)
        return int(json.loads(shown.stdout)["samples"]["total"])

    hour = 144_000  # at 25 ms a visit, the shortest default
    sizes = share_of_cache(*(step / 128 for step in range(1, 41)))  # for few stays at the baseline
    with subprocess.Popen(["pirate", "-q", "--sample-period=0.1ms", "-h0", sizes,
                           "pirate-bench", "compute", "-t3600"]) as process:
        time.sleep(2)
        early, early_samples = resident(process.pid), samples()
        while process.poll() is None and samples() < early_samples + hour:
            time.sleep(5)
        late = resident(process.pid)
        process.terminate()
    show(f"the recorder's memory, from sample {early_samples} to {samples()}",
         f"{late / early:.3f}x of {early * os.sysconf('SC_PAGESIZE') / MIB:.1f} MiB",
         late / early < 1.02)
