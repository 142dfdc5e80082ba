#include "pirate/sensor/strata.h"

#include "proto/stream.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

struct strata {
    GArray *spans;
    uint64_t *touched;      /* by span, a bit for each page */
    uint32_t *sums[STRATA]; /* Fenwick trees of pages, by span from 1 on */
    uint64_t pages[STRATA];
    struct {
        double probes, hits;
    } recent[STRATA];
    GRand *random;
};

Strata *strata_new(void)
{
    Strata *strata = g_new0(Strata, 1);
    strata->spans = g_array_new(false, false, sizeof(struct span));
    strata->random = g_rand_new_with_seed(1);
    return strata;
}

static void free_lists(Strata *strata)
{
    g_array_unref(strata->spans);
    g_free(strata->touched);
    for (enum stratum stratum = 0; stratum < STRATA; stratum++)
        g_free(strata->sums[stratum]);
}

void strata_free(Strata *strata)
{
    if (!strata)
        return;
    free_lists(strata);
    g_rand_free(strata->random);
    g_free(strata);
}

static struct span *span_at(const GArray *spans, size_t index)
{
    return &g_array_index(spans, struct span, index);
}

static uint64_t pages_in(const Strata *strata, size_t span, enum stratum stratum)
{
    const struct span *whole = span_at(strata->spans, span);
    uint64_t touched = strata->touched[span];
    enum stratum of_others = touched                    ? STRATUM_NEAR
                             : whole->pid == OWN_MEMORY ? STRATUM_FILES
                                                        : STRATUM_REST;
    return stratum == STRATUM_TOUCHED ? touched : stratum == of_others ? whole->pages ^ touched : 0;
}

static void count_span(Strata *strata, size_t span, int sign)
{
    for (enum stratum stratum = 0; stratum < STRATA; stratum++) {
        int pages = sign * __builtin_popcountll(pages_in(strata, span, stratum));
        strata->pages[stratum] += pages;
        for (size_t node = span + 1; pages && node <= strata->spans->len; node += node & -node)
            strata->sums[stratum][node] += pages;
    }
}

static unsigned hash_span(const void *key)
{
    const struct span *span = key;
    return (unsigned)(span->address / SPAN_PAGES >> 12) + span->pid;
}

static gboolean same_span(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    return a->pid == b->pid && a->address == b->address && a->name == b->name &&
           a->place == b->place;
}

void strata_replace(Strata *strata, GArray *spans)
{
    g_autoptr(GHashTable) learnt = g_hash_table_new(hash_span, same_span);
    for (size_t i = 0; i < strata->spans->len; i++)
        if (strata->touched[i])
            g_hash_table_insert(learnt, span_at(strata->spans, i), &strata->touched[i]);
    uint64_t *touched = g_new0(uint64_t, spans->len + 1);
    for (size_t i = 0; i < spans->len; i++) {
        const uint64_t *before = g_hash_table_lookup(learnt, span_at(spans, i));
        touched[i] = before ? *before & span_at(spans, i)->pages : 0;
    }
    free_lists(strata);
    strata->spans = g_array_ref(spans);
    strata->touched = touched;
    for (enum stratum stratum = 0; stratum < STRATA; stratum++) {
        strata->sums[stratum] = g_new0(uint32_t, spans->len + 1);
        strata->pages[stratum] = 0;
    }
    for (size_t i = 0; i < spans->len; i++)
        count_span(strata, i, 1);
}

static uint64_t lines_per_page(void)
{
    return getpagesize() / PROBED_LINE_BYTES;
}

uint64_t strata_lines(const Strata *strata)
{
    uint64_t pages = 0;
    for (enum stratum stratum = 0; stratum < STRATA; stratum++)
        pages += strata->pages[stratum];
    return pages * lines_per_page();
}

static struct draw draw_line(Strata *strata, enum stratum stratum, uint64_t number)
{
    uint64_t page_lines = lines_per_page(), page = number / page_lines, line = number % page_lines;
    size_t index = 0;
    for (size_t step = (size_t)1 << g_bit_storage(strata->spans->len); step; step /= 2)
        if (index + step <= strata->spans->len && strata->sums[stratum][index + step] <= page)
            page -= strata->sums[stratum][index += step];
    uint64_t pages = pages_in(strata, index, stratum);
    for (; page > 0; page--)
        pages &= pages - 1;
    const struct span *span = span_at(strata->spans, index);
    uint64_t first = span->address / PROBED_LINE_BYTES + __builtin_ctzll(pages) * page_lines,
             apart = page_lines / 4 + g_rand_int(strata->random) % (page_lines / 2);
    return (struct draw){span->pid,
                         span->data_id,
                         (first + line) * PROBED_LINE_BYTES,
                         (first + (line + apart) % page_lines) * PROBED_LINE_BYTES,
                         .stratum = stratum,
                         .span = index};
}

/* The sum is surest when each stratum's lines are this dense. One that has shown no hit is still
 * searched. */
static double density_for(const Strata *strata, enum stratum stratum)
{
    return sqrt((strata->recent[stratum].hits + 1) / (strata->recent[stratum].probes + 1));
}

/* By process, and otherwise with no steady stride for a prefetcher to follow. */
static int by_process(const void *left, const void *right)
{
    const struct draw *a = left, *b = right;
    uint32_t mixed_a = a->other_line * 2654435761U, mixed_b = b->other_line * 2654435761U;
    return a->pid != b->pid ? a->pid - b->pid : (mixed_a > mixed_b) - (mixed_a < mixed_b);
}

size_t strata_draw(Strata *strata, size_t about, double least_spacing, struct draw *draws)
{
    double wanted = 0;
    size_t count = 0;
    for (enum stratum stratum = 0; stratum < STRATA; stratum++)
        wanted +=
            (double)(strata->pages[stratum] * lines_per_page()) * density_for(strata, stratum);
    for (enum stratum stratum = 0; stratum < STRATA; stratum++) {
        double lines = (double)(strata->pages[stratum] * lines_per_page()),
               spacing = fmax(wanted / (double)about / density_for(strata, stratum),
                              fmax(least_spacing, 1));
        /* One from each stretch of that many lines. */
        for (int stretch = 0; stretch * spacing < lines && count < about + STRATA; stretch++) {
            double number = (stretch + g_rand_double(strata->random)) * spacing;
            if (number >= lines)
                continue;
            draws[count] = draw_line(strata, stratum, (uint64_t)number);
            draws[count++].bytes = spacing * PROBED_LINE_BYTES;
        }
    }
    qsort(draws, count, sizeof *draws, by_process);
    return count;
}

static void set_touched(Strata *strata, const struct draw *draw, bool is_touched)
{
    /* The draw may be older than the spans. */
    if (draw->span >= strata->spans->len)
        return;
    const struct span *span = span_at(strata->spans, draw->span);
    uint64_t page = (draw->line - span->address) / getpagesize(),
             bit = page < SPAN_PAGES && span->pid == draw->pid ? UINT64_C(1) << page : 0;
    uint64_t touched = is_touched ? strata->touched[draw->span] | (bit & span->pages)
                                  : strata->touched[draw->span] & ~bit;
    if (touched == strata->touched[draw->span])
        return;
    count_span(strata, draw->span, -1);
    strata->touched[draw->span] = touched;
    count_span(strata, draw->span, 1);
}

void strata_note_touch(Strata *strata, const struct draw *draw)
{
    /* Pace and misses rest on touches, which are the fewer. */
    const double HITS_FOR_A_TOUCH = 2;
    strata->recent[draw->stratum].hits += HITS_FOR_A_TOUCH;
    set_touched(strata, draw, true);
}

void strata_learn(Strata *strata, const struct draw *draw, bool hit)
{
    enum { MISSES_TO_COOL = 16 };
    /* So many hits tell their rate well enough, and older ones may be of another phase. */
    const double RECENT_HITS = 200, RECENT_PROBES = 50000;
    double *probes = &strata->recent[draw->stratum].probes,
           *hits = &strata->recent[draw->stratum].hits;
    *hits += hit;
    if (++*probes > RECENT_PROBES || *hits > RECENT_HITS) {
        *probes /= 2;
        *hits /= 2;
    }
    if (hit ||
        (draw->stratum == STRATUM_TOUCHED && g_rand_int(strata->random) % MISSES_TO_COOL == 0))
        set_touched(strata, draw, hit);
}
