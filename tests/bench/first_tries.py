"""Does a silent job get its curve at the first try, and soon?"""
import os
import re
import shlex
import shutil
from pathlib import Path

from tools import (cached_reader, describe, make_text, record, report, run, show, timed, trusted)

JAVA = """import java.util.*;
public class Lookups { public static void main(String[] words) {
    var table = new HashMap<Integer, Integer>(); var chance = new Random(1); long sum = 0;
    for (int i = 0; i < 50000; i++) table.put(i, i);
    for (int i = 0; i < 12000000; i++) sum += table.get(chance.nextInt(50000));
    System.out.println(sum); } }"""
NODE = """const table = new Map(); let sum = 0, state = 1;
for (let i = 0; i < 80000; i++) table.set(i, i);
for (let i = 0; i < 8e6; i++) sum += table.get((state = state * 48271 % 2147483647) % 80000);"""
PYTHON = """import random
table = {key: key for key in range(50000)}
keys = random.Random(1).choices(range(50000), k=100000)
for _ in range(60): sum(table[key] for key in keys)"""


def silent_job() -> list[str]:
    words = [*cached_reader(), "-wnone"]
    return [*words, f"-n{round(0.5 * 5000 / timed(*words, '-n5000'))}"]


def first_curve() -> None:
    found = record("--work=run", *silent_job())
    whole = len([one for one in found["run_details"] if one["kind"] != "sweeping"])
    points = len(trusted(found))
    show("trusted points of a silent job, beside the baseline", str(points), points >= 4)
    show("its runs that were used", f"{found['samples']['used']} of {whole}",
         found["samples"]["used"] >= 0.75 * whole)


def batch_jobs() -> dict[str, list[str]]:
    Path("Lookups.java").write_text(JAVA)
    if shutil.which("javac"):
        run("javac", "Lookups.java")
    words = make_text("batch.txt", 500_000)
    Path("lines.txt").write_text(Path(words).read_text().replace(" ", "\n") * 3)
    Path("unit.c").write_text("".join(
        f"int f{i}(int *a, int n) {{ int s = {i}; while (n--) s += a[n] * s / (n + {i}); "
        "return s; }\n" for i in range(250)))
    return {"java": ["java", "Lookups"], "node": ["node", "-e", NODE],
            "python3": ["python3", "-c", PYTHON], "sort": ["sort", "-o", "sorted", "lines.txt"],
            "gcc": ["gcc", "-O2", "-c", "unit.c"], "zstd": ["zstd", "-qf", "-15", words]}


def six_jobs() -> None:
    for name, job in batch_jobs().items():
        if not shutil.which(name):
            show(name, "skipped: it is not installed")
            continue
        found, commands = record("--", *job), "first"
        for warning in found["warnings"]:
            if printed := re.search(r"takes about .*?: (pirate .*)", warning["advice"]):
                run(*shlex.split(printed[1]))
                os.replace("pirate-again.pb", "pirate.pb")
                found, commands = report(), "printed"
        need, points = found["working_set"], trusted(found)
        show(f"{name}, by the {commands} command",
             f"{found['verdict']}; {describe(points[-1]) if points else 'no slowdown'}; working "
             f"set {need['bound']} {(need['high_bytes'] or 0) / 2**20:.1f} MiB; "
             f"{found['runs']} runs of {found['elapsed_ns'] / 1e9:.1f} s",
             bool(points) and need["bound"] != "unknown")
