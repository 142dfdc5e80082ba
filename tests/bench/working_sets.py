"""Is what the target holds measured rightly? Each figure is from one unprivileged run of 10 s."""
import csv
import statistics
from pathlib import Path

import real_programs
from tools import MIB, NOBODY, Json, fitting, record, room_bytes, run, show, trusted

HOT_BYTES, SECONDS = 4 * MIB, 10
STEADY_MODES = ("plain", "haystack", "scattered", "field", "zeros", "children", "file")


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


def measure_mode(mode: str, *options: str) -> Json:
    return record("--runs=1", *options, "hot-data", mode, SECONDS, unprivileged=True)


def is_within(found: Json, share: float) -> bool:
    error = error_of(found, HOT_BYTES)
    return error is not None and abs(error) <= share


def passes_a_small_budget() -> bool:
    return run("pirate", "check", "pirate.pb", "--max-working-set=1M", "--strict",
               check=False).returncode == 0


def show_mode(mode: str, *options: str) -> None:
    found, passes = measure_mode(mode, *options), passes_a_small_budget()
    show(" ".join([mode, *options]), describe_need(found, HOT_BYTES) + "; PASSES 1M" * passes,
         not passes and (bool(options) or mode not in STEADY_MODES or is_within(found, 0.15)))


def hidden() -> None:
    for mode in (*STEADY_MODES, "once", "bursts"):
        show_mode(mode)


def outside() -> None:
    """It need give no figure, but it must give no wrong pass."""
    for mode in (*STEADY_MODES, "once", "bursts"):
        show_mode(mode, "--probe=outside")


def steadiness() -> None:
    errors = [error_of(measure_mode("plain"), HOT_BYTES) for _ in range(10)]
    show("plain, ten times", ", ".join("unknown" if error is None else f"{error:+.0%}"
                                       for error in errors), None not in errors)


def haystack() -> None:
    peaks = {}
    for mode in ("plain", "vast"):
        # What `time` gives would include the target's.
        # Bandits that joined one of the two would bring their own buffer.
        found = record("--runs=1", "--pressure=cache", "sh", "-c", f"hot-data {mode} {SECONDS}; "
                       f"grep VmHWM /proc/$PPID/status >peak-{mode}", unprivileged=True)
        peaks[mode] = int(Path(f"peak-{mode}").read_text().split()[1]) / 1024
    show("4 MiB inside 16 GiB", describe_need(found, HOT_BYTES), is_within(found, 0.3))
    show("the recorder's memory", f"{peaks['vast']:.0f} MiB, and {peaks['plain']:.0f} for plain",
         peaks["vast"] <= 1.5 * peaks["plain"])


def show_server(name: str, words: list[str]) -> None:
    point = record(f"--duration={SECONDS}s", *words, unprivileged=True)["points"][0]
    held, low, high = (point[f"target_bytes{end}"] for end in ("", "_low", "_high"))
    if not held:
        show(name, "unknown", False)
        return
    margin = max(high - held, held - low) / held
    show(f"{name} at the baseline", f"{held / MIB:.1f} MiB ±{margin:.1%}", margin <= 0.15)


def servers() -> None:
    for name, server in (("Redis", real_programs.redis(*NOBODY)),
                         ("PostgreSQL", real_programs.postgresql()),
                         ("H2", real_programs.h2(*NOBODY))):
        with server as words:
            show_server(name, words)


def speed_ratio(*job: object) -> float:
    """At the baseline, in pairs of short runs, since the host's speed drifts."""
    ratios = []
    for turn in range(16):
        costs = {probe: record("--runs=1", "--sizes=256K", f"--probe={probe}", *job,
                               unprivileged=True)["points"][0]["cost_per_work"]
                 for probe in ("inside", "off")[::1 if turn % 2 else -1]}
        ratios += [costs["inside"] / costs["off"]] if all(costs.values()) else []
    return float(statistics.median(ratios))


def show_speed(name: str, most: float, *job: object) -> None:
    ratio = speed_ratio(*job)
    show(f"{name}: its cost over --probe=off", f"{ratio:.3f}x", ratio <= most)


def probing() -> None:
    show_speed("a computation", 1.01, "pirate-bench", "compute", "-t1")
    show_speed("a chase", 1.01, "pirate-bench", "chase", f"-s{fitting(1 / 4)}", "-t1")
    show_speed("mapping", 1.05, "hot-data", "mapping", 1)


def holding() -> None:
    held = []
    for turn in range(10):
        most = {probe: record(f"--probe={probe}", f"--sizes={room_bytes() // 2},{room_bytes()}",
                              "--runs=1", "pirate-bench", "random",
                              "-t2")["points"][-1]["held_bytes"]
                for probe in ("inside", "off")[::1 if turn % 2 else -1]}
        held += [most["inside"] / most["off"]] if all(most.values()) else []
    show("what the pirates hold at their limit, over --probe=off",
         f"{statistics.median(held):.3f}x ({min(held):.2f} to {max(held):.2f})",
         statistics.median(held) >= 0.95)
