/* Looking into another process: what is listed, what is drawn, and that nothing is changed. */
#include "pirate/sensor/data_names.h"
#include "pirate/sensor/sensor.h"
#include "pirate/sensor/timers.h"
#include "tests/support/check.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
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
    OpenFiles *files = open_files_new();
    Survey *survey = survey_begin(list, ranges, (struct survey_stores){symbols, texts, files});
    double bytes = 0;
    while (survey_step(survey))
        continue;
    for (size_t i = 0; i < survey->spans->len; i++) {
        const struct span *span = &g_array_index(survey->spans, struct span, i);
        bytes += strstr(span->name ? span->name : span->place, name)
                     ? __builtin_popcountll(span->pages) * getpagesize()
                     : 0;
    }
    survey_free(survey);
    open_files_free(files);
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

static void zeros_that_were_written_before_a_fork_count(void)
{
    char *area = memset(map_area(MAP_PRIVATE), 0, AREA_BYTES);
    pid_t pid = start_child(NULL, false);
    CHECK_EQUAL(listed_in(&pid, 1, area), AREA_BYTES);
    end_child(pid);
    munmap(area, AREA_BYTES);
}

static void an_open_file_counts_once_with_its_mappings(void)
{
    g_autofree char *contents = g_malloc0(AREA_BYTES);
    int fd = open(scratch_path("probed-file"), O_RDWR | O_CREAT, 0600);
    CU_ASSERT(write(fd, contents, AREA_BYTES) == AREA_BYTES);
    char *mapped = mmap(NULL, AREA_BYTES, PROT_READ, MAP_SHARED, fd, 0);
    pid_t pids[] = {start_child(NULL, false), start_child(mapped, false)};
    for (size_t i = 0; i < G_N_ELEMENTS(pids); i++) {
        CHECK_EQUAL(listed_bytes(pids + i, 2 - i, (struct named_range){0}, "probed-file"),
                    AREA_BYTES);
        end_child(pids[i]);
    }
    struct timed_line line = line_to_time((uintptr_t)mapped, (uintptr_t)mapped + 64, false),
                      again = line;
    CU_ASSERT(time_own_lines(&line, 1));
    CU_ASSERT(ftruncate(fd, 0) == 0 && !time_own_lines(&again, 1));
    munmap(mapped, AREA_BYTES);
    close(fd);
}

static void a_lease_is_not_broken(void)
{
    g_autofree char *contents = g_malloc0(MIB);
    int fd = open(scratch_path("leased-file"), O_RDWR | O_CREAT, 0600);
    pid_t pid = getpid();
    signal(SIGIO, SIG_IGN);
    CU_ASSERT(write(fd, contents, MIB) == MIB);
    CHECK_EQUAL(listed_bytes(&pid, 1, (struct named_range){0}, "leased-file"), MIB);
    if (fcntl(fd, F_SETLEASE, F_WRLCK) == 0) {
        CHECK_EQUAL(listed_bytes(&pid, 1, (struct named_range){0}, "leased-file"), 0);
        CHECK_EQUAL(fcntl(fd, F_GETLEASE), F_WRLCK);
    } else {
        printf("[skipped: this file system gives no leases] ");
    }
    close(fd);
}

static void memory_that_a_process_pages_itself_is_left_alone(void)
{
    enum { USER_MODE_ONLY = 1 };
    char *handled = memset(map_area(MAP_PRIVATE), 1, AREA_BYTES),
         *plain = memset(map_area(MAP_PRIVATE), 1, AREA_BYTES);
    int fd = (int)syscall(SYS_userfaultfd, USER_MODE_ONLY);
    struct uffdio_register range = {{(uintptr_t)handled, AREA_BYTES}, UFFDIO_REGISTER_MODE_MISSING};
    pid_t pid = getpid();
    if (ioctl(fd, UFFDIO_API, &(struct uffdio_api){UFFD_API}) == 0) {
        CU_ASSERT(ioctl(fd, UFFDIO_REGISTER, &range) == 0);
        CHECK_EQUAL(listed_in(&pid, 1, handled), 0);
        CHECK_EQUAL(listed_in(&pid, 1, plain), AREA_BYTES);
    } else {
        printf("[skipped: userfaultfd is not allowed here] ");
    }
    close_kept_file(&fd);
    munmap(handled, AREA_BYTES);
    munmap(plain, AREA_BYTES);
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
    struct memory_files memory_files = {0};
    CU_ASSERT(memory_files_open(&memory_files, pid) &&
              memory_files_pages(&memory_files, (uintptr_t)area, entries, count));
    memory_files_close(&memory_files);
    for (size_t i = 0; i < count; i++)
        entries[i] &= PAGE_PRESENT | PAGE_EXCLUSIVE;
    return g_bytes_new_take(entries, count * sizeof *entries);
}

static void probe_pages(Processes *processes, pid_t pid, char *const *areas, size_t count)
{
    g_autoptr(GArray) pids = g_array_append_val(pids_new(), pid),
                      no_ranges = g_array_new(false, false, sizeof(struct named_range));
    processes_add(processes, pids);
    while (!processes_await_survey(processes) && !processes_refusal(processes))
        processes_look(processes);
    g_autoptr(GArray) reached = processes_to_survey(processes);
    struct survey_stores stores = {symbols_new(), g_string_chunk_new(256), open_files_new()};
    Survey *survey = survey_begin(reached, no_ranges, stores);
    while (survey_step(survey))
        continue;
    processes_surveyed(processes, survey);
    Strata *strata = strata_new();
    strata_replace(strata, survey->spans);
    size_t timed = 0;
    for (int round = 0; round < 100; round++) {
        struct draw draws[MOST_DRAWS];
        for (size_t i = 0, drawn = strata_draw(strata, ROUND_LINES, 1, draws); i < drawn; i++)
            for (size_t area = 0; area < count; area++) {
                struct timed_line line = line_to_time(draws[i].line, draws[i].other_line, true);
                timed += draws[i].line - (uintptr_t)areas[area] < AREA_BYTES &&
                         processes_time(processes, pid, &line, 1) && line.ticks != NO_TICKS;
            }
    }
    CU_ASSERT(timed > 0);
    strata_free(strata);
    survey_free(survey);
    open_files_free(stores.files);
    g_string_chunk_free(stores.texts);
    symbols_free(stores.symbols);
}

static void probing_copies_no_page_and_faults_none_in(void)
{
    char *areas[] = {map_area(MAP_PRIVATE), map_area(MAP_PRIVATE), map_area(MAP_SHARED)};
    GBytes *before[G_N_ELEMENTS(areas)];
    memset(areas[0], 1, AREA_BYTES);
    for (size_t at = 0; at < AREA_BYTES; at += 3 * (size_t)getpagesize())
        areas[1][at] = areas[2][at] = 1;
    pid_t pid = start_child(NULL, true);
    for (size_t i = 0; i < G_N_ELEMENTS(areas); i++)
        before[i] = page_states(pid, areas[i]);
    for (int inside = 0; inside < 2; inside++) {
        Processes *processes = processes_new((struct way_in){inside, true, sched_getcpu()});
        probe_pages(processes, pid, areas, G_N_ELEMENTS(areas));
        processes_free(processes);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(areas); i++) {
        g_autoptr(GBytes) after = page_states(pid, areas[i]);
        CU_ASSERT(g_bytes_equal(before[i], after));
        g_bytes_unref(before[i]);
    }
    end_child(pid);
}

static uint32_t ticks_from_outside(const struct memory_files *memory_files, const char *area)
{
    struct timed_line line = line_to_time((uintptr_t)area, (uintptr_t)area + 1024, false);
    time_from_outside(memory_files, &line, 1);
    return line.ticks;
}

static void a_page_that_has_gone_is_not_brought_back(void)
{
    char *area = map_area(MAP_PRIVATE);
    struct memory_files own = {0};
    unsigned char present;
    CU_ASSERT(memory_files_open(&own, getpid()));
    *area = 1;
    CU_ASSERT(ticks_from_outside(&own, area) != NO_TICKS);
    madvise(area, AREA_BYTES, MADV_DONTNEED);
    CHECK_EQUAL(ticks_from_outside(&own, area), NO_TICKS);
    CU_ASSERT(mincore(area, 1, &present) == 0 && !(present & 1));
    memory_files_close(&own);
}

static void a_coarse_timer_is_refused(void)
{
    GError *error = NULL;
    CU_ASSERT_PTR_NULL(sensor_new((struct sensed_machine){.miss_ticks = 4}, &error));
    CHECK_REFUSED(error, "too coarse");
}

/* The last quarter of every fourth page, in 12 spans of 2000. */
static bool is_hot(uint64_t line)
{
    uint64_t page = line / getpagesize();
    return page / SPAN_PAGES - 700 < 12 && page % 4 == 0 &&
           line % getpagesize() >= 3 * (uint64_t)getpagesize() / 4;
}

static void hot_memory_is_found_and_the_estimate_stays_unbiased(void)
{
    enum { SPANS = 2000, ROUNDS = 4000 };
    const double span_bytes = SPAN_PAGES * (double)getpagesize(), hot_bytes = 12 * span_bytes / 16;
    g_autoptr(GArray) spans = g_array_new(false, false, sizeof(struct span));
    for (size_t i = 0; i < SPANS; i++)
        g_array_append_val(spans, ((struct span){.pid = 1,
                                                 .address = (uint64_t)((double)i * span_bytes),
                                                 .pages = UINT64_MAX}));
    /* With the wider spacing, the hot pages get a line in only some rounds. */
    for (int spacing = 1; spacing <= 20000; spacing *= 20000) {
        Strata *strata = strata_new();
        double all_bytes = 0, found_bytes = 0, hits = 0;
        for (int round = -ROUNDS; round < ROUNDS; round++) {
            struct draw draws[MOST_DRAWS];
            if (round % 1000 == 0)
                strata_replace(strata, spans);
            for (size_t i = 0, count = strata_draw(strata, ROUND_LINES, spacing, draws); i < count;
                 i++) {
                bool hit = is_hot(draws[i].line);
                CU_ASSERT(draws[i].line / getpagesize() == draws[i].other_line / getpagesize());
                all_bytes += round >= 0 ? draws[i].bytes / ROUNDS : 0;
                found_bytes += round >= 0 && hit ? draws[i].bytes / ROUNDS : 0;
                hits += round >= 0 && hit;
                strata_learn(strata, &draws[i], hit);
            }
        }
        CHECK_NEAR(all_bytes / span_bytes, SPANS, 5);
        CHECK_NEAR(found_bytes / hot_bytes, 1, spacing == 1 ? 0.08 : 0.25);
        CU_ASSERT(hits > (spacing == 1 ? 2000 : 250)); /* even draws would give 96 */
        strata_free(strata);
    }
}

static void memory_that_is_named_late_is_not_counted_twice(void)
{
    static const char place[] = "[heap]", name[] = "table";
    DataNames *names = data_names_new();
    double bytes[2] = {0};
    for (int named = 0; named < 2; named++) {
        struct span span = {.pages = UINT64_MAX, .place = place, .name = named ? name : NULL};
        g_autoptr(GArray) spans = g_array_append_val(g_array_new(false, false, sizeof span), span);
        data_names_number(names, spans);
        g_autoptr(GPtrArray) news = data_names_take_news(names);
        for (size_t i = 0; i < news->len; i++)
            bytes[((Name *)news->pdata[i])->id] = (double)((Name *)news->pdata[i])->resident_bytes;
    }
    CHECK_EQUAL(bytes[0], 0);
    CHECK_EQUAL(bytes[1], SPAN_PAGES * getpagesize());
    data_names_free(names);
}

CU_TestInfo TESTS[] = {TEST(zeros_that_were_written_before_a_fork_count),
                       TEST(shared_pages_count_once_and_the_page_of_zeros_not_at_all),
                       TEST(an_open_file_counts_once_with_its_mappings),
                       TEST(a_lease_is_not_broken),
                       TEST(memory_that_a_process_pages_itself_is_left_alone),
                       TEST(a_variable_is_known_by_its_symbol),
                       TEST(devices_and_the_kernels_own_pages_are_left_alone),
                       TEST(probing_copies_no_page_and_faults_none_in),
                       TEST(a_page_that_has_gone_is_not_brought_back),
                       TEST(a_coarse_timer_is_refused),
                       TEST(hot_memory_is_found_and_the_estimate_stays_unbiased),
                       TEST(memory_that_is_named_late_is_not_counted_twice),
                       CU_TEST_INFO_NULL};
