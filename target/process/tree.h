/* The processes and threads that descend from some roots, and what they have used between them. */
#pragma once

#include "target/process/procfs.h"

#include <sys/resource.h>

/* With fewer files allowed, one that cannot be opened could look like a process that has gone. */
enum { AMPLE_FILES = 256 };

/* The kernel adds a child's counts to those of the parent that reaps it. */
enum { IO_READ_BYTES, IO_WRITTEN_BYTES, IO_READS, IO_WRITES, PAGE_FAULTS, USAGE_COUNTS };

/* All but rss_bytes only grow, whoever comes and goes. */
struct usage {
    uint64_t cpu_ns, kernel_ns, counts[USAGE_COUNTS], rss_bytes;
    uint64_t rough_steps; /* times that cpu_ns took in a reaped child, which is known by the tick */
    bool has_io;
};

struct member {
    pid_t pid;
    clockid_t clock;
    struct process_status status;
    uint64_t cpu_ns, counts[USAGE_COUNTS];
    bool keeps_files;
    int status_fd, io_fd;
    size_t first_thread, threads; /* in the tree's threads */
};

typedef struct tree {
    GArray *members; /* struct member; a parent comes before its children */
    GArray *threads; /* pid_t */
    struct usage usage;

    GArray *helpers;   /* struct member: ours, which a member has adopted and will reap */
    GHashTable *known; /* pids that are members, or never to become ones */
    bool keeps_files;  /* of its first few members, open */
    int newest_pid_fd;
    bool adopts;                      /* our own new children belong to it */
    uint64_t last_pid, scans_skipped; /* the machine's newest pid at the last scan */
    /* Counted already, and about to show again in a parent. */
    uint64_t owed_cpu_ns, owed_kernel_ns, owed_counts[USAGE_COUNTS];
} Tree;

Tree *tree_new(void);
void tree_free(Tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tree, tree_free)

/* That process is never to become a member. */
void tree_exclude(Tree *tree, pid_t pid);

/* From now on, every new child of this process is a root: orphans come to a subreaper. */
void tree_adopt_children(Tree *tree);

/* False when there is no such process. */
bool tree_add(Tree *tree, pid_t pid);

/* Looks for new processes and threads, unless the machine has made none. Returns whether it did. */
bool tree_scan(Tree *tree, bool always);

/* Brings the usage up to date, and forgets the processes that have gone. */
void tree_account(Tree *tree);

/* Whether more than one of its threads wants a CPU now. With very many, that is assumed. */
bool tree_has_several_busy(const Tree *tree);

/* How often its first threads have given up their CPU to wait. */
uint64_t tree_waits(const Tree *tree);

/* Its resident memory, with each shared page split among those who share it. It is slow. */
uint64_t tree_unshared_bytes(const Tree *tree);

/* Takes in the last of a child that this process has reaped. False when it was not of the tree. */
bool tree_reaped(Tree *tree, pid_t pid, const struct rusage *usage);

/* Sends the signal to every process of the tree. Returns how many had not yet ended. */
size_t tree_signal(Tree *tree, int signal);

/* The same for those outside a process group. */
size_t tree_signal_outside(Tree *tree, int signal, pid_t group);

static inline struct member *tree_member(const Tree *tree, size_t index)
{
    return &g_array_index(tree->members, struct member, index);
}
