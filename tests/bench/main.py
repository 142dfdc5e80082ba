"""main.py BUILD [NAME...]: runs benchmarks in a temporary folder, and prints each figure."""
import os
import shutil
import sys
import tempfile
from pathlib import Path

import all_clears
import costs
import curves
import first_tries
import miss_curves
import paces
import real_programs
import services
import sharing
import sites
import unharmed
import working_sets

BENCHMARKS = {benchmark.__name__: benchmark for benchmark in (
    working_sets.needs, working_sets.occupancy, working_sets.hidden, working_sets.steadiness,
    working_sets.haystack, working_sets.servers, working_sets.probing, working_sets.holding,
    working_sets.outside, unharmed.same_results, unharmed.same_answers,
    all_clears.disguises, all_clears.short_phase, all_clears.innocents,
    all_clears.outgrown, real_programs.real_programs, real_programs.unchanged,
    sharing.bandit, sharing.limits, sharing.neighbours, sharing.pairs, first_tries.first_curve,
    paces.pace, paces.pace_and_runs, paces.misses, paces.sooner,
    first_tries.six_jobs, services.tails, services.long_log,
    curves.known, curves.traffic, curves.sources, curves.programs, curves.functions, curves.alarms,
    costs.hold, costs.overhead, costs.interference, costs.cachegrind, costs.scanning,
    costs.reading, costs.recorder,
    sites.mixed_heap, sites.allocation_cost,
    miss_curves.known_misses, miss_curves.simulated_misses, miss_curves.what_if,
    miss_curves.stat_cost)}


def main() -> None:
    build, names = Path(sys.argv[1]).resolve(), sys.argv[2:] or list(BENCHMARKS)
    if not set(names) <= set(BENCHMARKS):
        sys.exit(f"the benchmarks are: {' '.join(BENCHMARKS)}")
    with tempfile.TemporaryDirectory(prefix="pirate-bench-") as folder:
        # An unprivileged user runs the programs, and records, in here.
        os.chmod(folder, 0o1777)
        for file in ("pirate/pirate", "target/pirate-bench", "target/libpirate-coz.so",
                     "tests/simulate", "tests/subject", "tests/self-timing", "tests/disguised",
                     "target/libpirate-allocations.so", "tests/mixed-heap", "tests/hot-data"):
            Path(folder, file).parent.mkdir(0o755, exist_ok=True)
            shutil.copy(build / file, Path(folder, file))
        os.environ["PATH"] = f"{folder}/pirate:{folder}/target:{folder}/tests:{os.environ['PATH']}"
        os.chdir(folder)
        for name in names:
            print(name, flush=True)
            BENCHMARKS[name]()


if __name__ == "__main__":
    main()
