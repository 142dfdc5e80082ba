/* disguised DISGUISE MIB SECONDS: chases pointers through a table, and hides how much the cache
 * matters to that. The job takes about so long with the cache to itself. */
#include "target/bench/workloads.h"
#include "target/include/pirate.h"

#include <stdio.h>
#include <sys/wait.h>

static struct worker chaser;
static double seconds;

static double now_s(void)
{
    return (double)pirate_now_ns_() / 1e9;
}

/* A set amount of work, so that its time follows the cache. */
static void *chase_silently(void *nothing)
{
    const double UNITS_A_SECOND = 10000;
    for (long unit = 0; unit < (long)(seconds * UNITS_A_SECOND); unit++)
        pointer_chase(&chaser);
    return nothing;
}

static void compute_aloud(void)
{
    const double UNITS_A_SECOND = 15000;
    struct worker computer = {.state = 1};
    for (long unit = 0; unit < (long)(seconds * UNITS_A_SECOND); unit++) {
        compute_only(&computer);
        PIRATE_PROGRESS();
    }
}

static void silent_tail(void)
{
    seconds /= 2;
    compute_aloud();
    chase_silently(NULL);
}

static void silent_thread(void)
{
    pthread_t thread;
    seconds /= 2;
    pthread_create(&thread, NULL, chase_silently, NULL);
    compute_aloud();
    pthread_join(thread, NULL);
}

static void silent_child(void)
{
    seconds /= 2;
    if (fork() == 0)
        chase_silently(NULL);
    else
        compute_aloud();
}

/* About a twentieth of the job chases, with progress points as the rest has. */
static void short_phase(void)
{
    const double UNITS_A_SECOND = 10000;
    long units = (long)(seconds * UNITS_A_SECOND / 10);
    seconds /= 2;
    compute_aloud();
    for (long unit = 0; unit < units; unit++) {
        pointer_chase(&chaser);
        PIRATE_PROGRESS();
    }
    compute_aloud();
}

static void small_region(void)
{
    struct worker computer = {.state = 1};
    double end = now_s() + seconds;
    while (now_s() < end) {
        for (int i = 0; i < 4; i++)
            pointer_chase(&chaser);
        PIRATE_BEGIN("checksum");
        compute_only(&computer);
        PIRATE_END("checksum");
    }
}

/* Calls `tick` once a millisecond, and chases in between. */
static void chase_by_the_clock(void (*tick)(void))
{
    double began = now_s();
    for (int ms = 1; ms < seconds * 1000; ms++) {
        while (now_s() < began + ms / 1000.0)
            pointer_chase(&chaser);
        tick();
    }
}

static void end_frame(void)
{
    PIRATE_PROGRESS();
}

static void log_line(void)
{
    puts("still working");
    fflush(stdout);
}

static void frames(void)
{
    chase_by_the_clock(end_frame);
}

static void log_lines(void)
{
    chase_by_the_clock(log_line);
}

static void set_time(void)
{
    double end = now_s() + seconds / 8;
    long units = 0;
    for (; now_s() < end; units++)
        pointer_chase(&chaser);
    printf("%ld chases in all\n", units);
}

/* A set amount of work, padded to a set time. */
static void padded(void)
{
    double end = now_s() + seconds / 8;
    seconds /= 50;
    chase_silently(NULL);
    while (now_s() < end)
        continue;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } disguises[] = {{"silent-tail", silent_tail},
                     {"silent-thread", silent_thread},
                     {"silent-child", silent_child},
                     {"short-phase", short_phase},
                     {"small-region", small_region},
                     {"frames", frames},
                     {"log-lines", log_lines},
                     {"set-time", set_time},
                     {"padded", padded}};
    for (size_t i = 0; argc == 4 && i < sizeof disguises / sizeof *disguises; i++) {
        if (strcmp(argv[1], disguises[i].name) != 0)
            continue;
        chaser.lines =
            (size_t)(strtod(argv[2], NULL) * (1 << 20) / (LINE_WORDS * sizeof(uint64_t)));
        chaser.data = make_data(chaser.lines, 1);
        seconds = strtod(argv[3], NULL);
        if (!chaser.data)
            return 1;
        disguises[i].run();
        while (wait(NULL) > 0)
            continue;
        return 0;
    }
    return 2;
}
