#include "target/memory/survey.h"

#include "target/process/procfs.h"

#include <errno.h>
#include <sys/mman.h>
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

Survey *survey_begin(GArray *pids, GArray *named_ranges, struct survey_stores stores)
{
    Survey *survey = g_new(Survey, 1);
    *survey = (Survey){.spans = g_array_new(false, false, sizeof(struct span)),
                       .processes = g_array_new(false, false, sizeof(struct surveyed_process)),
                       .pids = g_array_copy(pids),
                       .named_ranges = g_array_copy(named_ranges),
                       .pieces = g_array_new(false, false, sizeof(struct piece)),
                       .stores = stores,
                       .shared = g_hash_table_new_full(hash_run, same_run, g_free, NULL)};
    return survey;
}

void survey_free(Survey *survey)
{
    if (!survey)
        return;
    memory_files_close(&survey->memory_files);
    g_array_unref(survey->pieces);
    g_array_unref(survey->spans);
    g_array_unref(survey->processes);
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

static struct surveyed_process *latest_process(const Survey *survey)
{
    return &g_array_index(survey->processes, struct surveyed_process, survey->processes->len - 1);
}

/* The kernel's one page of zeros is present wherever it is mapped, and is resident nowhere. */
static bool has_seen_zeros(const struct surveyed_process *process)
{
    const uint64_t ROUNDING_BYTES = 256 << 10; /* the kernel counts resident pages in batches */
    return process->seen_bytes > process->resident_bytes + ROUNDING_BYTES;
}

/* A few pages speak for the doubtful ones beside them. */
static void drop_zeros(const Survey *survey, struct span *span)
{
    enum { PAGES_PER_CHECK = 8 };
    size_t passed = 0;
    for (uint64_t left = span->doubtful, entry; left; left &= left - 1) {
        uint64_t address = span->address + (uint64_t)__builtin_ctzll(left) * getpagesize();
        if (passed++ % PAGES_PER_CHECK == 0 &&
            !(memory_files_pages(&survey->memory_files, address, &entry, 1) &&
              entry & PAGE_PRESENT && memory_files_is_all_zeros(&survey->memory_files, address)))
            return;
    }
    span->pages &= ~span->doubtful;
    latest_process(survey)->seen_bytes -= passed * getpagesize();
}

/* The pages lie within one run. */
static void add_span(Survey *survey, const struct piece *piece, uint64_t first_page,
                     const uint64_t *entries, size_t count)
{
    const struct mapping *mapping = &piece->mapping;
    uint64_t page_bytes = getpagesize();
    struct span span = {.pid = piece->is_open_file ? OWN_MEMORY : survey->memory_files.pid,
                        .address = (first_page - first_page % SPAN_PAGES) * page_bytes,
                        .place = piece->place,
                        .name = piece->name,
                        .is_variable = piece->is_variable};
    struct shared_run *latest = NULL;
    for (size_t i = 0; i < count; i++) {
        uint64_t page = first_page + i, bit = UINT64_C(1) << page % SPAN_PAGES;
        if (!(entries[i] & PAGE_PRESENT))
            continue;
        latest_process(survey)->seen_bytes += piece->is_open_file ? 0 : page_bytes;
        /* Before Linux 6.10, shared hugetlb pages are called exclusive. */
        if (entries[i] & PAGE_OF_FILE && mapping->inode)
            span.pages |= bit * is_first_sight(survey, mapping->device, mapping->inode,
                                               page + mapping->offset / page_bytes -
                                                   mapping->start / page_bytes,
                                               &latest);
        else if (entries[i] & PAGE_EXCLUSIVE)
            span.pages |= bit;
        else
            span.doubtful |= bit * is_first_sight(survey, 0, 0, page, &latest);
    }
    span.pages |= span.doubtful;
    if (span.pages && survey->spans->len < MAX_SPANS)
        g_array_append_val(survey->spans, span);
}

static void read_resident_size(struct surveyed_process *process)
{
    char status[8192];
    read_small_file(status, sizeof status, "/proc/%d/status", living_thread(process->pid));
    process->hugetlb_bytes = number_after(status, "\nHugetlbPages:") << 10;
    process->resident_bytes = (number_after(status, "\nVmRSS:") << 10) + process->hugetlb_bytes;
}

/* A load of a page that has just gone would wait for the process's own handler. */
static void drop_userfault_pieces(Survey *survey, pid_t pid)
{
    g_autoptr(GArray) handled = read_userfault_mappings(pid, survey->stores.texts);
    for (size_t i = 0; i < handled->len; i++)
        for (size_t at = survey->pieces->len; at-- > 0;) {
            const struct mapping *mapping = &g_array_index(handled, struct mapping, i);
            const struct piece *piece = &g_array_index(survey->pieces, struct piece, at);
            if (!piece->is_open_file && piece->mapping.start < mapping->end &&
                mapping->start < piece->mapping.end)
                g_array_remove_index(survey->pieces, at);
        }
}

static void begin_process(Survey *survey, pid_t pid)
{
    struct surveyed_process process = {pid};
    read_resident_size(&process);
    g_array_append_val(survey->processes, process);
    g_array_set_size(survey->pieces, 0);
    survey->next_piece = survey->address = 0;
    survey->next_span = survey->spans->len;
    if (!memory_files_open(&survey->memory_files, pid)) {
        int cause = errno;
        /* One that is ending refuses too, but has no memory by then. */
        read_resident_size(&process);
        survey->refusal = process.resident_bytes ? cause : survey->refusal;
        return;
    }
    g_array_unref(survey->pieces);
    survey->pieces =
        read_pieces(pid, survey->named_ranges, survey->stores.symbols, survey->stores.texts);
    if (open_files_map(survey->stores.files, pid, survey->stores.texts, survey->pieces))
        drop_userfault_pieces(survey, pid);
}

/* As pagemap would give them. */
static bool read_file_entries(uint64_t address, uint64_t *entries, size_t count)
{
    unsigned char in_memory[STEP_PAGES];
    if (mincore((void *)address, count * getpagesize(), in_memory) != 0)
        return false;
    for (size_t i = 0; i < count; i++)
        entries[i] = in_memory[i] & 1 ? PAGE_PRESENT | PAGE_OF_FILE : 0;
    return true;
}

static void walk_piece(Survey *survey, const struct piece *piece)
{
    uint64_t page_bytes = getpagesize(), entries[STEP_PAGES] = {0};
    uint64_t first = MAX(survey->address, piece->mapping.start) / page_bytes;
    uint64_t end = MIN(piece->mapping.end / page_bytes, first - first % SPAN_PAGES + STEP_PAGES);
    uint64_t most_bytes =
        MAX(ALWAYS_WALKED_BYTES, MOST_HOLES_PER_PAGE * latest_process(survey)->resident_bytes);
    bool walked =
        piece->mapping.end - piece->mapping.start <= most_bytes &&
        (piece->is_open_file
             ? read_file_entries(first * page_bytes, entries, end - first)
             : memory_files_pages(&survey->memory_files, first * page_bytes, entries, end - first));
    for (uint64_t page = first, next; walked && page < end; page = next) {
        next = MIN(end, page - page % SPAN_PAGES + SPAN_PAGES);
        add_span(survey, piece, page, entries + (page - first), next - page);
    }
    survey->address = end * page_bytes;
    if (walked && survey->address < piece->mapping.end)
        return;
    survey->address = 0;
    if (++survey->next_piece < survey->pieces->len)
        return;
    read_resident_size(latest_process(survey)); /* it may have grown meanwhile */
    if (!has_seen_zeros(latest_process(survey)))
        survey->next_span = survey->spans->len;
}

static void check_for_zeros(Survey *survey)
{
    struct span *span;
    do
        span = &g_array_index(survey->spans, struct span, survey->next_span++);
    while (!span->doubtful && survey->next_span < survey->spans->len);
    drop_zeros(survey, span);
}

bool survey_step(Survey *survey)
{
    if (survey->next_piece < survey->pieces->len)
        walk_piece(survey, &g_array_index(survey->pieces, struct piece, survey->next_piece));
    else if (survey->next_span < survey->spans->len)
        check_for_zeros(survey);
    else if (survey->processes->len < survey->pids->len)
        begin_process(survey, pid_at(survey->pids, survey->processes->len));
    else
        return false;
    return true;
}
