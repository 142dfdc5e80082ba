#include "target/process/ledger.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>

/* Threads and children can appear while we walk them, so walks repeat until one finds nothing. */
enum { MOST_PASSES = 100 };

/* The recorder may be killed at any instruction: an entry is whole before its count covers it. */
struct ledger {
    atomic_bool open, launched, pinning;
    cpu_set_t pinned, inherited;
    atomic_size_t process_count, thread_count;
    struct {
        pid_t pid;
        uint64_t start_ticks;
    } processes[MAX_TARGET_PROCESSES];
    struct {
        pid_t tid;
        cpu_set_t own;
    } threads[MAX_TARGET_THREADS];
};

Ledger *ledger_new(GError **error)
{
    Ledger *ledger =
        mmap(NULL, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (ledger != MAP_FAILED)
        return ledger;
    system_error(error, "cannot get memory to track the target");
    return NULL;
}

void ledger_free(Ledger *ledger)
{
    if (ledger)
        munmap(ledger, sizeof *ledger);
}

void ledger_open(Ledger *ledger, bool launched, const cpu_set_t *pinned, const cpu_set_t *inherited)
{
    ledger->process_count = 0;
    ledger->thread_count = 0;
    ledger->launched = launched;
    ledger->pinning = pinned != NULL;
    ledger->pinned = pinned ? *pinned : *inherited;
    ledger->inherited = *inherited;
    ledger->open = true;
}

void ledger_close(Ledger *ledger)
{
    ledger->open = false;
}

bool ledger_is_open(const Ledger *ledger)
{
    return ledger->open;
}

void ledger_note_processes(Ledger *ledger, const Tree *tree)
{
    /* Members only move towards the front, so each is listed somewhere at every moment. */
    size_t count = MIN(tree->members->len, MAX_TARGET_PROCESSES);
    for (size_t i = 0; i < count; i++) {
        ledger->processes[i].pid = tree_member(tree, i)->pid;
        ledger->processes[i].start_ticks = tree_member(tree, i)->status.start_ticks;
    }
    ledger->process_count = count;
}

static size_t thread_entry(const Ledger *ledger, pid_t tid)
{
    size_t entry = 0, count = ledger->thread_count;
    while (entry < count && ledger->threads[entry].tid != tid)
        entry++;
    return entry;
}

static bool remember(Ledger *ledger, pid_t tid, const cpu_set_t *own)
{
    size_t entry = thread_entry(ledger, tid);
    if (entry == MAX_TARGET_THREADS)
        return false;
    ledger->threads[entry].tid = tid;
    ledger->threads[entry].own = *own;
    if (entry == ledger->thread_count)
        ledger->thread_count++;
    return true;
}

int ledger_pin(Ledger *ledger, const Tree *tree, bool first_time)
{
    int moved = 0;
    for (size_t i = 0; ledger->pinning && i < tree->threads->len; i++) {
        pid_t tid = pid_at(tree->threads, i);
        cpu_set_t own, within;
        if (sched_getaffinity(tid, sizeof own, &own) != 0)
            continue;
        CPU_AND(&within, &own, &ledger->pinned);
        if (CPU_EQUAL(&within, &own)) {
            /* One that was here before us must stay here after us. */
            if (first_time)
                remember(ledger, tid, &own);
            continue;
        }
        if (!remember(ledger, tid, &own)) {
            errno = EAGAIN;
            return -1;
        }
        if (sched_setaffinity(tid, sizeof ledger->pinned, &ledger->pinned) == 0)
            moved++;
        else if (errno != ESRCH)
            return -1;
    }
    return moved;
}

/* 0 for a root. */
static pid_t parent_in(const Tree *tree, pid_t pid)
{
    for (size_t i = 1; i < tree->members->len; i++)
        if (tree_member(tree, i)->pid == pid)
            return tree_member(tree, i)->status.parent;
    return 0;
}

/* A thread born pinned gets the CPUs of its process's first thread, or else of the nearest process
 * above it that had its own. */
static const cpu_set_t *own_cpus(const Ledger *ledger, const Tree *tree, pid_t pid, pid_t tid)
{
    size_t entry = thread_entry(ledger, tid);
    for (size_t depth = 0; entry == ledger->thread_count && pid && depth < MOST_PASSES; depth++) {
        entry = thread_entry(ledger, pid);
        pid = parent_in(tree, pid);
    }
    return entry < ledger->thread_count ? &ledger->threads[entry].own : &ledger->inherited;
}

static size_t unpin_member(const Ledger *ledger, const Tree *tree, const struct member *member)
{
    size_t freed = 0;
    for (size_t i = 0; i < member->threads; i++) {
        pid_t tid = pid_at(tree->threads, member->first_thread + i);
        cpu_set_t now;
        if (sched_getaffinity(tid, sizeof now, &now) != 0 || !CPU_EQUAL(&now, &ledger->pinned))
            continue;
        const cpu_set_t *own = own_cpus(ledger, tree, member->pid, tid);
        freed += !CPU_EQUAL(own, &now) && sched_setaffinity(tid, sizeof *own, own) == 0;
    }
    return freed;
}

void ledger_unpin(Ledger *ledger, Tree *tree)
{
    size_t freed = ledger->pinning;
    for (int pass = 0; freed && pass < MOST_PASSES; pass++) {
        freed = 0;
        tree_scan(tree, true);
        for (size_t i = 0; i < tree->members->len; i++)
            freed += unpin_member(ledger, tree, tree_member(tree, i));
    }
    ledger->pinning = false;
}

void ledger_clean_up(Ledger *ledger)
{
    if (!ledger->open)
        return;
    g_autoptr(Tree) tree = tree_new();
    for (size_t i = 0; i < ledger->process_count; i++) {
        struct process_status status;
        if (process_status(ledger->processes[i].pid, &status) &&
            status.start_ticks == ledger->processes[i].start_ticks)
            tree_add(tree, ledger->processes[i].pid);
    }
    if (!ledger->launched) {
        ledger_unpin(ledger, tree);
        return;
    }
    /* Stopped first, so that no parent dies with a child that we have not yet seen. */
    for (size_t known = 0, pass = 0; known != tree->members->len && pass < MOST_PASSES; pass++) {
        known = tree->members->len;
        tree_signal(tree, SIGSTOP);
        tree_scan(tree, true);
    }
    tree_signal(tree, SIGKILL);
}
