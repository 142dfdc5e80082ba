#include "target/process/undo_log.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>

/* Threads and children can appear while we walk them, so walks repeat until one finds nothing. */
enum { MOST_PASSES = 100 };

/* The recorder may be killed at any instruction: an entry is whole before its count covers it. */
struct undo_log {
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

UndoLog *undo_log_new(GError **error)
{
    UndoLog *undo_log =
        mmap(NULL, sizeof *undo_log, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (undo_log != MAP_FAILED)
        return undo_log;
    system_error(error, "cannot get memory to track the target");
    return NULL;
}

void undo_log_free(UndoLog *undo_log)
{
    if (undo_log)
        munmap(undo_log, sizeof *undo_log);
}

void undo_log_open(UndoLog *undo_log, bool launched, const cpu_set_t *pinned,
                   const cpu_set_t *inherited)
{
    undo_log->process_count = 0;
    undo_log->thread_count = 0;
    undo_log->launched = launched;
    undo_log->pinning = pinned != NULL;
    undo_log->pinned = pinned ? *pinned : *inherited;
    undo_log->inherited = *inherited;
    undo_log->open = true;
}

void undo_log_close(UndoLog *undo_log)
{
    undo_log->open = false;
}

bool undo_log_is_open(const UndoLog *undo_log)
{
    return undo_log->open;
}

void undo_log_note_processes(UndoLog *undo_log, const Tree *tree)
{
    /* Members only move towards the front, so each is listed somewhere at every moment. */
    size_t count = MIN(tree->members->len, MAX_TARGET_PROCESSES);
    for (size_t i = 0; i < count; i++) {
        undo_log->processes[i].pid = tree_member(tree, i)->pid;
        undo_log->processes[i].start_ticks = tree_member(tree, i)->status.start_ticks;
    }
    undo_log->process_count = count;
}

static size_t thread_entry(const UndoLog *undo_log, pid_t tid)
{
    size_t entry = 0, count = undo_log->thread_count;
    while (entry < count && undo_log->threads[entry].tid != tid)
        entry++;
    return entry;
}

static bool remember(UndoLog *undo_log, pid_t tid, const cpu_set_t *own)
{
    size_t entry = thread_entry(undo_log, tid);
    if (entry == MAX_TARGET_THREADS)
        return false;
    undo_log->threads[entry].tid = tid;
    undo_log->threads[entry].own = *own;
    if (entry == undo_log->thread_count)
        undo_log->thread_count++;
    return true;
}

int undo_log_pin(UndoLog *undo_log, const Tree *tree, bool first_time)
{
    int moved = 0;
    for (size_t i = 0; undo_log->pinning && i < tree->threads->len; i++) {
        pid_t tid = pid_at(tree->threads, i);
        cpu_set_t own, within;
        if (sched_getaffinity(tid, sizeof own, &own) != 0)
            continue;
        CPU_AND(&within, &own, &undo_log->pinned);
        if (CPU_EQUAL(&within, &own)) {
            /* One that was here before us must stay here after us. */
            if (first_time)
                remember(undo_log, tid, &own);
            continue;
        }
        if (!remember(undo_log, tid, &own)) {
            errno = EAGAIN;
            return -1;
        }
        if (sched_setaffinity(tid, sizeof undo_log->pinned, &undo_log->pinned) == 0)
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
static const cpu_set_t *own_cpus(const UndoLog *undo_log, const Tree *tree, pid_t pid, pid_t tid)
{
    size_t entry = thread_entry(undo_log, tid);
    for (size_t depth = 0; entry == undo_log->thread_count && pid && depth < MOST_PASSES; depth++) {
        entry = thread_entry(undo_log, pid);
        pid = parent_in(tree, pid);
    }
    return entry < undo_log->thread_count ? &undo_log->threads[entry].own : &undo_log->inherited;
}

static size_t unpin_member(const UndoLog *undo_log, const Tree *tree, const struct member *member)
{
    size_t freed = 0;
    for (size_t i = 0; i < member->threads; i++) {
        pid_t tid = pid_at(tree->threads, member->first_thread + i);
        cpu_set_t now;
        if (sched_getaffinity(tid, sizeof now, &now) != 0 || !CPU_EQUAL(&now, &undo_log->pinned))
            continue;
        const cpu_set_t *own = own_cpus(undo_log, tree, member->pid, tid);
        freed += !CPU_EQUAL(own, &now) && sched_setaffinity(tid, sizeof *own, own) == 0;
    }
    return freed;
}

void undo_log_unpin(UndoLog *undo_log, Tree *tree)
{
    size_t freed = undo_log->pinning;
    for (int pass = 0; freed && pass < MOST_PASSES; pass++) {
        freed = 0;
        tree_scan(tree, true);
        for (size_t i = 0; i < tree->members->len; i++)
            freed += unpin_member(undo_log, tree, tree_member(tree, i));
    }
    undo_log->pinning = false;
}

void undo_log_clean_up(UndoLog *undo_log)
{
    if (!undo_log->open)
        return;
    g_autoptr(Tree) tree = tree_new();
    for (size_t i = 0; i < undo_log->process_count; i++) {
        struct process_status status;
        if (process_status(undo_log->processes[i].pid, &status) &&
            status.start_ticks == undo_log->processes[i].start_ticks)
            tree_add(tree, undo_log->processes[i].pid);
    }
    if (!undo_log->launched) {
        undo_log_unpin(undo_log, tree);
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
