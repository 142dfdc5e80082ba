#!/bin/busybox sh
# shellcheck shell=sh
# The emulated machine's init. It sends each case's status, output and recording to the console.
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t devtmpfs dev /dev
echo 'user:x:1000:1000::/tmp:/bin/sh' >/etc/passwd
chmod 777 /tmp
cd /tmp || exit

# try NAME USER COMMAND
try() {
    rm -f pirate.pb
    if [ "$2" = root ]; then sh -c "$3"; else su "$2" -c "$3"; fi >output 2>&1
    status=$?
    echo "CASE $1 $status $(base64 -w 0 output) -$(base64 -w 0 pirate.pb 2>/dev/null)"
}

paranoid() {
    echo "$1" >/proc/sys/kernel/perf_event_paranoid
}

if [ "$(nproc)" = 1 ]; then
    try counters root pmu-counters
    paranoid 2
    try counters-unprivileged user pmu-counters
    try helper root test-helper
    try interruptions user test-interruptions
    try one-cpu root 'pirate -- true'
else
    # The guest reports no caches, and its time runs at one instruction a nanosecond for all CPUs.
    # A spinning CPU takes long turns, so a sweep needs seconds of it, and steady work needs more.
    # shellcheck disable=SC2016
    printf '#!/bin/sh\nexec pirate-bench compute -t "${BENCH_S:-10}"\n' >bench
    chmod 755 bench
    cache='--cache-size=1M --cache-ways=16 --runs=1'
    try no-geometry root 'pirate -w 4 -c 2 -- ./bench'
    try main root "BENCH_S=25 pirate -w 4 -c 2 $cache -- ./bench"
    try two-pirates root "pirate -w 2 -c 2 -j 2 --kernel=paced $cache -- ./bench"
    try original root "pirate -c 1 -C 3 -s 262144 -o pirate.pb --sample-period=10000000 -h 1000 \
        -e PERF_COUNT_HW_CPU_CYCLES -E PERF_COUNT_HW_CPU_CYCLES -r raw:0x08 $cache ./bench"
    try all-cpus root "pirate -w 1 -c all -C 3 $cache -- pirate-bench compute -j 3 -t 10"
    try taskset root "taskset -c 0,3 pirate --dry-run --json $cache"
    mount -t cgroup2 none /sys/fs/cgroup
    echo +cpuset >/sys/fs/cgroup/cgroup.subtree_control
    mkdir /sys/fs/cgroup/two
    echo 2-3 >/sys/fs/cgroup/two/cpuset.cpus
    try cpuset root "echo 0 >/sys/fs/cgroup/two/cgroup.procs; pirate --dry-run --json $cache"
    paranoid 2
    try paranoid-2 user "pirate -w 1 $cache -- ./bench"
    paranoid 3
    try paranoid-3 user "pirate -w 1 $cache -- ./bench"
    try paranoid-3-event user "pirate -w 1 -e cycles $cache -- ./bench"
fi
poweroff -f
