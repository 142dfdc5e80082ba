/* Waits for the children of this process, and credits each to the tree that it belongs to. */
#pragma once

#include "target/process/tree.h"

struct outcome {
    bool ended;
    int status; /* as a shell gives it: 128+N for a signal; -1 for an attached process */
    int signal;
    uint64_t peak_rss_bytes, disk_bytes;
};

/* From the status that wait gives. */
int shell_status(int wait_status);

/* One launched command. */
struct launched {
    pid_t pid;
    Tree *tree;
    struct outcome *outcome;
};

/* A process has one set of children, so it has one reaper. The tree must stay until it is
 * dismissed. */
void reaper_admit(struct launched launched);
void reaper_dismiss(const Tree *tree);

/* Reaps what has ended, for every command. An orphan that none has seen goes to the one that
 * adopts.
 */
void reaper_collect(void);
