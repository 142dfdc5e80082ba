"""Bandits, real neighbours and pairs."""
import json
import re
import statistics
import subprocess
import time
from collections import Counter

from tools import (MIB, cached_reader, cpu_time, fitting, plan, record, room_bytes, run, show,
                   timed)


def peer_gb_per_s(cpu: int) -> float:
    pin = ["taskset", "-c", str(cpu)]
    text = subprocess.check_output([*pin, "sysbench", "memory", "--memory-block-size=512M",
                                    "--memory-oper=read", "--time=1", "run"], text=True)
    text += subprocess.run([*pin, "stress-ng", "--stream=1", "--timeout=6"], text=True,
                           capture_output=True).stderr
    rates = re.findall(r"([\d.]+) (?:MiB/sec|MB read/sec)", text)
    return max(map(float, rates)) * MIB / 1e9


def bandit() -> None:
    rates, peers, kept = [], [], []
    for _ in range(3):
        found = record("--pressure=bandwidth", "pirate-bench", "random", f"-s{fitting(1 / 4)}")
        top, alone = found["bandwidth"]["points"][-1], found["points"][0]
        rates.append(top["gb_per_s"])
        if top["target_bytes"] and alone["target_bytes"]:
            kept.append(top["target_bytes"] / alone["target_bytes"])
        peers.append(peer_gb_per_s(plan()["pirate_cpus"][0]))
    ratio = statistics.median(rates) / max(peers)
    show("the top rate, over the best of sysbench and stress-ng",
         f"{ratio:.2f}x ({statistics.median(rates):.1f} GB/s)", ratio >= 0.9)
    show("what a cached target holds there, of its baseline",
         ", ".join(f"{share:.0%}" for share in kept), bool(kept) and statistics.median(kept) >= 0.9)


def limits() -> None:
    scan = ["--delay=2s", "pirate-bench", "scan", "-s512M"]  # past the filling of its memory
    for name, words, right in (("a cached reader", cached_reader(), "cache"),
                               ("a large scan", scan, "bandwidth"),
                               ("a computation", ["pirate-bench", "compute"], "neither")):
        found = Counter(record("--pressure=cache,bandwidth", *words)["limited_by"]
                        for _ in range(10))
        show(name, str(dict(found)), found[right] >= 9)
    beside = record("--with=stress-ng -q --stream=1", *scan)["neighbours"][0]
    show("the scan beside stress-ng --stream", f"slows by {beside['slowdown']:.2f}")


def neighbours() -> None:
    cpus = plan()
    target = cached_reader()
    other = "pirate-bench scan -s64M -t1000"
    pinned = ["taskset", "-c", cpus["target_cpus"][0], *target]
    units = f"-n{round(0.3 * 2000 / timed(*pinned, '-n2000'))}"
    ours, by_hand = [], []
    for _ in range(5):
        ours.append(record(f"--with={other}", *target, "-t4")["neighbours"][0]["slowdown"])
        alone = together = 0.0
        for _ in range(5):
            alone += cpu_time(*pinned, units)
            with subprocess.Popen(["taskset", "-c", str(cpus["pirate_cpus"][0]),
                                   *other.split()]) as rival:
                time.sleep(0.1)
                together += cpu_time(*pinned, units)
                rival.terminate()
        by_hand.append(together / alone)
    ratio = statistics.median(ours) / statistics.median(by_hand)
    show("--with, over the same pair by hand", f"{ratio:.2f}x ({statistics.median(ours):.2f} "
         f"against {statistics.median(by_hand):.2f})", abs(ratio - 1) <= 0.15)


def pairs() -> None:
    # A larger scan is a poor bully where the cache does not keep lines that are read once.
    victim, bully = " ".join(cached_reader()), f"pirate-bench scan -s{room_bytes() * 3 // 4}"
    began = time.monotonic()
    found = json.loads(run("pirate", "pairs", "-q", "--json", "pirate-bench compute", victim,
                           bully).stdout)
    seconds = time.monotonic() - began
    show(f"pairs of three, in {seconds:.0f} s", f"bullies {found['bullies']}, victims "
         f"{found['victims']}", found["bullies"][:1] + found["victims"][:1] == [bully, victim])
