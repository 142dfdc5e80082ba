"""What the benchmarks share."""
import functools
import json
import os
import random
import resource
import shutil
import subprocess
import time
from pathlib import Path
from typing import Any

MIB = 1 << 20
Json = dict[str, Any]

# Put before a command, so that it runs with no privileges.
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] * (os.geteuid() == 0)


def run(*words: object, check: bool = True) -> subprocess.CompletedProcess[bytes]:
    """Its output is kept only for pirate's own offline commands."""
    command = [str(word) for word in words]
    offline = command[1:2] in (["report"], ["compare"], ["export"], ["doctor"], ["pairs"],
                               ["scan"], ["dump"], ["--dry-run"])
    return subprocess.run(command, check=check, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE if offline else subprocess.DEVNULL)


def timed(*words: object) -> float:
    began = time.monotonic()
    run(*words)
    return time.monotonic() - began


def report(*words: object) -> Json:
    found: Json = json.loads(run("pirate", "report", "pirate.pb", "--json", *words).stdout)
    return found


def record(*words: object, unprivileged: bool = False) -> Json:
    Path("pirate.pb").unlink(missing_ok=True)
    run(*(NOBODY if unprivileged else []), "pirate", "-q", *words)
    return report()


def plan() -> Json:
    found: Json = json.loads(run("pirate", "--dry-run", "--json").stdout)
    return found


@functools.cache
def room_bytes() -> int:
    """What one core can keep in the cache here, whatever the cache's nominal size."""
    return int(json.loads(run("pirate", "doctor", "--json").stdout)["capacity_bytes"])


def fitting(share: float) -> int:
    """On a shared host, little of a very large cache is ours."""
    return int(min(plan()["cache"]["size_bytes"], 8 * MIB) * share)


def cached_reader() -> list[str]:
    """One that fits alone, and not beside the pirates."""
    return ["pirate-bench", "random", f"-s{max(room_bytes() // 2, fitting(3 / 8))}"]


def share_of_cache(*shares: float) -> str:
    size = plan()["cache"]["size_bytes"]
    return "--sizes=" + ",".join(str(int(size * share)) for share in shares)


def trusted(found: Json) -> list[Json]:
    return [point for point in found["points"]
            if point["trusted"] and point["requested_bytes"] and point["slowdown"]]


def describe(point: Json) -> str:
    if not point["slowdown"]:
        return "none"
    return (f"{point['slowdown']:.2f} ({point['slowdown_low']:.2f} to "
            f"{point['slowdown_high']:.2f}) at {point['held_bytes'] / MIB:.1f} MiB")


def summarise(found: Json) -> str:
    points = trusted(found)
    return f"{describe(points[-1]) if points else 'no curve'}, {found['verdict']}"


def show(what: str, result: str, met: bool | None = None) -> None:
    mark = {None: "", True: "met", False: "MISSED"}[met]
    print(f"{mark:7}{what}: {result}", flush=True)


def peak_memory(*words: object) -> tuple[float, float]:
    """Seconds and MiB. A child of this interpreter would inherit its peak."""
    seconds = timed(shutil.which("time"), "-f", "%M", "-o", "peak", *words)
    return seconds, int(Path("peak").read_text()) / 1024


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_time(*words: object) -> float:
    before = children_cpu_s()
    run(*words)
    return children_cpu_s() - before


def make_text(name: str, words: int) -> str:
    """Made-up words with the frequencies of a natural language; about 7 bytes each."""
    chance = random.Random(1)
    known = ["".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=chance.randint(2, 10)))
             for _ in range(50_000)]
    weights = [1 / rank for rank in range(1, len(known) + 1)]
    Path(name).write_text(" ".join(chance.choices(known, weights, k=words)))
    return name
