/* The changes that are found in a made-up memory, which is written from one end to the other. */
#include "pirate/sensor/change_rounds.h"
#include "base/statistics.h"
#include "tests/support/check.h"

#include <unistd.h>

enum { MIB = 1 << 20, MS = 1000000 };

static struct {
    uint64_t now_ns;
    double bytes, bytes_per_ns;
    pid_t lost; /* a process that cannot be read at every third try */
    size_t tries, lines_read;
} memory;

FAKES(processes_time);

bool fake_processes_time(G_GNUC_UNUSED Processes *processes, pid_t pid, struct timed_line *lines,
                         size_t count)
{
    CU_ASSERT(pid != OWN_MEMORY && count > 0 && count <= MOST_TIMED_LINES);
    if (pid == memory.lost && memory.tries++ % 3 == 0)
        return false;
    memory.lines_read += count;
    double written = memory.bytes + (double)memory.now_ns * memory.bytes_per_ns;
    for (size_t i = 0; i < count; i++)
        lines[i].ticks = (uint32_t)((written - (double)line_asked_for(&lines[i])) / memory.bytes);
    return true;
}

/* The rates at each age, over that of the writing. Each of the processes has an equal part. */
static struct changes watch(double bytes, const pid_t *pids, size_t count, uint64_t late_ns)
{
    enum { WINDOWS = 50, WINDOW_NS = 40 * MS };
    uint64_t span_bytes = SPAN_PAGES * (uint64_t)getpagesize();
    g_autoptr(GArray) spans = g_array_new(false, false, sizeof(struct span));
    for (uint64_t at = 0; at < (uint64_t)bytes; at += span_bytes)
        g_array_append_val(spans, ((struct span){.pid = pids[at * count / (uint64_t)bytes],
                                                 .address = at,
                                                 .pages = UINT64_MAX}));
    Strata *strata = strata_new();
    ChangeRounds *rounds = change_rounds_new();
    struct changes sum = {0};
    strata_replace(strata, spans);
    memory.bytes = bytes;
    memory.bytes_per_ns = bytes / (100 * MS);
    memory.lines_read = 0;
    for (uint64_t end_ns = MS + WINDOW_NS; end_ns < (uint64_t)WINDOWS * WINDOW_NS;
         end_ns += WINDOW_NS) {
        change_rounds_restart(rounds, end_ns - WINDOW_NS);
        while ((memory.now_ns = change_rounds_due_ns(rounds) + late_ns) < end_ns) {
            struct changes found = change_rounds_step(rounds, NULL, strata, memory.now_ns);
            add_doubles(&sum, &found, sizeof sum);
        }
    }
    change_rounds_free(rounds);
    strata_free(strata);
    for (size_t age = 0; age < CHANGE_AGES; age++)
        sum.bytes[age] /= sum.exposure_ns[age] * memory.bytes_per_ns;
    return sum;
}

static void the_rate_of_changes_is_found_at_both_ages(void)
{
    for (uint64_t late_ns = 0; late_ns <= MS; late_ns += MS) {
        struct changes found = watch(1024.0 * MIB, (pid_t[]){1, 2, 3, 4}, 4, late_ns);
        CHECK_NEAR(found.bytes[0], 1, 0.02);
        CHECK_NEAR(found.bytes[1], 1, 0.02);
    }
}

static void readings_that_come_far_too_late_are_not_compared(void)
{
    CHECK_EQUAL(watch(64.0 * MIB, (pid_t[]){1}, 1, (uint64_t)4 * MS).exposure_ns[0], 0);
}

static void a_small_memory_is_read_thinly(void)
{
    CHECK_NEAR(watch(4.0 * MIB, (pid_t[]){1}, 1, 0).bytes[0], 1, 0.1);
    /* Of its 65,536 lines, in each of seven readings in 49 windows. */
    CHECK_NEAR((double)memory.lines_read / 7 / 49, 64, 1);
}

static void a_line_that_could_not_be_read_is_no_change(void)
{
    CHECK_NEAR(watch(256.0 * MIB, (pid_t[]){1, OWN_MEMORY}, 2, 0).bytes[0], 0.5, 0.05);
    memory.lost = 2;
    CHECK_BETWEEN(watch(256.0 * MIB, (pid_t[]){1, 2}, 2, 0).bytes[0], 0.5, 0.8);
    memory.lost = 0;
}

CU_TestInfo TESTS[] = {TEST(the_rate_of_changes_is_found_at_both_ages),
                       TEST(readings_that_come_far_too_late_are_not_compared),
                       TEST(a_small_memory_is_read_thinly),
                       TEST(a_line_that_could_not_be_read_is_no_change), CU_TEST_INFO_NULL};
