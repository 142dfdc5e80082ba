/* One pirate thread, and the mailbox through which its pool steers it. */
#pragma once

#include "pirate/pressure/cache/kernels.h"
#include "pirate/pressure/cache/latency.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdalign.h>
#include <stdatomic.h>

enum { HELD_PROBES = 128, APART_BYTES = 128 /* lines are fetched in pairs */ };

/* Something else that needs a pirate's CPU, in steps of some microseconds. It keeps to its share of
 * the time, and says how many nanoseconds may pass before its next step. */
struct side_task {
    uint64_t (*step)(void *context, double time_share);
    void *context;
};

/* What a pirate does in place of walking its data. With no step it sleeps, and leaves its CPU to
 * others, but still answers inspections and runs its side task. */
struct duty {
    void (*step)(void *context, size_t pirate);
    void *context;
};

struct pirate {
    /* Written by the pool. */
    alignas(APART_BYTES) atomic_size_t walk_bytes;
    atomic_size_t baseline_walk_bytes; /* while the other is 0 */
    _Atomic(const struct kernel *) kernel;
    _Atomic(const struct duty *) duty;       /* NULL to walk */
    _Atomic(const struct latency *) latency; /* NULL while loads cannot be timed */
    atomic_uint asked, heard;                /* numbers of inspections */
    atomic_bool parked, dismissed;
    sem_t wake;
    _Atomic(double) side_task_share; /* of its time; 0 for none */

    /* Held while a side task is run. */
    alignas(APART_BYTES) pthread_mutex_t side_task_lock;
    struct side_task side_task;

    /* Written by the pirate. */
    alignas(APART_BYTES) atomic_uint answered;
    atomic_uint probes, hits;
    atomic_int tid; /* negative when it could not be pinned */
    alignas(APART_BYTES) atomic_uint_fast64_t lines, stalled_ticks, lent_ticks;

    /* Fixed before it starts. */
    alignas(APART_BYTES) int cpu;
    size_t index, line_bytes;
    struct memory memory;
    struct tokens tokens;
    pthread_t thread;
};

void *pirate_main(void *pirate);
