#include "target/bench/workloads.h"

#include <sys/mman.h>

enum { HUGE_PAGE_BYTES = 2 << 20 };
enum { RANDOM_READS = 16384, SCANNED_LINES = 65536, CHASED_LINES = 2048, COMPUTE_STEPS = 32768 };

static uint64_t next_state(uint64_t state)
{
    return state * 6364136223846793005U + 1442695040888963407U;
}

static size_t below(uint64_t state, size_t limit)
{
    return (state >> 32) * limit >> 32;
}

uint64_t *make_data(size_t lines, int linked)
{
    size_t bytes = lines * LINE_WORDS * sizeof(uint64_t);
    char *memory = mmap(NULL, bytes + (size_t)2 * HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    uint64_t *data = (uint64_t *)(memory + -(uintptr_t)memory % HUGE_PAGE_BYTES);
    madvise(data, bytes + -bytes % HUGE_PAGE_BYTES, MADV_HUGEPAGE);
    for (size_t line = 0; line < lines; line++)
        data[line * LINE_WORDS] = line;
    /* Swapping each line with an earlier one leaves a single cycle. */
    uint64_t state = 1;
    for (size_t line = lines - 1; linked && line > 0; line--) {
        state = next_state(state);
        uint64_t *other = &data[below(state, line) * LINE_WORDS], kept = *other;
        *other = data[line * LINE_WORDS];
        data[line * LINE_WORDS] = kept;
    }
    return data;
}

void random_reads(struct worker *worker)
{
    uint64_t state = worker->state, sum = 0;
    for (int i = 0; i < RANDOM_READS; i++) {
        state = next_state(state);
        sum += worker->data[below(state, worker->lines) * LINE_WORDS];
    }
    worker->state = state;
    worker->sum += sum;
}

/* At the cube of a random share of the way through the data. */
void skewed_reads(struct worker *worker)
{
    uint64_t state = worker->state, sum = 0;
    for (int i = 0; i < RANDOM_READS; i++) {
        state = next_state(state);
        sum += worker->data[below(state, below(state, below(state, worker->lines))) * LINE_WORDS];
    }
    worker->state = state;
    worker->sum += sum;
}

void sequential_scan(struct worker *worker)
{
    uint64_t line = worker->position, sum = 0;
    for (int i = 0; i < SCANNED_LINES; i++) {
        sum += worker->data[line * LINE_WORDS];
        if (++line == worker->lines)
            line = 0;
    }
    worker->position = line;
    worker->sum += sum;
}

void pointer_chase(struct worker *worker)
{
    uint64_t line = worker->position;
    for (int i = 0; i < CHASED_LINES; i++)
        line = worker->data[line * LINE_WORDS];
    worker->position = line;
}

void compute_only(struct worker *worker)
{
    uint64_t state = worker->state;
    for (int i = 0; i < COMPUTE_STEPS; i++)
        state = next_state(state) ^ state >> 29;
    worker->state = state;
}
