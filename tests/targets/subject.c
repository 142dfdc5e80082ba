/* subject BEHAVIOUR [ARG...]: targets that are awkward in one way each. */
#include "pirate/machine/cpu.h"
#include "target/include/pirate.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

void counted_step(void);

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* By CPU time, so that a busy machine changes nothing that the tests look at. */
static void burn(double seconds)
{
    for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)
        continue;
}

__attribute__((noinline)) void counted_step(void)
{
    for (volatile int i = 0; i < 100000; i++)
        continue;
    PIRATE_PROGRESS();
}

static void *step_for(void *seconds)
{
    for (double end = cpu_seconds() + *(double *)seconds; cpu_seconds() < end;)
        counted_step();
    return NULL;
}

static void step_in_threads(double seconds)
{
    for (long i = 0; (double)i * 0.02 < seconds; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, step_for, &(double){0.02});
        pthread_join(thread, NULL);
    }
}

/* Each child writes a byte for each progress point. */
static void step_in_children(double seconds)
{
    int sink = open("/dev/null", O_WRONLY);
    for (long i = 0; (double)i * 0.02 < seconds; i++) {
        if (fork() == 0) {
            for (double end = cpu_seconds() + 0.02; cpu_seconds() < end && write(sink, "", 1) == 1;)
                counted_step();
            _exit(0);
        }
        wait(NULL);
    }
}

/* The steps are a grandchild's, whose parent has gone before anyone could see it. */
static void step_in_an_orphan(double seconds)
{
    int ends[2];
    char byte;
    burn(0.2);
    if (pipe(ends) == 0 && fork() == 0) {
        if (fork() == 0)
            step_for(&seconds);
        _exit(0);
    }
    close(ends[1]);
    _exit((int)read(ends[0], &byte, 1));
}

static void stray(double seconds)
{
    cpu_set_t all;
    memset(&all, 0xff, sizeof all);
    for (int i = 0; i < 3; i++) {
        sched_setaffinity(0, sizeof all, &all);
        step_for(&(double){seconds / 3});
    }
}

static void scribble(double seconds)
{
    step_for(&(double){seconds / 2});
    memset(pirate_file_(), 0xa5, sizeof(struct pirate_file));
    burn(seconds / 2);
}

static void mark_regions(double seconds)
{
    PIRATE_END("stray");
    PIRATE_MARK("=1+1, \"quoted\"\nsecond line");
    for (double end = cpu_seconds() + seconds; cpu_seconds() < end;) {
        PIRATE_BEGIN("step");
        counted_step();
        PIRATE_END("step");
    }
}

static void as_for_coz(double seconds)
{
    size_t *(*get_counter)(int, const char *);
    *(void **)&get_counter = dlsym(RTLD_DEFAULT, "_coz_get_counter");
    size_t *counter = get_counter ? get_counter(1, "item") : NULL;
    for (double end = cpu_seconds() + seconds; counter && cpu_seconds() < end; burn(0.001))
        __atomic_add_fetch(counter, 1, __ATOMIC_RELAXED);
}

/* Every load goes to memory, and so few pages need no walk of page tables: no cache can help. */
static void load_flushed_lines(double seconds)
{
    enum { PAGES = 256, PAGE_BYTES = 4096 };
    static char pages[PAGES * PAGE_BYTES];
    char *lines[PAGES];
    memset(pages, 1, sizeof pages);
    for (size_t i = 0; i < PAGES; i++)
        lines[i] = pages + i * (i + 1) / 2 % PAGES * PAGE_BYTES + i * i * 64 % PAGE_BYTES;
    for (double end = cpu_seconds() + seconds; cpu_seconds() < end;) {
        for (size_t i = 0; i < PAGES; i++)
            flush_line(lines[i]);
        PIRATE_BEGIN("loads");
        for (size_t i = 0, zero = 0; i < PAGES; i++)
            zero = load_as_zero(lines[i] + zero);
        PIRATE_END("loads");
    }
}

static void steps(double seconds)
{
    step_for(&seconds);
}

static void fork_idle_children(double seconds)
{
    enum { BYTES = 32 << 20, CHILDREN = 6 };
    char *memory = mmap(NULL, BYTES + 2 * 65536, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memory + 65536, BYTES, PROT_READ | PROT_WRITE);
    memset(memory + 65536, 1, BYTES);
    pid_t children[CHILDREN];
    for (int i = 0; i < CHILDREN; i++)
        if ((children[i] = fork()) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0)
            pause();
    step_for(&seconds);
    for (int i = 0; i < CHILDREN; i++)
        if (children[i] > 0 && kill(children[i], SIGKILL) == 0)
            waitpid(children[i], NULL, 0);
}

static void hide_memory(double seconds)
{
    prctl(PR_SET_DUMPABLE, 0);
    step_for(&seconds);
}

/* As Docker's default profile does. */
static int run_without_perf(char **argv)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0)
        execvp(argv[0], argv);
    perror("subject");
    return 2;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(double seconds);
    } behaviours[] = {{"silent", burn},
                      {"steps", steps},
                      {"threads", step_in_threads},
                      {"children", step_in_children},
                      {"orphan", step_in_an_orphan},
                      {"stray", stray},
                      {"scribble", scribble},
                      {"regions", mark_regions},
                      {"flushed", load_flushed_lines},
                      {"forks", fork_idle_children},
                      {"hidden", hide_memory},
                      {"coz", as_for_coz}};
    if (argc > 2 && strcmp(argv[1], "without-perf") == 0)
        return run_without_perf(argv + 2);
    for (size_t i = 0; argc > 2 && i < sizeof behaviours / sizeof *behaviours; i++)
        if (strcmp(argv[1], behaviours[i].name) == 0) {
            behaviours[i].run(strtod(argv[2], NULL));
            return 0;
        }
    return 2;
}
