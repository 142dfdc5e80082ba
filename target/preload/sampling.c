#include "target/preload/sampling.h"

#include "target/preload/stacks.h"

#include <errno.h>
#include <math.h>
#include <time.h>
#include <unistd.h>

/* The mean gap between marks starts here. It doubles for each so many samples that are kept, so
 * that any heap fits the table, or for each so much time that sampling has taken beyond its share.
 */
static const double LEAST_GAP_BYTES = 4096, BLOCKS_PER_DOUBLING = 2048, MOST_DOUBLINGS = 24;
static const double DEBT_PER_DOUBLING_NS = 3e6, SHARE_OF_TIME = 0.0025;

/* A sample that took longer was interrupted. */
static const double LONGEST_SAMPLE_NS = 50e3;

PER_THREAD uint64_t bytes_to_mark;

static PER_THREAD struct {
    double gap_bytes; /* the mean with which the coming mark was drawn; 0 in a new thread */
    uint64_t random;
    bool is_sampling;
} thread;

/* The process's, so that short threads do not each start afresh. A race loses one sample's time. */
static _Atomic double debt_ns, debt_dated_ns;
static atomic_bool has_started;

void sampling_start(void)
{
    has_started = true;
}

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void draw_mark(double began_ns)
{
    double ended_ns = now_ns();
    double debt = fdim(debt_ns, SHARE_OF_TIME * fdim(ended_ns, debt_dated_ns)) +
                  fmin(ended_ns - began_ns, LONGEST_SAMPLE_NS);
    debt_ns = debt;
    debt_dated_ns = ended_ns;
    double doublings = fmax(debt / DEBT_PER_DOUBLING_NS, blocks_in_buckets() / BLOCKS_PER_DOUBLING);
    thread.gap_bytes = LEAST_GAP_BYTES * exp2(fmin(doublings, MOST_DOUBLINGS));
    /* The clock keeps threads, and children of fork, from drawing alike. */
    thread.random = scramble(thread.random + (uint64_t)ended_ns);
    double uniform = (double)((thread.random >> 11) + 1) * 0x1p-53;
    bytes_to_mark = (uint64_t)(-log(uniform) * thread.gap_bytes);
}

static void keep_block(void *block, size_t bytes, bool is_mapping)
{
    struct sampled_block sampled = {(uintptr_t)block, bytes, .is_mapping = is_mapping};
    sampled.scale = (float)(-1 / expm1(-(double)bytes / thread.gap_bytes));
    note_call_stack(&sampled);
    /* It may have been freed in some way that we do not see. */
    if (!is_mapping)
        forget_block(block);
    blocks_add(&sampled);
}

void *sample_block(void *block, size_t bytes, bool is_mapping)
{
    /* The C library sets environ as it starts, which is before other libraries do. */
    if (thread.is_sampling || !(has_started || environ)) {
        bytes_to_mark = 0;
        return block;
    }
    thread.is_sampling = true;
    int saved_errno = errno;
    double began_ns = now_ns();
    bool is_marked = thread.gap_bytes > 0;
    if (!is_marked) {
        draw_mark(began_ns);
        is_marked = reaches_mark(bytes);
    }
    if (is_marked && block)
        keep_block(block, bytes, is_mapping);
    if (is_marked)
        draw_mark(began_ns);
    errno = saved_errno;
    thread.is_sampling = false;
    return block;
}
