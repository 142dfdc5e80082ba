#include "pirate/sensor/site_rounds.h"

#include "proto/probes.h"

#include <stdlib.h>
#include <unistd.h>

/* No sooner, so that the hits cost the target a fraction of a percent. */
static const uint64_t ROUND_EVERY_NS = 2000000;

struct site_rounds {
    Sites *sites;
    GRand *random;
    GArray *spans;
    GPtrArray *by_place; /* the spans, by process and address */
    GArray *pids;
    size_t turn;
    uint64_t new_due_ns, revisit_due_ns;

    /* The round that is under way. */
    pid_t pid;
    uint64_t window;
    struct site_line lines[MOST_SITE_LINES];
    uint32_t began_ticks[MOST_SITE_LINES];
    size_t count;
};

SiteRounds *site_rounds_new(Sites *sites)
{
    SiteRounds *rounds = g_new(SiteRounds, 1);
    *rounds = (SiteRounds){sites,      g_rand_new_with_seed(1),     NULL, g_ptr_array_new(),
                           pids_new(), .revisit_due_ns = UINT64_MAX};
    return rounds;
}

void site_rounds_free(SiteRounds *rounds)
{
    if (!rounds)
        return;
    g_rand_free(rounds->random);
    g_clear_pointer(&rounds->spans, g_array_unref);
    g_ptr_array_unref(rounds->by_place);
    g_array_unref(rounds->pids);
    g_free(rounds);
}

static int by_place(const void *left, const void *right)
{
    const struct span *a = *(struct span *const *)left, *b = *(struct span *const *)right;
    return a->pid != b->pid ? a->pid - b->pid
                            : (a->address > b->address) - (a->address < b->address);
}

void site_rounds_surveyed(SiteRounds *rounds, GArray *spans)
{
    g_clear_pointer(&rounds->spans, g_array_unref);
    rounds->spans = g_array_ref(spans);
    g_ptr_array_set_size(rounds->by_place, 0);
    g_array_set_size(rounds->pids, 0);
    /* A survey lists each process's spans together. */
    for (size_t i = 0; i < spans->len; i++) {
        struct span *span = &g_array_index(spans, struct span, i);
        if (span->pid == OWN_MEMORY)
            continue;
        if (!rounds->pids->len || span->pid != pid_at(rounds->pids, rounds->pids->len - 1))
            g_array_append_val(rounds->pids, span->pid);
        g_ptr_array_add(rounds->by_place, span);
    }
    g_ptr_array_sort(rounds->by_place, by_place);
}

/* Several spans have one address where pieces meet. */
static const struct span *span_with(const SiteRounds *rounds, uint64_t address)
{
    uint64_t page = address / getpagesize();
    struct span place = {.pid = rounds->pid,
                         .address = page / SPAN_PAGES * SPAN_PAGES * getpagesize()},
                *wanted = &place, **all = (struct span **)rounds->by_place->pdata;
    size_t low = 0, count = rounds->by_place->len;
    for (size_t high = count; low < high;)
        if (by_place(&all[(low + high) / 2], &wanted) < 0)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    for (; low < count && by_place(&all[low], &wanted) == 0; low++)
        if (all[low]->pages >> page % SPAN_PAGES & 1)
            return all[low];
    return NULL;
}

static struct timed_line request_for(SiteRounds *rounds, uint64_t address)
{
    uint64_t page_lines = getpagesize() / PROBED_LINE_BYTES, line = address / PROBED_LINE_BYTES,
             apart = page_lines / 4 + g_rand_int(rounds->random) % (page_lines / 2),
             other = line - line % page_lines + (line + apart) % page_lines;
    return line_to_time(line * PROBED_LINE_BYTES, other * PROBED_LINE_BYTES, true);
}

static bool is_absent(const struct site_line *line)
{
    return line->is_resident && !line->was_held;
}

/* Times the lines that are absent as far as is known, and leaves the others with NO_TICKS. */
static bool time_absent(SiteRounds *rounds, Processes *processes, struct timed_line *answers)
{
    struct timed_line asked[MOST_SITE_LINES];
    size_t count = 0;
    for (size_t i = 0; i < rounds->count; i++)
        if (is_absent(&rounds->lines[i]))
            asked[count++] = request_for(rounds, rounds->lines[i].address);
    if (count && !processes_time(processes, rounds->pid, asked, count))
        return false;
    count = 0;
    for (size_t i = 0; i < rounds->count; i++)
        answers[i] =
            is_absent(&rounds->lines[i]) ? asked[count++] : (struct timed_line){.ticks = NO_TICKS};
    return true;
}

static void begin(SiteRounds *rounds, const struct round_setting *setting)
{
    struct timed_line answers[MOST_SITE_LINES];
    uint64_t now_ns = monotonic_ns();
    rounds->new_due_ns = now_ns + ROUND_EVERY_NS;
    rounds->pid = pid_at(rounds->pids, rounds->turn++ % rounds->pids->len);
    rounds->count = sites_draw(rounds->sites, rounds->pid, now_ns, rounds->lines);
    /* A read from outside brings its line in, and these lines are read again and again. */
    if (processes_are_outside(setting->processes))
        return;
    for (size_t i = 0; i < rounds->count; i++) {
        const struct span *span = span_with(rounds, rounds->lines[i].address);
        rounds->lines[i].is_resident = span;
        rounds->lines[i].data_id = span ? span->data_id : 0;
    }
    uint64_t due_ns = monotonic_ns() + (uint64_t)span_end_ns(0);
    if (!time_absent(rounds, setting->processes, answers))
        return;
    for (size_t i = 0; i < rounds->count; i++) {
        rounds->lines[i].is_resident = answers[i].ticks != NO_TICKS;
        rounds->lines[i].was_held = step_of_ticks(answers[i].ticks) < setting->miss_step;
        rounds->began_ticks[i] = answers[i].began_ticks;
    }
    rounds->revisit_due_ns = due_ns;
}

static void revisit(SiteRounds *rounds, const struct round_setting *setting)
{
    struct timed_line answers[MOST_SITE_LINES];
    double waited_ticks = 0, timed = 0;
    if (!time_absent(rounds, setting->processes, answers))
        return;
    for (size_t i = 0; i < rounds->count; i++) {
        if (answers[i].ticks == NO_TICKS)
            continue;
        rounds->lines[i].was_fetched = step_of_ticks(answers[i].ticks) < setting->miss_step;
        waited_ticks += answers[i].began_ticks - rounds->began_ticks[i];
        timed++;
    }
    double exposure_ns = timed > 0 ? waited_ticks / timed / setting->ticks_per_ns : span_end_ns(0);
    /* After longer, a line may have been fetched and lost again. */
    if (exposure_ns < 2 * span_end_ns(0))
        sites_count(rounds->sites, rounds->lines, rounds->count, rounds->pids->len,
                    (uint64_t)exposure_ns);
}

uint64_t site_rounds_revisit_due_ns(const SiteRounds *rounds)
{
    return rounds ? rounds->revisit_due_ns : UINT64_MAX;
}

bool site_rounds_new_is_due(const SiteRounds *rounds, uint64_t now_ns)
{
    return rounds && rounds->pids->len && rounds->revisit_due_ns == UINT64_MAX &&
           now_ns >= rounds->new_due_ns;
}

void site_rounds_step(SiteRounds *rounds, const struct round_setting *setting, uint64_t window)
{
    if (rounds->revisit_due_ns == UINT64_MAX) {
        rounds->window = window;
        begin(rounds, setting);
        return;
    }
    rounds->revisit_due_ns = UINT64_MAX;
    if (window == rounds->window && setting->miss_step)
        revisit(rounds, setting);
}
