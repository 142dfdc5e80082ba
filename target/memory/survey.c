#include "target/memory/survey.h"

#include <errno.h>
#include <unistd.h>

enum { STEP_PAGES = 16 * SPAN_PAGES, MAX_SPANS = 1 << 21 };

/* A sanitizer's shadow has terabytes of holes, which would take minutes to walk. */
static const uint64_t ALWAYS_WALKED_BYTES = UINT64_C(64) << 30, MOST_HOLES_PER_PAGE = 16;

/* Pages of one file, or pages shared since a fork, which keep their address. */
struct shared_run {
    uint64_t device, inode, run;
    uint64_t listed;
};

static unsigned hash_run(const void *key)
{
    const struct shared_run *run = key;
    return (unsigned)(run->inode * 2654435761U + run->run);
}

static gboolean same_run(const void *left, const void *right)
{
    const struct shared_run *a = left, *b = right;
    return a->device == b->device && a->inode == b->inode && a->run == b->run;
}

Survey *survey_begin(GArray *pids, GArray *named_ranges, Symbols *symbols, GStringChunk *texts)
{
    Survey *survey = g_new(Survey, 1);
    *survey = (Survey){.spans = g_array_new(false, false, sizeof(struct span)),
                       .pids = g_array_copy(pids),
                       .named_ranges = g_array_copy(named_ranges),
                       .symbols = symbols,
                       .texts = texts,
                       .shared = g_hash_table_new_full(hash_run, same_run, g_free, NULL)};
    return survey;
}

void survey_free(Survey *survey)
{
    if (!survey)
        return;
    peephole_close(&survey->peephole);
    g_clear_pointer(&survey->pieces, g_array_unref);
    g_array_unref(survey->spans);
    g_array_unref(survey->pids);
    g_array_unref(survey->named_ranges);
    g_hash_table_unref(survey->shared);
    g_free(survey);
}

/* `latest` saves looking the run up for each of its pages. */
static bool is_first_sight(Survey *survey, uint64_t device, uint64_t inode, uint64_t page,
                           struct shared_run **latest)
{
    struct shared_run wanted = {device, inode, page / SPAN_PAGES};
    if ((!*latest || !same_run(*latest, &wanted)) &&
        !(*latest = g_hash_table_lookup(survey->shared, &wanted)))
        g_hash_table_add(survey->shared, *latest = g_memdup2(&wanted, sizeof wanted));
    uint64_t bit = UINT64_C(1) << page % SPAN_PAGES, listed = (*latest)->listed;
    (*latest)->listed |= bit;
    return !(listed & bit);
}

/* A few pages speak for the doubtful ones beside them; each probe that hits one checks again. */
static void drop_zeros(const Survey *survey, struct span *span)
{
    enum { PAGES_PER_CHECK = 8 };
    size_t passed = 0;
    for (uint64_t left = span->doubtful, entry; left; left &= left - 1) {
        uint64_t address = span->address + (uint64_t)__builtin_ctzll(left) * getpagesize();
        if (passed++ % PAGES_PER_CHECK == 0 &&
            !(peephole_pages(&survey->peephole, address, &entry, 1) && entry & PAGE_PRESENT &&
              peephole_is_all_zeros(&survey->peephole, address)))
            return;
    }
    span->pages &= ~span->doubtful;
    span->doubtful = 0;
}

/* The pages lie within one run. */
static void add_span(Survey *survey, const struct piece *piece, uint64_t first_page,
                     const uint64_t *entries, size_t count)
{
    const struct mapping *mapping = &piece->mapping;
    uint64_t page_bytes = getpagesize();
    struct span span = {survey->peephole.pid,
                        (first_page - first_page % SPAN_PAGES) * page_bytes,
                        0,
                        0,
                        piece->place,
                        piece->name,
                        piece->is_variable};
    struct shared_run *latest = NULL;
    for (size_t i = 0; i < count; i++) {
        uint64_t page = first_page + i, bit = UINT64_C(1) << page % SPAN_PAGES;
        if (!(entries[i] & PAGE_PRESENT))
            continue;
        survey->seen_bytes += page_bytes;
        if (entries[i] & PAGE_EXCLUSIVE)
            span.pages |= bit;
        else if (entries[i] & PAGE_OF_FILE && mapping->inode)
            span.pages |= bit * is_first_sight(survey, mapping->device, mapping->inode,
                                               page + mapping->offset / page_bytes -
                                                   mapping->start / page_bytes,
                                               &latest);
        else
            span.doubtful |= bit * is_first_sight(survey, 0, 0, page, &latest);
    }
    span.pages |= span.doubtful;
    if (span.doubtful)
        drop_zeros(survey, &span);
    if (span.pages && survey->spans->len < MAX_SPANS)
        g_array_append_val(survey->spans, span);
}

static void begin_process(Survey *survey, pid_t pid)
{
    struct process_status status = {0};
    g_clear_pointer(&survey->pieces, g_array_unref);
    survey->next_piece = survey->address = 0;
    if (peephole_open(&survey->peephole, pid))
        survey->pieces = read_pieces(pid, survey->named_ranges, survey->symbols, survey->texts);
    int cause = errno;
    process_status(pid, &status);
    survey->resident_bytes = status.rss_bytes;
    /* One that is ending refuses too, but has no memory by then. */
    if (!survey->pieces && status.rss_bytes > 0)
        survey->refusal = cause;
}

static void walk_piece(Survey *survey, const struct piece *piece)
{
    uint64_t page_bytes = getpagesize(), entries[STEP_PAGES];
    uint64_t first = MAX(survey->address, piece->mapping.start) / page_bytes;
    uint64_t end = MIN(piece->mapping.end / page_bytes, first - first % SPAN_PAGES + STEP_PAGES);
    bool walked = piece->mapping.end - piece->mapping.start <=
                      MAX(ALWAYS_WALKED_BYTES, MOST_HOLES_PER_PAGE * survey->resident_bytes) &&
                  peephole_pages(&survey->peephole, first * page_bytes, entries, end - first);
    for (uint64_t page = first, next; walked && page < end; page = next) {
        next = MIN(end, page - page % SPAN_PAGES + SPAN_PAGES);
        add_span(survey, piece, page, entries + (page - first), next - page);
    }
    survey->address = end * page_bytes;
    if (!walked || survey->address == piece->mapping.end) {
        survey->next_piece++;
        survey->address = 0;
    }
}

bool survey_step(Survey *survey)
{
    if (survey->pieces && survey->next_piece < survey->pieces->len)
        walk_piece(survey, &g_array_index(survey->pieces, struct piece, survey->next_piece));
    else if (survey->next_pid < survey->pids->len)
        begin_process(survey, pid_at(survey->pids, survey->next_pid++));
    else
        return false;
    return true;
}
