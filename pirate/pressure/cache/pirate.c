#include "pirate/pressure/cache/pirate.h"

#include "base/cpus.h"
#include "base/scheduling.h"
#include "pirate/machine/cpu.h"

#include <time.h>
#include <unistd.h>

/* The mailbox is read between chunks, so a chunk takes about a microsecond. */
enum { CHUNK_LINES = 1024, IDLE_LINES = 32 };
static const double STALL_NS = 100e3, LONGEST_HOLD_NS = 100e3;

#define PEEK(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define ADD(field, amount)                                                                         \
    atomic_store_explicit(&(field), PEEK(field) + (amount), memory_order_relaxed)

/* Random lines, which no prefetcher can have fetched ahead of the timer. */
static void probe_held(struct pirate *self, const struct latency *latency, size_t lines,
                       uint64_t *random)
{
    char *probed[HELD_PROBES];
    for (size_t i = 0; i < HELD_PROBES; i++) {
        *random = *random * 6364136223846793005U + 1442695040888963407U;
        probed[i] = self->memory.data + ((*random >> 32) * lines >> 32) * self->line_bytes;
    }
    self->hits = latency_count_hits(latency, probed, HELD_PROBES);
    self->probes = HELD_PROBES;
}

static void answer(struct pirate *self, unsigned asked, uint64_t *random)
{
    const struct latency *latency = self->latency;
    size_t bytes = self->walk_bytes;
    if (sched_getcpu() != self->cpu) /* as after taskset -a */
        pin_to_cpu(self->cpu);
    memory_touch(&self->memory, bytes);
    self->probes = 0;
    self->hits = 0;
    if (latency && bytes >= self->line_bytes)
        probe_held(self, latency, bytes / self->line_bytes, random);
    tokens_lay(&self->tokens);
    self->answered = asked;

    /* Walking on would push the private tokens out before they were looked for. */
    uint64_t until = ticks() + (latency ? (uint64_t)(LONGEST_HOLD_NS * latency->ticks_per_ns) : 0);
    while (self->heard != asked && ticks() < until)
        relax();
}

/* At size 0 it stays as busy as at any other, so that power, clocks and traffic are the same. */
static size_t walk_chunk(struct pirate *self, size_t position)
{
    const struct kernel *kernel = PEEK(self->kernel);
    size_t asked_bytes = PEEK(self->walk_bytes),
           bytes = asked_bytes ? asked_bytes : PEEK(self->baseline_walk_bytes),
           lines = bytes / self->line_bytes;
    memory_touch(&self->memory, MAX(bytes, IDLE_LINES * self->line_bytes));
    if (lines == 0) {
        for (int i = 0; i < CHUNK_LINES / IDLE_LINES; i++)
            kernel->walk(self->memory.data, IDLE_LINES, self->line_bytes);
        ADD(self->lines, CHUNK_LINES);
        return 0;
    }
    if (position >= lines)
        position = 0;
    size_t count = MIN(lines - position, CHUNK_LINES);
    kernel->walk(self->memory.data + position * self->line_bytes, count, self->line_bytes);
    ADD(self->lines, count);
    return position + count;
}

/* Returns the ticks that it lent. More than a moment is a stall, whatever the reason. */
static uint64_t run_side_task(struct pirate *self, double share, uint64_t *due_ticks)
{
    const double LONGEST_LOAN_NS = 1e6;
    const struct latency *latency = self->latency;
    uint64_t began = ticks();
    pthread_mutex_lock(&self->side_task_lock);
    uint64_t wait_ns =
        self->side_task.step ? self->side_task.step(self->side_task.context, share) : 0;
    pthread_mutex_unlock(&self->side_task_lock);
    uint64_t now = ticks(),
             lent = MIN(now - began, (uint64_t)(LONGEST_LOAN_NS * latency->ticks_per_ns));
    *due_ticks = now + (uint64_t)((double)wait_ns * latency->ticks_per_ns);
    ADD(self->lent_ticks, lent);
    return lent;
}

static void nap(struct pirate *self)
{
    const long NAP_NS = 1000000, NS_PER_S = 1000000000;
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + NAP_NS) / NS_PER_S;
    until.tv_nsec = (until.tv_nsec + NAP_NS) % NS_PER_S;
    sem_timedwait(&self->wake, &until);
}

void *pirate_main(void *pirate)
{
    struct pirate *self = pirate;
    self->tid = pin_to_cpu(self->cpu) ? gettid() : -1;
    uint64_t random = (uint64_t)self->cpu + 1, last = ticks(), side_task_due = 0;
    size_t position = 0;
    wake_promptly(true); /* beside a neighbour */
    while (self->tid > 0 && !PEEK(self->dismissed)) {
        const struct duty *duty = self->duty;
        if (PEEK(self->parked))
            sem_wait(&self->wake);
        else if (!duty)
            position = walk_chunk(self, position);
        else if (duty->step)
            duty->step(duty->context, self->index);
        else
            nap(self);
        double side_task_share = PEEK(self->side_task_share);
        if (side_task_share > 0 && last >= side_task_due && self->asked == PEEK(self->answered))
            last += run_side_task(self, side_task_share, &side_task_due);

        /* Not every host reports the time that it takes, but the clock shows it. */
        const struct latency *latency = self->latency;
        unsigned asked = self->asked;
        uint64_t now = ticks();
        if (latency && (double)(now - last) > STALL_NS * latency->ticks_per_ns)
            ADD(self->stalled_ticks, now - last);
        last = now;
        if (asked != PEEK(self->answered)) {
            answer(self, asked, &random);
            last = ticks();
        }
    }
    return NULL;
}
