/* Looking into another process: what is listed, what is drawn, and that nothing is changed. */
#include "pirate/occupancy/scout.h"
#include "pirate/occupancy/strata.h"
#include "tests/support/check.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MIB = 1 << 20, AREA_BYTES = 8 * MIB };

char probed_table[MIB];

/* Between two inaccessible pages, so that it is a mapping of its own. */
static char *map_area(int flags)
{
    char *area =
        mmap(NULL, AREA_BYTES + 2 * (size_t)getpagesize(), PROT_NONE, flags | MAP_ANONYMOUS, -1, 0);
    area += getpagesize();
    CU_ASSERT(mprotect(area, AREA_BYTES, PROT_READ | PROT_WRITE) == 0);
    madvise(area, AREA_BYTES, MADV_NOHUGEPAGE);
    return area;
}

static void read_pages(const char *area, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += getpagesize())
        (void)*(const volatile char *)(area + at);
}

/* It has read the shared area, if there is one, and waits to be killed. */
static pid_t start_child(const char *shared, bool churns)
{
    int ready[2];
    char byte = 0;
    CU_ASSERT(pipe(ready) == 0);
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        read_pages(shared, shared ? AREA_BYTES : 0);
        close(ready[1]);
        while (churns || pause()) {
            char *brief =
                mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            munmap(memset(brief, 1, MIB), MIB);
        }
    }
    close(ready[1]);
    CU_ASSERT(read(ready[0], &byte, 1) == 0);
    close(ready[0]);
    return pid;
}

static void end_child(pid_t pid)
{
    int status = 0;
    CU_ASSERT(kill(pid, SIGKILL) == 0 && waitpid(pid, &status, 0) == pid &&
              WTERMSIG(status) == SIGKILL);
}

/* Of a survey of those processes, the bytes that have that name. */
static double listed_bytes(const pid_t *pids, size_t count, struct named_range range,
                           const char *name)
{
    g_autoptr(GArray) list = g_array_append_vals(pids_new(), pids, count);
    g_autoptr(GArray) ranges =
        g_array_append_vals(g_array_new(false, false, sizeof range), &range, 1);
    Symbols *symbols = symbols_new();
    GStringChunk *texts = g_string_chunk_new(256);
    Survey *survey = survey_begin(list, ranges, symbols, texts);
    double bytes = 0;
    while (survey_step(survey))
        continue;
    for (size_t i = 0; i < survey->spans->len; i++) {
        const struct span *span = &g_array_index(survey->spans, struct span, i);
        bytes += g_strcmp0(span->name, name) == 0
                     ? __builtin_popcountll(span->pages) * getpagesize()
                     : 0;
    }
    survey_free(survey);
    g_string_chunk_free(texts);
    symbols_free(symbols);
    return bytes;
}

static double listed_in(const pid_t *pids, size_t count, const char *area)
{
    return listed_bytes(pids, count, (struct named_range){(uintptr_t)area, AREA_BYTES, "area"},
                        "area");
}

static void shared_pages_count_once_and_the_page_of_zeros_not_at_all(void)
{
    char *forked = map_area(MAP_PRIVATE), *shared = map_area(MAP_SHARED),
         *sparse = map_area(MAP_PRIVATE);
    memset(forked, 1, AREA_BYTES);
    memset(shared, 1, AREA_BYTES);
    memset(sparse, 1, MIB);
    read_pages(sparse + AREA_BYTES / 2, AREA_BYTES / 2);
    pid_t pids[] = {start_child(shared, false), start_child(shared, false)};
    for (size_t count = 1; count <= 2; count++) {
        CHECK_EQUAL(listed_in(pids, count, forked), AREA_BYTES);
        CHECK_EQUAL(listed_in(pids, count, shared), AREA_BYTES);
        CHECK_EQUAL(listed_in(pids, count, sparse), MIB);
    }
    end_child(pids[0]);
    end_child(pids[1]);
}

static void a_variable_is_known_by_its_symbol(void)
{
    memset(probed_table, 1, sizeof probed_table);
    pid_t pid = start_child(NULL, false);
    if (HAVE_ELFUTILS)
        CHECK_NEAR(listed_bytes(&pid, 1, (struct named_range){0}, "probed_table"), MIB,
                   getpagesize());
    else
        printf("[skipped: built without elfutils] ");
    end_child(pid);
}

static void devices_and_the_kernels_own_pages_are_left_alone(void)
{
    static const char *const ordinary[] = {"",
                                           "[heap]",
                                           "[anon:jemalloc]",
                                           "/usr/bin/xz",
                                           "/dev/shm/PostgreSQL.1",
                                           "/SYSV00000000 (deleted)"};
    static const char *const special[] = {"[vvar]",
                                          "[vsyscall]",
                                          "/dev/nvidia0",
                                          "anon_inode:[perf_event]",
                                          "/sys/bus/pci/devices/0/resource0",
                                          "socket:[1]"};
    for (size_t i = 0; i < G_N_ELEMENTS(ordinary); i++) {
        CU_ASSERT(is_ordinary_memory(&(struct mapping){.name = ordinary[i], .readable = true}));
        CU_ASSERT_FALSE(is_ordinary_memory(&(struct mapping){.name = ordinary[i]}));
        CU_ASSERT_FALSE(
            is_ordinary_memory(&(struct mapping){.name = special[i], .readable = true}));
    }
}

/* Which pages are present, and which of them are the process's alone. */
static GBytes *page_states(pid_t pid, const char *area)
{
    size_t count = AREA_BYTES / getpagesize();
    uint64_t *entries = g_new0(uint64_t, count);
    struct peephole peephole = {0};
    CU_ASSERT(peephole_open(&peephole, pid) &&
              peephole_pages(&peephole, (uintptr_t)area, entries, count));
    peephole_close(&peephole);
    for (size_t i = 0; i < count; i++)
        entries[i] &= PAGE_PRESENT | PAGE_EXCLUSIVE;
    return g_bytes_new_take(entries, count * sizeof *entries);
}

static void probe_until(Scout *scout, uint32_t probes)
{
    for (uint32_t made = 0; made < probes;) {
        scout_open_window(scout);
        for (int step = 0; step < 1000; step++)
            scout_step(scout);
        scout_close_window(scout);
        const Occupancy *found = scout_findings(scout);
        made += found->strata[0]->probes + found->strata[1]->probes + found->noisy_probes;
    }
}

static void probing_copies_no_page_and_faults_none_in(void)
{
    char *areas[] = {map_area(MAP_PRIVATE), map_area(MAP_PRIVATE), map_area(MAP_SHARED)};
    GBytes *before[G_N_ELEMENTS(areas)];
    memset(areas[0], 1, AREA_BYTES);
    for (size_t at = 0; at < AREA_BYTES; at += 3 * (size_t)getpagesize())
        areas[1][at] = areas[2][at] = 1;
    pid_t still = start_child(NULL, false), churning = start_child(NULL, true);
    g_autoptr(Tree) tree = tree_new();
    g_autoptr(GArray) no_ranges = g_array_new(false, false, sizeof(struct named_range));
    g_autoptr(Scout) scout = scout_new(1e9, 0, NULL); /* so that no probe counts as noisy */
    CU_ASSERT(scout && tree_add(tree, still) && tree_add(tree, churning));
    for (size_t i = 0; i < G_N_ELEMENTS(areas); i++)
        before[i] = page_states(still, areas[i]);
    scout_brief(scout, tree, no_ranges);
    probe_until(scout, 4000);
    end_child(churning);
    probe_until(scout, 500);
    for (size_t i = 0; i < G_N_ELEMENTS(areas); i++) {
        g_autoptr(GBytes) after = page_states(still, areas[i]);
        CU_ASSERT(g_bytes_equal(before[i], after));
        g_bytes_unref(before[i]);
    }
    end_child(still);
}

static void a_page_that_has_gone_is_not_brought_back(void)
{
    char *area = map_area(MAP_PRIVATE);
    struct prober prober;
    unsigned char present;
    CU_ASSERT(prober_open(&prober, 100, 0));
    *area = 1;
    CU_ASSERT(probe_page(&prober, &prober.self, (uintptr_t)area, 0).outcome <= PROBE_NOISY);
    madvise(area, AREA_BYTES, MADV_DONTNEED);
    CHECK_EQUAL(probe_page(&prober, &prober.self, (uintptr_t)area, 1).outcome, PROBE_ABSENT);
    CU_ASSERT(mincore(area, 1, &present) == 0 && !(present & 1));
    prober_close(&prober);
}

static void a_coarse_timer_is_refused(void)
{
    GError *error = NULL;
    CU_ASSERT_PTR_NULL(scout_new(4, 0, &error));
    CHECK_REFUSED(error, "too coarse");
}

static struct probe judge(struct prober *prober, double added, double noise, bool flushed)
{
    /* Every other read also ages the page. */
    return judge_reads(prober, (double[]){3000, 1100, 1000, 1100 + noise, 1000 + added, 1100, 1000},
                       flushed);
}

static void the_limits_follow_the_controls_and_noise_is_dropped(void)
{
    struct prober prober = {.miss_ticks = 100, .lenient_limit = 0.8, .private_bytes = 1 << 20};
    for (int i = 0; i < 500; i++)
        judge(&prober, i % 2 ? 190 : 210, 0, true);
    CHECK_BETWEEN(prober.miss_ticks, 188, 213); /* a step beyond either */
    CU_ASSERT(judge(&prober, 60, 0, false).hit[LIMIT_STRICT]);
    CU_ASSERT_FALSE(judge(&prober, 140, 0, false).hit[LIMIT_FITTED]);
    for (int i = 0; i < 100; i++)
        prober_note_hot(&prober, judge(&prober, i % 3 ? 60 : 140, 0, false), 3 << 20);
    CU_ASSERT(judge(&prober, 140, 0, false).hit[LIMIT_FITTED] &&
              !judge(&prober, 140, 0, false).hit[LIMIT_STRICT]);
    /* Cold memory on a nearer node than the controls' looks the same, but there is too much. */
    for (int i = 0; i < 200; i++)
        prober_note_hot(&prober, judge(&prober, 140, 0, false), 64 << 20);
    CU_ASSERT_FALSE(judge(&prober, 140, 0, false).hit[LIMIT_FITTED] ||
                    judge(&prober, 140, 0, false).hit[LIMIT_MIDDLE]);
    for (int noisy = 1; noisy < PROBE_READS; noisy++) {
        double reads[PROBE_READS] = {3000, 1100, 1000, 1100, 1060, 1100, 1000};
        reads[noisy] += 300;
        CHECK_EQUAL(judge_reads(&prober, reads, false).outcome,
                    noisy == 4 ? PROBE_KEPT : PROBE_NOISY);
    }
}

static void widely_spread_misses_do_not_make_cold_memory_pass_for_hot(void)
{
    struct prober prober = {.miss_ticks = 200, .lenient_limit = 0.8};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct moments passed = {0};
    for (int i = 0; i < 10000; i++)
        moments_add(
            &passed,
            judge(&prober, g_rand_double_range(random, 110, 290), 0, true).hit[LIMIT_MIDDLE]);
    CHECK_NEAR(passed.mean, 0.08, 0.01); /* 0.28 with a fixed limit */
    for (int i = 0; i < 1000; i++)
        judge(&prober, i % 2 ? 190 : 210, 0, true);
    CU_ASSERT(judge(&prober, 145, 0, false).hit[LIMIT_MIDDLE]);
}

static void long_reads_are_used_only_where_short_ones_hide_a_miss(void)
{
    CHECK_EQUAL(better_length((double[]){25, 98, 400}, (double[]){170, 270, 500}, 3), LONG_READ);
    CHECK_EQUAL(better_length((double[]){150, 210, 400}, (double[]){130, 340, 500}, 3), SHORT_READ);
    CHECK_EQUAL(better_length((double[]){180, 200, 400}, (double[]){190, 230, 900}, 3), SHORT_READ);
    /* A prefetcher that fetches the probed line with its neighbour spoils them. */
    CHECK_EQUAL(better_length((double[]){25, 98, 400}, (double[]){0, 25, 500}, 3), SHORT_READ);
}

static void a_quick_miss_of_a_long_read_is_not_taken_for_a_far_cache(void)
{
    struct prober prober = {.miss_ticks = 270, .lenient_limit = 0.8, .length = LONG_READ};
    for (int i = 0; i < 1000; i++) {
        judge(&prober, i % 2 ? 265 : 275, 0, true);
        prober_note_hot(&prober, judge(&prober, 170, 0, false), 64 << 20);
    }
    CU_ASSERT_FALSE(prober.far_is_memory || judge(&prober, 170, 0, false).hit[LIMIT_MIDDLE]);
    CU_ASSERT(judge(&prober, 110, 0, false).hit[LIMIT_FITTED] &&
              !judge(&prober, 110, 0, false).hit[LIMIT_STRICT]);
}

static void a_probe_stays_in_its_page_and_never_times_a_line_that_it_just_brought_in(void)
{
    enum { TURNS = 48, REMEMBERED = 6 };
    const uint64_t page_bytes = getpagesize();
    for (uint64_t page = page_bytes; page < 200 * page_bytes; page += page_bytes)
        for (uint64_t turn = 0; turn < 2 * (uint64_t)TURNS; turn++) {
            enum read_length length = turn < TURNS ? SHORT_READ : LONG_READ;
            struct lines now = lines_of(page, turn, length);
            CU_ASSERT(MIN(now.other, now.probed) >= page && 2 * now.bytes >= length &&
                      MAX(now.other, now.probed) + now.bytes <= page + page_bytes);
            CU_ASSERT(now.probed - now.other >= now.bytes);
            for (uint64_t later = 1; later <= REMEMBERED; later++) {
                uint64_t probed = lines_of(page, turn + later, length).probed;
                CU_ASSERT(probed != now.probed && probed - now.other >= now.bytes);
            }
        }
}

static void hits_that_noise_hides_are_made_up_for(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int cached = 0; cached < 2; cached++) {
        struct prober prober = {.miss_ticks = 200, .lenient_limit = 0.8, .kept_share = 0.5};
        double kept = 0, hits = 0;
        for (int i = 0; i < 100000; i++) {
            double reads[PROBE_READS] = {3000, 1100, 1000, 1100, cached ? 1060 : 1200, 1100, 1000};
            for (int read = 0; read < PROBE_READS; read++)
                reads[read] += g_rand_double(random) < 0.15 ? 300 : 0;
            struct probe probe = judge_reads(&prober, reads, false);
            kept += probe.outcome == PROBE_KEPT;
            hits += probe.hit[LIMIT_STRICT];
        }
        CHECK_BETWEEN(hits / kept, cached - 0.04, cached + 0.04); /* 0.85 without */
    }
    struct prober disturbed = {.miss_ticks = 200, .lenient_limit = 0.8, .kept_share = 0.1};
    const double reads[] = {3000, 1100, 1000, 1100, 1060, 1400, 1000};
    CU_ASSERT_FALSE(judge_reads(&disturbed, reads, false).hit[LIMIT_STRICT]);
}

static void nothing_is_learnt_while_the_core_is_disturbed(void)
{
    struct prober prober = {.miss_ticks = 100, .kept_share = 0.2, .best_kept_share = 0.9};
    judge(&prober, 500, 0, true);
    CHECK_EQUAL(prober.miss_ticks, 100);
    prober.best_kept_share = 0.3; /* on this machine it is never better */
    judge(&prober, 500, 0, true);
    CHECK_BETWEEN(prober.miss_ticks, 100.5, 102);
}

static void a_few_far_reads_of_much_memory_are_chance(void)
{
    struct prober prober = {.miss_ticks = 200, .lenient_limit = 0.8, .private_bytes = 1 << 20};
    for (int i = 0; i < 1000; i++) {
        judge(&prober, i % 3 ? 201 : 140, 0, true);
        prober_note_hot(&prober, judge(&prober, i % 5 < 2 ? 140 : 300, 0, false), 30 << 20);
    }
    CU_ASSERT_FALSE(prober.far_is_memory);
    /* Nor do the far reads of a private cache count for cold memory that was briefly taken for hot.
     */
    for (int i = 0; i < 2000; i++)
        prober_note_hot(&prober, judge(&prober, 140, 0, false), 1 << 20);
    for (int i = 0; i < 100; i++)
        prober_note_hot(&prober, judge(&prober, i % 3 ? 300 : 140, 0, false), 16 << 20);
    CU_ASSERT_FALSE(prober.far_is_memory);
}

static void hot_memory_is_found_and_the_estimate_stays_unbiased(void)
{
    enum { SPANS = 2000, FIRST_HOT = 700, HOT_SPANS = 12, ROUNDS = 20000 };
    const double span_bytes = SPAN_PAGES * (double)getpagesize(), held_share = 0.6;
    g_autoptr(GArray) spans = g_array_new(false, false, sizeof(struct span));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Strata *strata = strata_new();
    double estimate = 0;
    for (size_t i = 0; i < SPANS; i++)
        g_array_append_val(spans,
                           ((struct span){1, (uint64_t)((double)i * span_bytes), UINT64_MAX}));
    for (int round = -ROUNDS; round < ROUNDS; round++)
        for (enum stratum stratum = 0; stratum < STRATA; stratum++) {
            if (round % 1000 == 0)
                strata_replace(strata, spans);
            double bytes = (double)strata_bytes(strata, stratum);
            if (bytes == 0)
                continue;
            struct draw draw = strata_draw(strata, stratum);
            bool hit = draw.index - FIRST_HOT < HOT_SPANS && g_rand_double(random) < held_share;
            estimate += round >= 0 && hit ? bytes / ROUNDS : 0;
            strata_learn(strata, &draw, hit);
        }
    CHECK_NEAR(estimate / span_bytes, held_share * HOT_SPANS, 0.25);
    CHECK_BETWEEN((double)strata_bytes(strata, STRATUM_HOT) / span_bytes, HOT_SPANS, HOT_SPANS + 2);
    strata_free(strata);
}

CU_TestInfo TESTS[] = {
    TEST(shared_pages_count_once_and_the_page_of_zeros_not_at_all),
    TEST(a_variable_is_known_by_its_symbol),
    TEST(devices_and_the_kernels_own_pages_are_left_alone),
    TEST(probing_copies_no_page_and_faults_none_in),
    TEST(a_page_that_has_gone_is_not_brought_back),
    TEST(a_coarse_timer_is_refused),
    TEST(the_limits_follow_the_controls_and_noise_is_dropped),
    TEST(widely_spread_misses_do_not_make_cold_memory_pass_for_hot),
    TEST(long_reads_are_used_only_where_short_ones_hide_a_miss),
    TEST(a_quick_miss_of_a_long_read_is_not_taken_for_a_far_cache),
    TEST(a_probe_stays_in_its_page_and_never_times_a_line_that_it_just_brought_in),
    TEST(hits_that_noise_hides_are_made_up_for),
    TEST(nothing_is_learnt_while_the_core_is_disturbed),
    TEST(a_few_far_reads_of_much_memory_are_chance),
    TEST(hot_memory_is_found_and_the_estimate_stays_unbiased),
    CU_TEST_INFO_NULL};
