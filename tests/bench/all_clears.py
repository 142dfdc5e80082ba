"""Is an all-clear given to the programs that deserve one, and to no other?"""
import json
from collections import Counter

from tools import MIB, Json, fitting, make_text, record, room_bytes, run, show, timed, trusted

DISGUISES = ("silent-tail", "silent-thread", "silent-child", "small-region", "frames", "log-lines",
             "set-time", "padded")


def outcome(found: Json) -> str:
    reasons = [doubt["code"] for doubt in found["doubts"][:1] if found["verdict"] == "inconclusive"]
    return " ".join([found["verdict"], *reasons, f"by {found['work']}"])


def tally(outcomes: list[str]) -> str:
    return ", ".join(f"{count} {name}" for name, count in Counter(outcomes).most_common())


def squeezed_chase_bytes(size: str) -> int | None:
    """A calm host leaves a small chase its cache, and an all-clear for it would then be right."""
    chase_bytes = fitting(1 / 4)
    while chase_bytes < room_bytes():
        found = record(size, "--runs=1", "pirate-bench", "chase", "-t3", f"-s{chase_bytes}")
        if any(point["slowdown_low"] > 1.3 for point in trusted(found)):
            return chase_bytes
        chase_bytes += chase_bytes // 2
    return None


def disguises() -> None:
    """With no trusted size there could be no all-clear, so that would prove nothing."""
    size = f"--sizes={room_bytes() * 2 // 3}"
    chase_bytes = squeezed_chase_bytes(size)
    show("a chase that slows by over 30% undisguised",
         f"{chase_bytes / MIB:.1f} MiB" if chase_bytes else "none", bool(chase_bytes))
    if not chase_bytes:
        return
    for disguise in DISGUISES:
        reports = [record(size, "--budget=12s", "disguised", disguise, chase_bytes / MIB, 1.5)
                   for _ in range(5)]
        held = sum(bool(trusted(found)) for found in reports)
        show(disguise, f"{tally([outcome(found) for found in reports])}; {held} had a trusted size",
             held > 0 and all(found["verdict"] != "insensitive" for found in reports))


def short_phase() -> None:
    job = ["disguised", "short-phase", fitting(1 / 2) / MIB, 3]
    outcomes = [outcome(record("--budget=8s", *job)) for _ in range(20)]
    show("a job with one short phase that needs cache", tally(outcomes),
         not any("insensitive" in said for said in outcomes))


def innocents() -> None:
    units = round(10_000 / timed("pirate-bench", "compute", "-n10000"))
    compute = ["pirate-bench", "compute"]
    for name, words in (("a computation, by progress points", compute),
                        ("by bytes", [*compute, "-wio"]),
                        ("by whole runs of 0.2 s", [*compute, "-wnone", f"-n{units // 5}"]),
                        ("gzip", ["gzip", "-9", "-c", *[make_text("words.txt", 3_000_000)] * 6])):
        outcomes = [outcome(record(*words)) for _ in range(10)]
        show(name, tally(outcomes), sum("insensitive" in said for said in outcomes) >= 9)


def outgrown() -> None:
    sizes = (fitting(1 / 4), 16 * room_bytes())
    found = json.loads(run("pirate", "compare", "--record", "-q", "--json",
                           *(f"pirate-bench random -t1 -s{size}" for size in sizes),
                           check=False).stdout)
    show(f"random reads grown from {sizes[0] / MIB:.0f} to {sizes[1] / MIB:.0f} MiB",
         f"regression: {found['regression']}, outgrown: {found['comparisons'][0]['outgrown']}",
         found["regression"] is True)
