/* pirate-bench: runs one sample workload, and shows its work in a chosen way. */
#include "target/bench/workloads.h"
#include "target/include/pirate.h"

#include <argp.h>
#include <err.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <strings.h>
#include <time.h>

enum workload { RANDOM, SCAN, CHASE, COMPUTE, PHASES, MIXED, SKEWED };
enum signal { PROGRESS, IO, REGIONS, NONE };
enum { MAX_THREADS = 256, UNITS_IN_PHASE = 10000 };

static const char *const WORKLOADS[] = {"random", "scan",  "chase",  "compute",
                                        "phases", "mixed", "skewed", NULL};
static const char *const SIGNALS[] = {"progress", "io", "regions", "none", NULL};

struct settings {
    int workload, signal;
    double bytes, cold_bytes, seconds, units, threads;
    const char *start_up_file;
    int sink;
};

struct task {
    const struct settings *settings;
    struct worker worker;
    pthread_t thread;
};

static const struct argp_option OPTIONS[] = {
    {"size", 's', "SIZE", 0, "Bytes of data, as in 6M (default: a quarter of the L3, at most 8M)",
     0},
    {"cold", 'c', "SIZE", 0, "Also keep so much memory that is never used", 0},
    {"seconds", 't', "N", 0, "Run for so long (default 10)", 0},
    {"units", 'n', "N", 0, "Do so much work instead, in each thread: a job for whole runs", 0},
    {"threads", 'j', "N", 0, "Threads that share the data (default 1)", 0},
    {"signal", 'w', "HOW", 0, "Show work by progress (default), io, regions or none", 0},
    {"read", 'r', "FILE", 0, "Read a file at start-up", 0},
    {0},
};

static const char HELP[] = "Sample targets with known behaviour, for pirate.\v"
                           "Workloads:\n"
                           "  random   independent random reads: the most sensitive\n"
                           "  skewed   the same, with half of them in an eighth of the data\n"
                           "  scan     a sequential scan, which prefetchers help\n"
                           "  chase    a pointer chase, slow to refill the cache\n"
                           "  compute  arithmetic only: insensitive\n"
                           "  phases   random and compute, in turns of about a second\n"
                           "  mixed    random and compute, in every unit";

static int choice(struct argp_state *state, const char *text, const char *const *names)
{
    for (int i = 0; names[i]; i++)
        if (strcmp(text, names[i]) == 0)
            return i;
    argp_error(state, "unknown choice `%s`", text);
    return 0;
}

static double number(struct argp_state *state, const char *text, const char *suffixes, double most)
{
    char *end;
    double value = strtod(text, &end);
    for (int i = 0; *end && suffixes[i]; i++)
        if ((*end | ' ') == suffixes[i] &&
            (!end[1] || !strcasecmp(end + 1, "b") || !strcasecmp(end + 1, "ib"))) {
            value = ldexp(value, 10 * (i + 1));
            end += strlen(end);
        }
    if (*end || !(value > 0 && value <= most))
        argp_error(state, "`%s` is not a number above 0 and up to %g", text, most);
    return value;
}

static error_t parse(int key, char *text, struct argp_state *state)
{
    struct settings *settings = state->input;
    switch (key) {
    case 's':
        settings->bytes = number(state, text, "kmg", 0x1p37);
        return 0;
    case 'c':
        settings->cold_bytes = number(state, text, "kmg", 0x1p37);
        return 0;
    case 't':
        settings->seconds = number(state, text, "", 1e9);
        return 0;
    case 'n':
        settings->units = number(state, text, "", 1e15);
        return 0;
    case 'j':
        settings->threads = ceil(number(state, text, "", MAX_THREADS));
        return 0;
    case 'w':
        settings->signal = choice(state, text, SIGNALS);
        return 0;
    case 'r':
        settings->start_up_file = text;
        return 0;
    case ARGP_KEY_ARG:
        settings->workload = choice(state, text, WORKLOADS);
        return state->arg_num == 0 ? 0 : ARGP_ERR_UNKNOWN;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "name a workload, such as `random`");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static void use_memory(struct task *task)
{
    bool region = task->settings->signal == REGIONS;
    if (region)
        PIRATE_BEGIN("memory");
    if (task->settings->workload == SCAN)
        sequential_scan(&task->worker);
    else if (task->settings->workload == CHASE)
        pointer_chase(&task->worker);
    else if (task->settings->workload == SKEWED)
        skewed_reads(&task->worker);
    else
        random_reads(&task->worker);
    if (region)
        PIRATE_END("memory");
}

static void compute(struct task *task)
{
    bool region = task->settings->signal == REGIONS;
    if (region)
        PIRATE_BEGIN("compute");
    compute_only(&task->worker);
    if (region)
        PIRATE_END("compute");
}

static void do_unit(struct task *task, uint64_t unit)
{
    const struct settings *settings = task->settings;
    bool computes = settings->workload == COMPUTE;
    if (settings->workload == PHASES) {
        computes = unit / UNITS_IN_PHASE % 2;
        if (unit % UNITS_IN_PHASE == 0)
            PIRATE_MARK(computes ? "compute" : "memory");
    }
    if (!computes)
        use_memory(task);
    if (computes || settings->workload == MIXED)
        compute(task);
    if (settings->signal == PROGRESS)
        PIRATE_PROGRESS();
    if (settings->signal == IO && write(settings->sink, "", 1) != 1)
        err(1, "cannot write /dev/null");
}

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void *work(void *argument)
{
    struct task *task = argument;
    double units = task->settings->units, end_s = now_s() + task->settings->seconds;
    for (uint64_t unit = 0; units > 0 ? (double)unit < units : now_s() < end_s; unit++)
        do_unit(task, unit);
    return NULL;
}

static void read_whole(const char *path)
{
    static char buffer[1 << 20];
    int fd = open(path, O_RDONLY);
    ssize_t got = fd;
    while (fd >= 0 && (got = read(fd, buffer, sizeof buffer)) > 0)
        continue;
    if (got < 0)
        err(1, "cannot read %s", path);
    close(fd);
}

static double default_bytes(void)
{
    char text[32] = "";
    FILE *file = fopen("/sys/devices/system/cpu/cpu0/cache/index3/size", "r");
    double kib = file && fgets(text, sizeof text, file) ? strtod(text, NULL) : 0;
    if (file)
        fclose(file);
    /* On a shared host, little of a very large cache is ours. */
    return fmin(kib > 0 ? kib * 1024 / 4 : INFINITY, 8 << 20);
}

int main(int argc, char **argv)
{
    static struct task tasks[MAX_THREADS];
    static struct settings settings = {.seconds = 10, .threads = 1};
    settings.bytes = default_bytes();
    argp_err_exit_status = 2;
    argp_parse(&(struct argp){.options = OPTIONS, .parser = parse, "WORKLOAD", HELP}, argc, argv, 0,
               NULL, &settings);
    if (settings.start_up_file)
        read_whole(settings.start_up_file);
    settings.sink = open("/dev/null", O_WRONLY);
    if (settings.cold_bytes > 0 && !make_data((size_t)ceil(settings.cold_bytes / 64), false))
        err(1, "cannot get %.0f bytes", settings.cold_bytes);
    size_t lines = settings.workload == COMPUTE ? 1 : (size_t)ceil(settings.bytes / 64);
    uint64_t *data = make_data(lines, settings.workload == CHASE);
    if (!data)
        err(1, "cannot get %.0f bytes", settings.bytes);
    PIRATE_DATA("table", data, lines * 64);

    size_t threads = (size_t)settings.threads;
    for (size_t i = 0; i < threads; i++) {
        tasks[i].settings = &settings;
        tasks[i].worker = (struct worker){data, lines, i + 1, i * lines / threads, 0};
        if (i > 0 && pthread_create(&tasks[i].thread, NULL, work, &tasks[i]) != 0)
            errx(1, "cannot start %zu threads", threads);
    }
    work(&tasks[0]);
    for (size_t i = 1; i < threads; i++)
        pthread_join(tasks[i].thread, NULL);
    return 0;
}
