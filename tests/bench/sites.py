"""Does --allocations name the right data, and what does it cost?"""
import ctypes.util
import os
import statistics
import subprocess
from pathlib import Path

from tools import MIB, fitting, record, run, show, timed

TARGETS = Path(__file__).resolve().parents[1] / "targets"


def mixed_heap() -> None:
    size = fitting(1 / 4)
    for node_bytes in (48, 128, 1024):
        found = record("--allocations", "--runs=1", "mixed-heap", node_bytes, size, 10, 10,
                       unprivileged=True)
        sites = [row for row in found["data"] or [] if row["kind"] == "allocation"]
        hot = [row for row in sites if row["name"].startswith("new_hot_node")]
        show(f"{size / MIB:g} MiB of hot nodes of {node_bytes} bytes, among ten times as many cold",
             "; ".join(f"{row['name']} holds {row['cached_bytes'] / MIB:.2f} of "
                       f"{row['live_bytes'] / MIB:.2f} MiB" for row in sites[:2]) or "no sites",
             bool(hot) and hot[0] is sites[0] and abs(hot[0]["cached_bytes"] / size - 1) <= 0.25)


def cpu_ratio(command: list[str], plain: str, sampled: str) -> float:
    """The two take turns on one CPU, so whatever the host does to one it does to the other."""
    cpu = str(min(os.sched_getaffinity(0)))
    both = [subprocess.Popen(["taskset", "-c", cpu, "env", f"LD_PRELOAD={preload}", *command],
                             stdout=subprocess.DEVNULL) for preload in (plain, sampled)]
    usages = [os.wait4(process.pid, 0)[2] for process in both]
    without, beside = (usage.ru_utime + usage.ru_stime for usage in usages)
    return float(beside / without)


def allocation_cost() -> None:
    library = str(Path("target/libpirate-allocations.so").resolve())
    run("g++", "-O2", "-g", TARGETS / "churn.cc", "-o", "churn")
    for kind in ("strings", "trees"):
        rounds = round(200 / timed("./churn", kind, 200))
        command = ["./churn", kind, str(2 * rounds)]
        for allocator in ("", ctypes.util.find_library("jemalloc") or ""):
            ratios = [cpu_ratio(command, allocator, f"{library} {allocator}") for _ in range(3)]
            show(f"{kind}, over {allocator or 'glibc'}",
                 f"{statistics.median(ratios):.3f}x ({min(ratios):.3f} to {max(ratios):.3f})",
                 statistics.median(ratios) < 1.05)
        # It is too slow for the same work, so its start-up is measured and taken off.
        seconds = [timed("heaptrack", "-o", "heap", "./churn", kind, count)
                   for count in (0, rounds // 10)]
        show(f"{kind}, under heaptrack",
             f"{(seconds[1] - seconds[0]) / timed('./churn', kind, rounds) * 10:.1f}x")
