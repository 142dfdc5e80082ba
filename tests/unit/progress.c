#include "target/progress.h"

#include "target/include/pirate.h"
#include "target/process/procfs.h"
#include "tests/support/check.h"

#include <stddef.h>
#include <sys/wait.h>

struct observed {
    Progress *progress;
    struct progress_counts counts;
    uint64_t elapsed_ns;
};

/* The header maps its file once in a process, so each target is a child. */
static void observe(void (*target)(void), struct observed *observed)
{
    observed->progress = progress_new();
    const char *path = progress_create_file(observed->progress, NULL);
    uint64_t began_ns = monotonic_ns();
    pid_t child = fork();
    if (child == 0) {
        setenv(PIRATE_FILE_VARIABLE, path, true);
        target();
        _exit(0);
    }
    int status = -1;
    CU_ASSERT(waitpid(child, &status, 0) == child && status == 0);
    progress_read(observed->progress, monotonic_ns(), &observed->counts);
    progress_subtract(observed->progress, &(struct progress_counts){0}, &observed->counts);
    observed->elapsed_ns = monotonic_ns() - began_ns;
}

static void keep_errno_with_no_file(void)
{
    setenv(PIRATE_FILE_VARIABLE, "/absent/progress", true);
    errno = EAGAIN;
    PIRATE_PROGRESS();
    _exit(errno != EAGAIN);
}

static void the_programs_errno_is_kept(void)
{
    static struct observed observed;
    observe(keep_errno_with_no_file, &observed);
    CHECK_EQUAL(observed.counts.point[0], 0);
    progress_free(observed.progress);
}

static void *count_rows(void *unused)
{
    for (int i = 0; i < 10000; i++)
        PIRATE_PROGRESS_NAMED("row");
    return unused;
}

static void count_in_threads(void)
{
    pthread_t threads[4];
    PIRATE_PROGRESS();
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        pthread_create(&threads[i], NULL, count_rows, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        pthread_join(threads[i], NULL);
    PIRATE_PROGRESS_ADD("row", 5);
}

static void points_add_up_by_name(void)
{
    struct observed seen;
    observe(count_in_threads, &seen);
    CU_ASSERT(seen.counts.points == 2 && seen.counts.point[0] == 1 &&
              seen.counts.point[1] == 40005);
    CU_ASSERT_STRING_EQUAL(progress_name(seen.progress, false, 1), "row");
    progress_free(seen.progress);
}

static void nest_regions(void)
{
    PIRATE_END("outer");
    for (int i = 0; i < 3; i++) {
        PIRATE_BEGIN("outer");
        PIRATE_BEGIN("inner");
        PIRATE_BEGIN("outer");
        g_usleep(1000);
        PIRATE_END("outer");
        PIRATE_END("inner");
        PIRATE_END("inner");
        g_usleep(1000);
        PIRATE_END("outer");
    }
}

static void regions_nest_and_an_unbalanced_end_spoils_nothing(void)
{
    enum { ANY, OUTER, INNER };
    struct observed seen;
    observe(nest_regions, &seen);
    const uint64_t *ns = seen.counts.region_ns, *ends = seen.counts.region_ends;
    CU_ASSERT(ends[ANY] == 3 && ends[OUTER] == 3 && ends[INNER] == 3);
    CU_ASSERT(ns[ANY] == ns[OUTER] && ns[OUTER] <= seen.elapsed_ns);
    CU_ASSERT(ns[INNER] >= 3000000 && ns[OUTER] >= ns[INNER] + 3000000);
    CHECK_EQUAL(progress_troubles(seen.progress).unbalanced_ends, 4);
    CHECK_EQUAL(progress_troubles(seen.progress).open_regions, 0);
    progress_free(seen.progress);
}

static void flood_marks(void)
{
    g_autofree char *long_text = g_strnfill(500, 'x');
    for (int i = 0; i < PIRATE_MARKS + 10; i++)
        PIRATE_MARK(long_text);
}

static void marks_are_cut_and_losses_counted(void)
{
    struct observed seen;
    struct progress_mark mark;
    size_t marks = 0;
    observe(flood_marks, &seen);
    while (progress_next_mark(seen.progress, &mark))
        marks += strlen(mark.text) == 111;
    CHECK_EQUAL(marks, PIRATE_MARKS);
    CHECK_EQUAL(progress_troubles(seen.progress).lost_marks, 10);
    progress_free(seen.progress);
}

static void scribbles_stay_within_bounds(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 100; trial++) {
        Progress *progress = progress_new();
        int fd = open(progress_create_file(progress, NULL), O_RDWR);
        struct progress_counts counts;
        struct progress_mark mark;
        CU_ASSERT(ftruncate(fd, 0) != 0);
        for (int i = 0; i < 200; i++) {
            uint64_t word = (uint64_t)g_rand_int(random) << 32 >> g_rand_int_range(random, 0, 64);
            off_t at = 8 * (off_t)g_rand_int_range(random, 1,
                                                   i % 2 ? 100 : sizeof(struct pirate_file) / 8);
            CU_ASSERT(pwrite(fd, &word, sizeof word, at) == sizeof word);
            progress_read(progress, 0, &counts);
            size_t marks = 0;
            while (progress_next_mark(progress, &mark))
                marks++;
            CU_ASSERT(marks <= PIRATE_MARKS && counts.points <= PROGRESS_IDS &&
                      counts.regions <= PROGRESS_IDS);
        }
        close(fd);
        progress_free(progress);
    }
}

CU_TestInfo TESTS[] = {TEST(points_add_up_by_name),
                       TEST(regions_nest_and_an_unbalanced_end_spoils_nothing),
                       TEST(marks_are_cut_and_losses_counted),
                       TEST(scribbles_stay_within_bounds),
                       TEST(the_programs_errno_is_kept),
                       CU_TEST_INFO_NULL};
