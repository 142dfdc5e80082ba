#!/usr/bin/env bash
# fuzz.sh BUILD SECONDS: runs the fuzzers side by side, from seeds made here.
set -euo pipefail
tests=$(dirname "$(realpath "$0")")
cd "$1"
seconds=$2
export LSAN_OPTIONS=suppressions=$tests/leaks.supp
mkdir -p corpus/stream corpus/options corpus/figures corpus/logs corpus/names

seed() {
    rm -f "corpus/stream/$1"
    tests/simulate "corpus/stream/$1" sweeps=5 sizes=2 slowdown=2 noise=0.05 "${@:2}"
}
seed marked label=x mark=y regions=1 functions=1
seed hardware hardware=1 runs=2
seed whole whole_runs=1 most_held_bytes=1000000
seed io by_io=1 apart=0.2
seed held working_set=2000000
seed sites working_set=2000000 cold_bytes=4000000 allocations=1
seed followed working_set=2000000 uncached_share=0.2 followed=1
seed figure whole_runs=1 figure=1
seed others bandit=1.2 neighbour=1.5 no_sizes=1
install -m 644 "$tests"/data/{revision-1-service,release-b6c121f,zen3-sites}.pb corpus/stream/
printf '0 1 125 0 1700000000 375000\n0 2 failed 0 1700000001 5\n' >corpus/logs/pgbench
printf '[14/Nov/2023:22:13:20 +0000] "GET / HTTP/1.1" 1700000000.375 rt=0.125\n' >corpus/logs/nginx
printf 'timeStamp;elapsed;label\r\n2023/11/14 22:13:20,250;"1,5e2";a\r\n' >corpus/logs/jmeter
printf '{"metric":"http_req_duration","type":"Point","data":{"time":1.7e9,"value":"1ms"}}\n' >corpus/logs/k6
printf '::1:4 [14/Nov/2023:22:13:20.250] in out/a 0/0/1/99/125 200 75 - - ---- 1/1\n' >corpus/logs/haproxy
printf '[2023-11-14T22:13:20.250Z] "GET / HTTP/1.1" 200 - 0 75 125 99 "-"\n' >corpus/logs/envoy
printf 'response-time,DNS+dialup,status-code,offset\n0.1,0,200,0.5\n' >corpus/logs/hey
printf '1700000000250,9,a,200,"O\nK",t,text,true\n1700000000251,5,a-0,200,OK,t,text,false\n' >corpus/logs/bare
gzip -c corpus/logs/nginx >corpus/logs/packed
iconv -t UTF-16 corpus/logs/jmeter >corpus/logs/wide
printf 'ops: 1,234,567.5 /s\ntook 12 us, 3.4M or 1.2e6\n' >corpus/figures/seed
printf '0.5\n3\n0.25' >corpus/options/range
printf '{a},{{b}}\\,\na=1\nb=' >corpus/options/list
printf 'a::B<C<d>, (e)>::operator<<(f) /g/h.js' >corpus/names/code
printf '\1\33\3\73....\1\0\0\0........' >corpus/names/table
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
{ run options 256 && run figures 512 && run names 256; } &
small=$!
status=0
{ run stream 16384 && run logs 1024; } || status=1
wait "$small" || status=1
exit "$status"
