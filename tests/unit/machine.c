#include "analysis/samples/evidence.h"
#include "pirate/counters/trial.h"
#include "pirate/machine/host.h"
#include "pirate/machine/placement.h"
#include "pirate/pressure/cache/latency.h"
#include "tests/support/check.h"

static void each_cpu_gets_its_own_llc_events(void)
{
    static const struct {
        struct cpu_identity cpu;
        size_t count;
        uint64_t misses;
    } cases[] = {
        {{"GenuineIntel", 6, 85}, 2, 0x412e},      {{"AuthenticAMD", 0x17, 0x31}, 3, 0x5843},
        {{"AuthenticAMD", 0x19, 0x01}, 3, 0x5c44}, {{"AuthenticAMD", 0x19, 0x11}, 3, 0xdc44},
        {{"AuthenticAMD", 0x1a, 0x02}, 3, 0xdc44}, {{"Arm", 0, 0}, 2, 0x10002},
        {{"AuthenticAMD", 0x15, 0x01}, 0, 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct event events[MOST_LLC_EVENTS] = {{0}};
        CHECK_EQUAL(llc_events(&(struct pmu){cases[i].cpu}, events), cases[i].count);
        CHECK_EQUAL(events[1].attr.config, cases[i].misses);
    }
}

static void events_go_to_the_pmu_of_their_core(void)
{
    scratch_file("hybrid/sys/bus/event_source/devices/cpu_core/cpus", "0-11\n");
    scratch_file("hybrid/sys/bus/event_source/devices/cpu_core/type", "4\n");
    CHECK_EQUAL(hybrid_pmu_type(scratch_path("hybrid"), 2), 0);
    scratch_file("hybrid/sys/bus/event_source/devices/cpu_atom/cpus", "12-19\n");
    scratch_file("hybrid/sys/bus/event_source/devices/cpu_atom/type", "10\n");
    CHECK_EQUAL(hybrid_pmu_type(scratch_path("hybrid"), 2), 4);

    struct pmu pmu = {.type = hybrid_pmu_type(scratch_path("hybrid"), 13)};
    struct event event;
    CU_ASSERT(event_parse(&pmu, "instructions", &event, NULL));
    CHECK_EQUAL(event.attr.config, UINT64_C(10) << 32 | PERF_COUNT_HW_INSTRUCTIONS);
    CU_ASSERT_FALSE(event_parse(&pmu, "raw:0151", &event, NULL));
    CU_ASSERT(event_parse(&pmu, "raw:0x412e", &event, NULL));
    CU_ASSERT(event.attr.type == 10 && event.attr.config == 0x412e && event.attr.exclude_kernel);
}

static void multiplexed_counts_are_scaled_and_missing_ones_marked(void)
{
    struct counter_reading before = {.counted = 5}, after = {5, 1000, 250, {10, 0, 20}};
    uint64_t counts[3];
    PerfCtrSample sample = {.n_ctr = 3, .ctr = counts};
    counters_subtract(&before, &after, &sample);
    CU_ASSERT(counts[0] == 40 && counts[2] == 80 && sample.uncounted == 2 &&
              sample_multiplexed(&sample));
    after.running_ns = 0;
    counters_subtract(&before, &after, &sample);
    CU_ASSERT(counts[0] == 0 && sample.uncounted == 7);
}

static void counters_that_mislead_fail_their_trial(void)
{
    static const struct event_set set = {
        .count = 2,
        .events = {{.name = "instructions", .role = ROLE__INSTRUCTIONS},
                   {.name = "cycles", .role = ROLE__CYCLES}}};
    g_autofree char *zero = judge_trial(&set, 3, &(PerfCtrSample){.ctr = (uint64_t[]){90000, 0}});
    g_autofree char *idle =
        judge_trial(&set, 3, &(PerfCtrSample){.ctr = (uint64_t[]){0, 0}, .uncounted = 3});
    CHECK_HAS(zero, "cycles reads zero");
    CHECK_HAS(idle, "never run");
    CU_ASSERT_PTR_NULL(judge_trial(&set, 3, &(PerfCtrSample){.ctr = (uint64_t[]){90000, 50000}}));
}

static void a_coarse_timer_is_not_believed(void)
{
    double hits[100], misses[100];
    for (size_t i = 0; i < 100; i++) {
        hits[i] = i % 3 == 0;
        misses[i] = 1 + (i % 2);
    }
    CU_ASSERT_FALSE(latencies_separate(hits, misses, 100));
    for (size_t i = 0; i < 100; i++)
        misses[i] += 3;
    CU_ASSERT(latencies_separate(hits, misses, 100));
}

static void the_tightest_quota_above_us_counts(void)
{
    scratch_file("v2/proc/self/cgroup", "0::/a/b\n");
    scratch_file("v2/sys/fs/cgroup/a/b/cpu.max", "max 100000\n");
    CU_ASSERT(isinf(host_cpu_quota(scratch_path("v2"))));
    scratch_file("v2/sys/fs/cgroup/a/cpu.max", "150000 100000\n");
    CHECK_EQUAL(host_cpu_quota(scratch_path("v2")), 1.5);
    scratch_file("v1/proc/self/cgroup", "3:cpuset:/\n2:cpu,cpuacct:/docker/x\n");
    scratch_file("v1/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
    scratch_file("v1/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    CHECK_EQUAL(host_cpu_quota(scratch_path("v1")), 0.5);
}

static void throttling_at_any_level_shows(void)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    scratch_file("nested/proc/self/cgroup", "0::/a\n");
    scratch_file("nested/sys/fs/cgroup/cpu.stat", "throttled_usec 900\n");
    scratch_file("nested/sys/fs/cgroup/a/cpu.stat", "throttled_usec 5\n");
    CHECK_EQUAL(host_state(scratch_path("nested"), &cpus, 0, 0).throttled_ns, 905000);
    scratch_file("nested/proc/self/cgroup", "0::/\n");
    CHECK_EQUAL(host_state(scratch_path("nested"), &cpus, 0, 0).throttled_ns, 900000);
    scratch_file("nested/proc/7/cgroup", "0::/a\n");
    CHECK_EQUAL(host_state(scratch_path("nested"), &cpus, 0, 7).target_throttled_ns, 5000);
}

static void the_host_state_covers_our_cpus(void)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(1, &cpus);
    scratch_file("host/proc/stat",
                 "cpu  0 0 0 0 0 0 0 12 0 0\ncpu0 0 0 0 0 0 0 0 5 0 0\ncpu1 0 0 0 0 0 0 0 7 0 0\n");
    scratch_file("host/proc/loadavg", "1.25 0.50 0.10 1/100 42\n");
    HostState state = host_state(scratch_path("host"), &cpus, 1, 0);
    CU_ASSERT(state.load == 1.25 && state.steal_ns == 70000000 && !state.has_frequency_khz);
}

static void energy_survives_a_wrap(void)
{
    const char *counter = "rapl/sys/class/powercap/intel-rapl:0/energy_uj";
    scratch_file("rapl/sys/class/powercap/intel-rapl:0/name", "package-0\n");
    scratch_file("rapl/sys/class/powercap/intel-rapl:0/max_energy_range_uj", "1000\n");
    scratch_file("rapl/sys/class/powercap/intel-rapl:1/name", "psys\n");
    scratch_file("rapl/sys/class/powercap/intel-rapl:1/energy_uj", "1\n");
    scratch_file(counter, "900\n");
    struct energy_meter meter = energy_start(scratch_path("rapl"));
    scratch_file(counter, "50\n");
    energy_update(&meter);
    CU_ASSERT(meter.packages == 1 && meter.total_uj == 150);
}

static void an_arm_machine_is_told_by_its_firmware(void)
{
    static const struct {
        const char *file, *text;
        enum hypervisor found;
    } cases[] = {{"sys/class/dmi/id/product_name", "Mt. Jade", HYPERVISOR_ABSENT},
                 {"sys/class/dmi/id/product_name", "KVM Virtual Machine", HYPERVISOR_PRESENT},
                 {"proc/device-tree/compatible", "linux,dummy-virt", HYPERVISOR_PRESENT},
                 {"sys/hypervisor/type", "xen", HYPERVISOR_PRESENT},
                 {"sys/nothing", "", HYPERVISOR_UNKNOWN}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *root = g_strdup_printf("arm%zu", i),
                        *path = g_build_filename(root, cases[i].file, NULL);
        scratch_file(path, cases[i].text);
        CHECK_EQUAL(host_hypervisor(scratch_path(root), HYPERVISOR_UNKNOWN), cases[i].found);
    }
    scratch_file("ec2/sys/class/dmi/id/sys_vendor", "Amazon EC2");
    CHECK_EQUAL(host_hypervisor(scratch_path("ec2"), HYPERVISOR_UNKNOWN), HYPERVISOR_PRESENT);
    scratch_file("ec2/sys/class/dmi/id/product_name", "c7g.metal");
    CHECK_EQUAL(host_hypervisor(scratch_path("ec2"), HYPERVISOR_UNKNOWN), HYPERVISOR_ABSENT);
}

static void one_failed_check_among_dozens_rejects_nothing(void)
{
    PerfHeader header = {.t_setup = &(PerfHeader__TargetSetup){.n_ctr = 0},
                         .p_setup = &(PerfHeader__PirateSetup){.sibling = false}};
    struct counter_roles roles = counter_roles(&header);
    PerfCtrDump frame = {.n_p_sample = 24, .cache_checks = 48, .cache_apart = 2};
    CHECK_EQUAL(sample_fault(&header, &roles, &frame), FINDING_NONE);
    frame.cache_apart = 12;
    CHECK_EQUAL(sample_fault(&header, &roles, &frame), FINDING_APART);
}

static void placing_keeps_to_a_quota_and_leaves_room_for_a_client(void)
{
    g_setenv("HWLOC_SYNTHETIC", "pack:1 l3:1(size=268435456) l2:8(size=1048576) core:1 pu:1", true);
    g_autoptr(Topology) topology = topology_load(NULL);
    g_unsetenv("HWLOC_SYNTHETIC");
    struct placement_request request = {.cpu_quota = 3.5};
    struct placement placement;
    GError *error = NULL;
    CU_ASSERT(place_target(topology, &request, NULL, &placement, NULL) &&
              place_pirates(topology, &request, 128 << 20, &placement, NULL));
    CHECK_EQUAL(CPU_COUNT(&placement.pirates), 2);
    place_client(topology, true, &placement);
    widen_target(topology, topology_available(topology), &placement);
    CHECK_EQUAL(CPU_COUNT(&placement.client), 3);
    CHECK_EQUAL(CPU_COUNT(&placement.target), 3);
    request.pirate_count = 3;
    CU_ASSERT_FALSE(place_pirates(topology, &request, 0, &placement, &error));
    CHECK_REFUSED(error, "CPU quota of 3.50");
}

CU_TestInfo TESTS[] = {
    TEST(an_arm_machine_is_told_by_its_firmware),
    TEST(one_failed_check_among_dozens_rejects_nothing),
    TEST(placing_keeps_to_a_quota_and_leaves_room_for_a_client),
    TEST(each_cpu_gets_its_own_llc_events),
    TEST(events_go_to_the_pmu_of_their_core),
    TEST(multiplexed_counts_are_scaled_and_missing_ones_marked),
    TEST(counters_that_mislead_fail_their_trial),
    TEST(a_coarse_timer_is_not_believed),
    TEST(the_tightest_quota_above_us_counts),
    TEST(throttling_at_any_level_shows),
    TEST(the_host_state_covers_our_cpus),
    TEST(energy_survives_a_wrap),
    CU_TEST_INFO_NULL,
};
