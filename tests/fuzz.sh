#!/usr/bin/env bash
# fuzz.sh BUILD SECONDS: runs the fuzzers side by side, from seeds made here.
set -euo pipefail
tests=$(dirname "$(realpath "$0")")
cd "$1"
seconds=$2
export LSAN_OPTIONS=suppressions=$tests/leaks.supp
mkdir -p corpus/stream corpus/options corpus/figures

seed() {
    rm -f "corpus/stream/$1"
    tests/simulate "corpus/stream/$1" sweeps=5 sizes=2 slowdown=2 noise=0.05 "${@:2}"
}
seed marked label=x mark=y regions=1 functions=1
seed hardware hardware=1 runs=2
seed whole whole_runs=1 most_held_bytes=1000000
seed io by_io=1 apart=0.2
seed held working_set=2000000
seed figure whole_runs=1 figure=1
printf 'ops: 1,234,567.5 /s\ntook 12 us, 3.4M or 1.2e6\n' >corpus/figures/seed
if [ -n "${PIRATE_OUTSIDE_FILES:-}" ]; then
    install -m 644 "$PIRATE_OUTSIDE_FILES"/recordings/published-table.pb corpus/stream/
fi
pirate/pirate --help | grep -oE -- '--[a-z-]+' | sort -u | while read -r option; do
    printf '%s=1.5M,2-4\n-w\n4' "$option" >"corpus/options/seed$option"
done

run() {
    "tests/fuzz-$1" "corpus/$1" -seed=1 -max_total_time="$seconds" -timeout=20 -max_len="$2" \
        >"fuzz-$1.log" 2>&1 || {
        tail -n 60 "fuzz-$1.log"
        return 1
    }
    echo "fuzz-$1: $(grep '^Done' "fuzz-$1.log")"
}
{ run options 256 && run figures 512; } &
small=$!
status=0
run stream 8192 || status=1
wait "$small" || status=1
exit "$status"
