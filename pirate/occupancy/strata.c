#include "pirate/occupancy/strata.h"

#include <unistd.h>

/* Of one span. The counts are halved now and then, so that a new phase of the program shows. */
struct heat {
    uint32_t draws;
    uint8_t probes, hits;
    bool hot;
};

struct strata {
    GArray *spans;
    struct heat *heats;
    /* Fenwick trees of the spans' pages, so that a draw and a move take logarithmic time. */
    uint32_t *sums[STRATA];
    uint64_t pages[STRATA];
    GRand *random;
};

Strata *strata_new(void)
{
    Strata *strata = g_new0(Strata, 1);
    strata->spans = g_array_new(false, false, sizeof(struct span));
    strata->random = g_rand_new_with_seed(1);
    return strata;
}

void strata_free(Strata *strata)
{
    if (!strata)
        return;
    g_array_unref(strata->spans);
    g_free(strata->heats);
    for (enum stratum stratum = 0; stratum < STRATA; stratum++)
        g_free(strata->sums[stratum]);
    g_rand_free(strata->random);
    g_free(strata);
}

static const struct span *span_at(const GArray *spans, size_t index)
{
    return &g_array_index(spans, struct span, index);
}

static void count_span(Strata *strata, size_t index, int sign)
{
    enum stratum stratum = strata->heats[index].hot ? STRATUM_HOT : STRATUM_COLD;
    int pages = sign * __builtin_popcountll(span_at(strata->spans, index)->pages);
    strata->pages[stratum] += pages;
    for (size_t node = index + 1; node <= strata->spans->len; node += node & -node)
        strata->sums[stratum][node] += pages;
}

static int by_place(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    if (a->pid != b->pid)
        return a->pid < b->pid ? -1 : 1;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return __builtin_ctzll(a->pages) - __builtin_ctzll(b->pages);
}

void strata_replace(Strata *strata, GArray *spans)
{
    g_autoptr(GArray) old = strata->spans;
    g_autofree struct heat *old_heats = strata->heats;
    g_array_sort(spans, by_place);
    strata->spans = g_array_ref(spans);
    strata->heats = g_new0(struct heat, spans->len);
    for (enum stratum stratum = 0; stratum < STRATA; stratum++) {
        g_free(strata->sums[stratum]);
        strata->sums[stratum] = g_new0(uint32_t, spans->len + 1);
        strata->pages[stratum] = 0;
    }
    for (size_t index = 0, known = 0; index < spans->len; index++) {
        while (known < old->len && by_place(span_at(old, known), span_at(spans, index)) < 0)
            known++;
        if (known < old->len && by_place(span_at(old, known), span_at(spans, index)) == 0)
            strata->heats[index] = old_heats[known++];
        count_span(strata, index, +1);
    }
}

size_t strata_spans(const Strata *strata)
{
    return strata->spans->len;
}

uint64_t strata_bytes(const Strata *strata, enum stratum stratum)
{
    return strata->pages[stratum] * getpagesize();
}

static size_t span_with_page(const Strata *strata, enum stratum stratum, uint64_t page)
{
    size_t index = 0;
    for (size_t step = (size_t)1 << (g_bit_storage(strata->spans->len) - 1); step > 0; step /= 2)
        if (index + step <= strata->spans->len && strata->sums[stratum][index + step] <= page) {
            index += step;
            page -= strata->sums[stratum][index];
        }
    return index;
}

struct draw strata_draw(Strata *strata, enum stratum stratum)
{
    /* A prime above SPAN_PAGES: it steps through all the pages of a span, but not in order. */
    enum { STRIDE = 101 };
    size_t index = span_with_page(strata, stratum,
                                  g_rand_int_range(strata->random, 0, (int)strata->pages[stratum]));
    const struct span *span = span_at(strata->spans, index);
    uint64_t count = __builtin_popcountll(span->pages), draws = strata->heats[index].draws++,
             pages = span->pages;
    uint64_t start =
        (span->address / getpagesize() / SPAN_PAGES * UINT64_C(0x9e3779b97f4a7c15)) >> 40;
    for (uint64_t skipped = (start + draws * STRIDE) % count; skipped > 0; skipped--)
        pages &= pages - 1;
    int page = __builtin_ctzll(pages);
    return (struct draw){span, span->address + (uint64_t)page * getpagesize(), draws / count,
                         span->doubtful >> page & 1, index};
}

static void move_span(Strata *strata, size_t index, bool hot)
{
    if (strata->heats[index].hot == hot)
        return;
    count_span(strata, index, -1);
    strata->heats[index].hot = hot;
    count_span(strata, index, +1);
}

void strata_learn(Strata *strata, const struct draw *draw, bool hit)
{
    /* One hit in four is far more than false hits give. */
    enum { REMEMBERED_PROBES = 32, PROBES_PER_HIT = 4 };
    struct heat *heat = &strata->heats[draw->index];
    if (heat->probes == REMEMBERED_PROBES) {
        heat->probes /= 2;
        heat->hits /= 2;
    }
    heat->probes++;
    heat->hits += hit;
    move_span(strata, draw->index, heat->hits * PROBES_PER_HIT > heat->probes);
    /* Hot memory comes in long runs, so a neighbour that is still little known gets a trial. */
    for (size_t next = MAX(draw->index, 1) - 1;
         hit && heat->hits > 1 && next <= draw->index + 1 && next < strata->spans->len; next++)
        if (strata->heats[next].probes < PROBES_PER_HIT)
            move_span(strata, next, true);
}
