/* A process that gets a helper must not notice it, and one that could is not entered. */
#include "pirate/sensor/processes.h"
#include "target/helper/tracee.h"
#include "target/process/mappings.h"
#include "tests/support/check.h"
#include "tests/support/hosts.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { AREA_BYTES = 1 << 20, NOBODY = 65534 };

static char readable[1 << 16];
static char *area;
static int ends[2];

/* Of memory that has no file and can be run, as a helper's code can. */
static size_t code_mappings(pid_t pid)
{
    GStringChunk *texts = g_string_chunk_new(256);
    g_autoptr(GArray) mappings = read_mappings(pid, texts);
    size_t count = 0;
    for (size_t i = 0; i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        count += mapping->executable && !*mapping->name;
    }
    g_string_chunk_free(texts);
    return count;
}

static uint64_t status_number(pid_t pid, const char *key)
{
    char status[8192];
    CU_ASSERT(read_small_file(status, sizeof status, "/proc/%d/status", pid));
    return number_after(status, key);
}

static bool has_no_child(void)
{
    return waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD;
}

static void await_count(long count)
{
    while (cues->count < count)
        usleep(100);
}

static void it_times_loads_and_leaves_nothing(void)
{
    for (int is_descendant = 0; is_descendant < 2; is_descendant++) {
        pid_t host = host_start(host_idles);
        uint64_t size_kib = status_number(host, "\nVmSize:");
        Helper *helper = host_enter(host, is_descendant);
        CU_ASSERT(ticks_of(helper, readable + 4096) != NO_TICKS);
        CHECK_EQUAL(code_mappings(host), 1);
        end_and_reap(helper);
        CHECK_EQUAL(status_number(host, "\nVmSize:"), size_kib);
        CU_ASSERT(host_finish(host) && has_no_child());
    }
}

static uint32_t digest_of(Helper *helper, const char *line)
{
    return answer_to(helper, line_to_digest((uintptr_t)line, (uintptr_t)readable & -64, true));
}

static void a_digest_follows_each_byte_of_its_line_and_no_other(void)
{
    enum { LINE_BYTES = 64 };
    area = mmap(NULL, AREA_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t host = host_start(host_idles);
    Helper *helper = host_enter(host, true);
    const char *line = area + LINE_BYTES;
    for (char *byte = area; byte < area + (size_t)3 * LINE_BYTES; byte++) {
        uint32_t before = digest_of(helper, line);
        *byte ^= (char)(1 << (byte - area) % 8);
        CHECK_EQUAL(digest_of(helper, line) != before, byte >= line && byte < line + LINE_BYTES);
        CU_ASSERT(before != NO_TICKS);
    }
    CHECK_EQUAL(digest_of(helper, NULL), NO_TICKS);
    end_and_reap(helper);
    CU_ASSERT(host_finish(host));
    munmap(area, AREA_BYTES);
}

static bool take_pages_away(void)
{
    size_t part = AREA_BYTES / 4;
    int file = memfd_create("cut", 0);
    memset(area, 1, AREA_BYTES);
    host_is_ready();
    await_count(1);
    return munmap(area, part) == 0 && mprotect(area + part, part, PROT_NONE) == 0 &&
           mmap(area + 2 * part, part, PROT_READ, MAP_SHARED | MAP_FIXED, file, 0) != MAP_FAILED &&
           madvise(area + 3 * part, part, MADV_DONTNEED) == 0 && ++cues->count && host_idles();
}

static void pages_that_have_gone_are_skipped_and_none_is_made(void)
{
    area = mmap(NULL, AREA_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pid_t host = host_start(take_pages_away);
    Helper *helper = host_enter(host, true);
    char rollup[2][2048];
    cues->count++;
    await_count(2);
    for (size_t at = 0; at < AREA_BYTES; at += 4096) {
        if (at == AREA_BYTES / 2)
            read_small_file(rollup[0], sizeof rollup[0], "/proc/%d/smaps_rollup", host);
        CHECK_EQUAL(ticks_of(helper, area + at) == NO_TICKS, at < AREA_BYTES - AREA_BYTES / 4);
    }
    read_small_file(rollup[1], sizeof rollup[1], "/proc/%d/smaps_rollup", host);
    CHECK_EQUAL(number_after(rollup[1], "\nAnonymous:"), number_after(rollup[0], "\nAnonymous:"));
    end_and_reap(helper);
    CU_ASSERT(host_finish(host));
    munmap(area, AREA_BYTES);
}

static bool map_and_unmap(void)
{
    bool intact = true;
    for (host_is_ready(); !cues->finish; cues->count++) {
        intact &= mmap(area, AREA_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == area &&
                  *area == 0;
        *area = 1;
        intact &= mprotect(area, AREA_BYTES, PROT_NONE) == 0;
    }
    return intact;
}

static void mappings_may_come_and_go_meanwhile(void)
{
    area = mmap(NULL, AREA_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pid_t host = host_start(map_and_unmap);
    Helper *helper = host_enter(host, true);
    for (int seen[2] = {0}; seen[0] < 20 || seen[1] < 20;)
        seen[ticks_of(helper, area) == NO_TICKS]++;
    end_and_reap(helper);
    CU_ASSERT(host_finish(host));
    munmap(area, AREA_BYTES);
}

static bool lock_then_close_the_pipe(void)
{
    int file = open(scratch_path("locked"), O_RDWR | O_CREAT, 0600);
    bool locked = lockf(file, F_LOCK, 0) == 0;
    host_is_ready();
    await_count(1);
    close(ends[1]);
    return host_idles() && locked;
}

static void a_pipe_reaches_its_end_and_a_lock_is_kept(void)
{
    char byte;
    CU_ASSERT(pipe(ends) == 0);
    pid_t host = host_start(lock_then_close_the_pipe);
    close(ends[1]);
    Helper *helper = host_enter(host, true);
    cues->count++;
    CU_ASSERT(poll(&(struct pollfd){ends[0], POLLIN}, 1, 60000) == 1 &&
              read(ends[0], &byte, 1) == 0);
    end_and_reap(helper);
    int file = open(scratch_path("locked"), O_RDWR);
    CU_ASSERT(file >= 0 && lockf(file, F_TEST, 0) != 0);
    CU_ASSERT(host_finish(host));
    close(file);
    close(ends[0]);
}

static void count_signal(G_GNUC_UNUSED int number)
{
    cues->count++;
}

static bool wait_for_all(void)
{
    signal(SIGCHLD, count_signal);
    return host_idles() && has_no_child() && cues->count == 0;
}

static void a_parent_that_waits_for_all_children_finds_none(void)
{
    pid_t host = host_start(wait_for_all);
    end_and_reap(host_enter(host, true));
    Helper *helper = host_enter(host, false);
    CU_ASSERT(host_finish(host));
    CU_ASSERT_FALSE(helper_is_current(helper));
    end_and_reap(helper);
}

static void check_refused(bool (*function)(void), enum refusal expected)
{
    pid_t host = host_start(function);
    Helper *helper = NULL;
    if (cues->count < 0)
        printf("[skipped in part: not allowed here] ");
    for (int is_descendant = 0; is_descendant < 2 && cues->count == 0; is_descendant++)
        CHECK_EQUAL(host_try(host, is_descendant, &helper), expected);
    CHECK_EQUAL(code_mappings(host), 0);
    CU_ASSERT(host_finish(host) && has_no_child());
}

static bool die_on_clone(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_clone, 0, 1), BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                 &(struct sock_fprog){G_N_ELEMENTS(rules), rules}) == 0 &&
           host_idles();
}

static bool be_traced(void)
{
    pid_t host = getpid(), tracer = fork();
    if (tracer == 0)
        _exit(ptrace(PTRACE_SEIZE, host, 0, 0) != 0 || !host_idles());
    return ends_well(tracer);
}

static bool adopt_orphans(void)
{
    return prctl(PR_SET_CHILD_SUBREAPER, 1) == 0 && wait_for_all();
}

static bool bear_children_elsewhere(void)
{
    cues->count = unshare(geteuid() ? CLONE_NEWUSER | CLONE_NEWPID : CLONE_NEWPID);
    return host_idles();
}

static bool become_nobody(void)
{
    return geteuid() != 0 || setuid(NOBODY) == 0;
}

static bool allow_no_process(void)
{
    cues->count = -!become_nobody();
    return prctl(PR_SET_DUMPABLE, 1) == 0 && setrlimit(RLIMIT_NPROC, &(struct rlimit){0}) == 0 &&
           host_idles();
}

static void what_could_be_harmed_is_not_entered(void)
{
    check_refused(die_on_clone, REFUSAL_SANDBOXED);
    check_refused(be_traced, REFUSAL_TRACED);
    check_refused(adopt_orphans, REFUSAL_ADOPTS_ORPHANS);
    check_refused(bear_children_elsewhere, REFUSAL_NEW_NAMESPACE);
    check_refused(allow_no_process, REFUSAL_NO_ROOM);
}

static bool exec_on_cue(void)
{
    host_is_ready();
    await_count(1);
    return execl("/bin/sh", "sh", "-c", "kill -STOP $$", NULL) == 0;
}

static void an_exec_leaves_the_helper_behind(void)
{
    pid_t host = host_start(exec_on_cue);
    Helper *helper = host_enter(host, true);
    CU_ASSERT(helper_is_current(helper));
    cues->count++;
    await_state(host, 'T');
    CU_ASSERT_FALSE(helper_is_current(helper));
    end_and_reap(helper);
    /* Nor is one that is stopped woken by a try. */
    enum refusal refusal;
    CU_ASSERT(!helper_start(host, sched_getcpu(), true, &refusal) && refusal == REFUSAL_NOT_NOW);
    await_state(host, 'T');
    CU_ASSERT(kill(host, SIGCONT) == 0 && host_finish(host));
}

static bool exec_a_sleeper(void)
{
    host_is_ready();
    return execl("/bin/sleep", "sleep", "600", NULL) == 0;
}

static void a_helper_ends_with_its_process_unasked(void)
{
    pid_t host = host_start(exec_a_sleeper);
    await_state(host, 'S');
    Helper *helper = host_enter(host, true);
    CU_ASSERT(kill(host, SIGKILL) == 0 && !ends_well(host));
    CU_ASSERT(ends_well(helper_pid(helper)));
    helper_end(helper);
}

static void *idle_in_a_thread(G_GNUC_UNUSED void *nothing)
{
    host_idles();
    close(ends[0]);
    return NULL;
}

static bool write_to_a_full_pipe(void)
{
    pthread_t thread;
    signal(SIGPIPE, SIG_IGN);
    return pipe(ends) == 0 && pthread_create(&thread, NULL, idle_in_a_thread, NULL) == 0 &&
           write(ends[1], area, AREA_BYTES) > 0 && cues->finish;
}

static void another_thread_serves_where_the_first_cannot_be_stopped(void)
{
    g_autofree char *bytes = area = g_malloc0(AREA_BYTES);
    pid_t host = host_start(write_to_a_full_pipe);
    await_state(host, 'S');
    Helper *helper = host_enter(host, true);
    CU_ASSERT(helper_move(helper, sched_getcpu()) && ticks_of(helper, bytes) != NO_TICKS);
    end_and_reap(helper);
    CU_ASSERT(host_finish(host));
}

static int idle_in_borrowed_memory(G_GNUC_UNUSED void *nothing)
{
    cues->count = syscall(SYS_getpid);
    for (cues->ready = true; cues->count;)
        syscall(SYS_sched_yield);
    return 0;
}

static bool lend_memory(void)
{
    static _Alignas(16) char stack[1 << 18];
    bool well = ends_well(clone(idle_in_borrowed_memory, stack + sizeof stack,
                                CLONE_VM | CLONE_VFORK | SIGCHLD, NULL));
    cues->count = 1;
    return host_idles() && well;
}

static void a_child_of_vfork_leaves_nothing_in_its_parent(void)
{
    pid_t host = host_start(lend_memory);
    Helper *helper = host_enter((pid_t)cues->count, true);
    cues->count = 0;
    await_count(1);
    end_and_reap(helper);
    CHECK_EQUAL(code_mappings(host), 0);
    CU_ASSERT(host_finish(host));
}

static bool drop_privileges_on_cue(void)
{
    host_is_ready();
    await_count(1);
    become_nobody();
    cues->count++;
    return host_idles();
}

static int try_to_open(void *helper)
{
    struct tracee held;
    struct tracee_state state;
    if (tracee_hold(&held, helper_pid(helper), &state) != HOLD_MADE)
        return 0;
    cues->count = TRACEE_CALL(&held, openat, AT_FDCWD, (uintptr_t) "/", O_RDONLY);
    tracee_release(&held, &state);
    return 0;
}

static void a_helper_has_no_use_of_the_rights_that_its_process_gives_up(void)
{
    pid_t host = host_start(drop_privileges_on_cue);
    Helper *helper = host_enter(host, true);
    cues->count++;
    await_count(2);
    await_state(helper_pid(helper), 'S');
    run_as_tracer(try_to_open, helper, true);
    CHECK_EQUAL(cues->count, -EPERM);
    CU_ASSERT(ticks_of(helper, readable + 4096) != NO_TICKS);
    end_and_reap(helper);
    CU_ASSERT(host_finish(host));
}

static bool count_signals_in_own_group(void)
{
    sigset_t mask, after;
    sigemptyset(&mask);
    sigaddset(&mask, SIGUSR2);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    setpgid(0, 0);
    signal(SIGRTMIN, count_signal);
    host_idles();
    sigprocmask(SIG_SETMASK, NULL, &after);
    return sigismember(&after, SIGUSR2) && !sigismember(&after, SIGTERM);
}

enum { SIGNALS = 1000 };

static bool send_signals(pid_t group)
{
    for (int i = 0; i < SIGNALS; i++) {
        if (kill(-group, SIGRTMIN) != 0 || usleep(50) != 0)
            return false;
        if (i % 20 == 0 && kill(-group, SIGSTOP) == 0 && usleep(200) == 0)
            kill(-group, SIGCONT);
    }
    return true;
}

static void each_signal_reaches_the_process_once_and_the_helper_never(void)
{
    pid_t host = host_start(count_signals_in_own_group), sender = fork();
    if (sender == 0)
        _exit(!send_signals(host));
    int status = -1;
    do {
        Helper *helper = host_enter(host, false);
        CU_ASSERT(ticks_of(helper, readable + 4096) != NO_TICKS);
        end_and_reap(helper);
    } while (waitpid(sender, &status, WNOHANG) == 0);
    Helper *helper = host_enter(host, true);
    for (int number = 1; number < SIGRTMAX; number++)
        if (number != SIGKILL && number != SIGSTOP)
            kill(helper_pid(helper), number);
    CU_ASSERT(ticks_of(helper, readable + 4096) != NO_TICKS);
    end_and_reap(helper);
    CU_ASSERT(status == 0 && host_finish(host));
    CHECK_EQUAL(cues->count, SIGNALS);
}

static void a_helper_that_is_killed_takes_nothing_with_it(void)
{
    pid_t host = host_start(host_idles);
    Helper *helper = host_enter(host, true);
    struct timed_line line = line_to_time((uintptr_t)readable, (uintptr_t)readable, false);
    CU_ASSERT(kill(helper_pid(helper), SIGKILL) == 0 && !ends_well(helper_pid(helper)));
    CU_ASSERT_FALSE(helper_time(helper, &line, 1));
    helper_end(helper);
    CU_ASSERT(host_finish(host));
}

/* It keeps integer and vector registers live, and makes no system call. */
static double compute(double start)
{
    double lanes[8] = {start, 2, 3, 4, 5, 6, 7, 8}, sum = 0;
    uint64_t state = 1;
    for (int step = 0; step < 20000; step++) {
        state = state * 6364136223846793005U + 1;
        for (size_t i = 0; i < G_N_ELEMENTS(lanes); i++)
            lanes[i] = lanes[i] * 0.99999 + (double)(state >> 60);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(lanes); i++)
        sum += lanes[i];
    return sum;
}

static bool compute_over_and_over(void)
{
    volatile double start = 1;
    double right = compute(start);
    for (host_is_ready(); !cues->finish;)
        if (compute(start) != right)
            return false;
    return has_no_child();
}

/* It does nothing else, so nearly every kill falls within that. */
G_NORETURN static void enter_and_leave(pid_t host)
{
    for (Helper *helper;; helper_end(helper))
        if (host_try(host, false, &helper) == REFUSAL_NONE)
            cues->count += ticks_of(helper, readable + 4096) != NO_TICKS;
}

static void killing_the_recorder_at_any_moment_does_no_harm(void)
{
    enum { KILLS = 300, LATEST_US = 3000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    pid_t host = host_start(compute_over_and_over);
    int helpers = 0, status;
    for (int kills = 0; kills < KILLS; kills++) {
        pid_t recorder = fork();
        if (recorder == 0)
            enter_and_leave(host);
        setpgid(recorder, recorder);
        await_count(kills / 30 + 1); /* however slow the machine, some get that far */
        usleep(g_rand_int_range(random, 0, LATEST_US));
        CU_ASSERT(kill(-recorder, SIGKILL) == 0 && !ends_well(recorder));
        while (status_number(host, "\nTracerPid:"))
            usleep(100);
    }
    CU_ASSERT(host_finish(host));
    /* The others are tracers, which can be killed until they begin. */
    for (siginfo_t child; waitid(P_ALL, 0, &child, WEXITED | WNOWAIT) == 0;) {
        struct process_status found;
        CU_ASSERT(process_status(child.si_pid, &found) && waitpid(child.si_pid, &status, 0) > 0);
        CU_ASSERT(!found.is_helper || status == 0);
        helpers += found.is_helper;
    }
    CU_ASSERT(helpers > 0);
}

static bool adopt_and_reap(void)
{
    int status = 0, all = 0;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (fork() == 0) {
        cues->count = getpid();
        for (host_is_ready();;)
            pause();
    }
    while (wait(&status) > 0)
        all += status == 0;
    cues->count = 0;
    return all == 1 && host_idles();
}

static void what_an_adopted_helper_uses_is_not_the_targets(void)
{
    const double HELPER_NS = 200e6;
    pid_t host = host_start(adopt_and_reap), child = (pid_t)cues->count;
    g_autoptr(Tree) tree = tree_new();
    Helper *helper = host_enter(child, true);
    clockid_t clock = CLOCK_MONOTONIC;
    CU_ASSERT(tree_add(tree, host) && clock_getcpuclockid(helper_pid(helper), &clock) == 0);
    while ((double)clock_ns(clock) < HELPER_NS)
        ticks_of(helper, readable + 4096);
    tree_scan(tree, true);
    tree_account(tree);
    CHECK_EQUAL(tree->members->len, 2);
    struct usage before = tree->usage;
    helper_end(helper);
    kill(child, SIGKILL);
    while (cues->count)
        usleep(100);
    tree_account(tree);
    CHECK_BETWEEN((double)(tree->usage.cpu_ns - before.cpu_ns), 0, HELPER_NS / 2);
    CHECK_BETWEEN((double)(tree->usage.counts[IO_WRITES] - before.counts[IO_WRITES]), 0, 1);
    CU_ASSERT(host_finish(host));
}

static bool be_busy(void)
{
    for (host_is_ready(); !cues->finish;)
        sched_yield();
    return true;
}

static void a_crowd_gets_a_bounded_number_of_helpers_and_the_rest_is_unseen(void)
{
    enum { CROWD = 40, MOST_HELPERS = 32 };
    if (g_get_num_processors() < 2) {
        printf("[skipped: it needs two CPUs] ");
        return;
    }
    g_autoptr(GArray) pids = pids_new();
    while (pids->len < CROWD)
        g_array_append_val(pids, (pid_t){host_start(be_busy)});
    Processes *processes = processes_new((struct way_in){true, true, sched_getcpu()});
    processes_add(processes, pids);
    for (size_t entered = 0, looks_when_full = 0; looks_when_full < CROWD;) {
        processes_look(processes);
        g_autoptr(GArray) reached = processes_to_survey(processes);
        entered = reached->len;
        looks_when_full += entered >= MOST_HELPERS;
        CU_ASSERT(entered <= MOST_HELPERS && !processes_refusal(processes));
    }
    CU_ASSERT(processes_memory(processes).unseen_bytes > 0);
    processes_free(processes);
    for (size_t i = 0; i < CROWD; i++)
        CHECK_EQUAL(code_mappings(pid_at(pids, i)), 0);
    cues->finish = true;
    int ended = 0;
    for (int status; wait(&status) > 0; ended++)
        CHECK_EQUAL(status, 0);
    CHECK_EQUAL(ended, CROWD + MOST_HELPERS);
}

CU_TestInfo TESTS[] = {TEST(it_times_loads_and_leaves_nothing),
                       TEST(a_digest_follows_each_byte_of_its_line_and_no_other),
                       TEST(pages_that_have_gone_are_skipped_and_none_is_made),
                       TEST(mappings_may_come_and_go_meanwhile),
                       TEST(a_pipe_reaches_its_end_and_a_lock_is_kept),
                       TEST(a_parent_that_waits_for_all_children_finds_none),
                       TEST(what_could_be_harmed_is_not_entered),
                       TEST(an_exec_leaves_the_helper_behind),
                       TEST(a_helper_ends_with_its_process_unasked),
                       TEST(another_thread_serves_where_the_first_cannot_be_stopped),
                       TEST(a_child_of_vfork_leaves_nothing_in_its_parent),
                       TEST(a_helper_has_no_use_of_the_rights_that_its_process_gives_up),
                       TEST(each_signal_reaches_the_process_once_and_the_helper_never),
                       TEST(a_helper_that_is_killed_takes_nothing_with_it),
                       TEST(killing_the_recorder_at_any_moment_does_no_harm),
                       TEST(what_an_adopted_helper_uses_is_not_the_targets),
                       TEST(a_crowd_gets_a_bounded_number_of_helpers_and_the_rest_is_unseen),
                       CU_TEST_INFO_NULL};
