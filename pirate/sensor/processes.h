/* The target's busy processes, and the way into each: a helper, or reads from outside. One that is
 * always idle has nothing in the cache, and is left alone. */
#pragma once

#include "pirate/sensor/evidence.h"
#include "target/helper/refusal.h"
#include "target/helper/timing_code.h"
#include "target/process/tree.h"

typedef struct processes Processes;

struct way_in {
    bool inside;                /* where that is safe */
    bool descendant;            /* the target is of this process's making */
    int cpu;                    /* for the helpers */
    uint64_t cautious_since_ns; /* see holdings.h; 0 where the user asked for helpers */
    /* A helper inherits whatever counts the process. This is to count the tree's threads anew. */
    void (*entered)(void *context, Tree *tree);
    void *context;
    struct sites *sites; /* whose blocks are probed too; NULL for none */
};

Processes *processes_new(struct way_in way);

/* Waits for the helpers to end. */
void processes_free(Processes *processes);

/* Follows those pids and their descendants. */
void processes_add(Processes *processes, const GArray *pids);

/* Notes what each has done since the last look, and may enter one. */
void processes_look(Processes *processes);

/* Has the helpers run on another CPU from now on. */
void processes_move(Processes *processes, int cpu);

/* Whether all are read from outside, and what ruled entering out, if anything. */
bool processes_are_outside(const Processes *processes);
enum refusal processes_refusal(const Processes *processes);

/* Whether one has been reached since the last survey began. */
bool processes_await_survey(const Processes *processes);

/* The pids that can be probed. */
GArray *processes_to_survey(Processes *processes);
void processes_surveyed(Processes *processes, const Survey *survey);

struct seen_memory processes_memory(const Processes *processes);

/* How many CPUs they keep busy. */
double processes_load(const Processes *processes);

/* As time_lines does. False where the process cannot be reached. */
bool processes_time(Processes *processes, pid_t pid, struct timed_line *lines, size_t count);
