"""Is what the target holds measured rightly? Each figure is from one unprivileged run of 10 s."""
import csv
import statistics

from tools import MIB, Json, fitting, record, room_bytes, run, show, timed, trusted


def measure(workload: str, size: int, cold: str) -> Json:
    return record("--runs=1", "pirate-bench", workload, f"-s{size}", f"--cold={cold}",
                  unprivileged=True)


def error_of(found: Json, size: int) -> float | None:
    held = found["working_set"]["bytes"]
    return None if held is None else float(held / size - 1)


def describe_need(found: Json, size: int) -> str:
    need, error = found["working_set"], error_of(found, size)
    if error is None:
        return "unknown: " + " ".join(warning["text"].partition("because ")[2] for warning
                                      in found["warnings"] if warning["code"] == "no-occupancy")
    return (f"{need['bytes'] / MIB:.2f} MiB ({need['low_bytes'] / MIB:.2f} to "
            f"{need['high_bytes'] / MIB:.2f}), {need['bound']}, {error:+.0%}")


def needs() -> None:
    for workload in ("random", "chase"):
        uncached = record("--runs=1", "pirate-bench", workload, "-s256M", "-t3")["points"][0]
        for share in (1 / 8, 1 / 4, 3 / 8):
            size = fitting(share)
            found = measure(workload, size, "64M")
            error = error_of(found, size)
            # Near 100%, the host left it no room, whatever its size.
            cost = found["points"][0]["cost_per_work"] / uncached["cost_per_work"]
            show(f"{workload}, {size / MIB:g} MiB beside 64 MiB",
                 f"{describe_need(found, size)}; a read costs {cost:.0%} of one from memory",
                 error is not None and abs(error) <= 0.15)


def occupancy() -> None:
    size = fitting(3 / 8)
    found = record("--runs=1", "--work=progress:timed", "self-timing", size / MIB, 10,
                   unprivileged=True)
    table = run("pirate", "export", "pirate.pb", "--table=samples").stdout.decode()
    rows = [row for row in csv.DictReader(table.splitlines())
            if row["used"] == "true" and row["kind"] == "visit" and row["sweep"] != "0"]
    for point in found["points"][:1] + trusted(found):
        own = [row for row in rows if int(row["requested_bytes"]) == point["requested_bytes"]]
        truth = size * (sum(int(row["progress_cached"] or 0) for row in own)
                        / sum(int(row["progress_timed"] or 0) for row in own))
        error = (point["target_bytes"] or 0) / truth - 1
        show(f"with {point['requested_bytes'] / MIB:.1f} MiB taken",
             f"{(point['target_bytes'] or 0) / MIB:.2f} MiB, and {truth / MIB:.2f} by its own "
             f"timing: {error:+.0%}", abs(error) <= 0.15)


def spread(values: list[float]) -> float:
    return (max(values) - min(values)) / 2 / statistics.median(values) if values else float("nan")


def steadiness() -> None:
    size = fitting(3 / 8)
    recordings = [measure("random", size, "64M") for _ in range(8)]
    held = [found["working_set"]["bytes"] for found in recordings if found["working_set"]["bytes"]]
    slowdowns = [trusted(found)[-1]["slowdown"] for found in recordings if trusted(found)]
    show(f"one working set of {size / MIB:g} MiB, eight times",
         f"±{spread(held):.1%} over the {len(held)} that gave one; its slowdown "
         f"±{spread(slowdowns):.1%}", len(held) == 8 and spread(held) <= 0.1)


def haystack() -> None:
    size = fitting(3 / 8)
    found = measure("random", size, "2G")
    error = error_of(found, size)
    show(f"{size / MIB:g} MiB beside 2 GiB", describe_need(found, size),
         error is None or abs(error) <= 0.3)


def probing() -> None:
    ways: tuple[list[str], ...] = ([], ["--no-occupancy"])
    units = round(6 / timed("pirate-bench", "compute", "-n10000") * 10000)
    ratios, held = [], []
    for turn in range(10):
        order = ways[::1 if turn % 2 else -1]
        seconds = {bool(way): timed("pirate", "-q", "--runs=1", *way, "pirate-bench", "compute",
                                    f"-n{units}") for way in order}
        ratios.append(seconds[False] / seconds[True])
        most = {bool(way): record(*way, f"--sizes={room_bytes() // 2},{room_bytes()}", "--runs=1",
                                  "pirate-bench", "random", "-t2")["points"][-1]["held_bytes"]
                for way in order}
        held += [most[False] / most[True]] if all(most.values()) else []
    show("wall time over --no-occupancy", f"{statistics.median(ratios):.3f}x",
         statistics.median(ratios) <= 1.01)
    show("what the pirates hold at their limit, over the same", f"{statistics.median(held):.3f}x "
         f"({min(held):.2f} to {max(held):.2f})", statistics.median(held) >= 0.95)
