#include "pirate/sites/sites.h"

#include "pirate/sites/site_names.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

/* A probe flushes its line, and the sampled blocks are few. Each line is left alone for about this
 * long, so that the program has fetched it again if it uses it. */
static const double REST_NS = 200e6;

/* Lines of a large block are drawn at random, so they must be drawn less often to rest as well. */
static const double LARGE_REST_NS = 800e6;

enum { LINE_BYTES = 64, MOST_BUCKETS_AT_ONCE = LARGE_BLOCKS / BLOCKS_IN_BUCKET };
enum sum { LIVE, RESIDENT, HELD, FETCHED, UNSAMPLED, SUMS };

struct sites {
    /* The sensor's own. */
    BlockTables *tables;
    SiteNames *names;
    GRand *random;
    struct sampled_block blocks[LARGE_BLOCKS];
    double rates[LARGE_BLOCKS]; /* the lines that each is to get, on average */

    /* Under the lock, which is not GLib's because the thread sanitizer cannot see that. */
    pthread_mutex_t lock;
    Findings *found;
    bool counting;
    uint32_t rounds, ids[MAX_SITES];
    size_t id_count;
    uint64_t exposure_ns;
    double sums[MAX_SITES][SUMS];

    /* The sampler's own. */
    Recording *recording;
    SiteProbes message;
    uint64_t columns[SUMS][MAX_SITES];
};

Sites *sites_new(Symbols *symbols, Recording *recording)
{
    Sites *sites = g_new0(Sites, 1);
    sites->tables = block_tables_new();
    sites->names = site_names_new(symbols);
    sites->random = g_rand_new_with_seed(1);
    sites->found = findings_new();
    sites->recording = recording;
    pthread_mutex_init(&sites->lock, NULL);
    return sites;
}

void sites_free(Sites *sites)
{
    if (!sites)
        return;
    site_names_free(sites->names);
    block_tables_free(sites->tables);
    g_rand_free(sites->random);
    g_ptr_array_unref(sites->found);
    pthread_mutex_destroy(&sites->lock);
    g_free(sites);
}

/* Gives each block lines at its rate, or all at lower rates where they would not fit in half a
 * round. The blocks are that share of their list. */
static size_t draw_lines(Sites *sites, BlockTable *table, size_t blocks, double share,
                         struct site_line *lines)
{
    const size_t room = MOST_SITE_LINES / 2;
    double wanted = 0, due = g_rand_double(sites->random);
    for (size_t i = 0; i < blocks; i++)
        wanted += sites->rates[i];
    size_t count = 0;
    for (size_t i = 0; i < blocks; i++) {
        const struct sampled_block *block = &sites->blocks[i];
        double rate = sites->rates[i] * fmin(1, (double)room / wanted),
               bytes = (double)block->bytes;
        due += rate;
        while (count < MIN((size_t)due, room))
            lines[count++] = (struct site_line){
                block->address + (uint64_t)(g_rand_double(sites->random) * bytes),
                bytes * block->scale / rate / share, bytes * (block->scale - 1),
                site_names_id(sites->names, sites->tables, table, block)};
    }
    return count;
}

/* The buckets are read in turn, all of them once in a rest. */
static size_t draw_small(Sites *sites, BlockTable *table, double elapsed_ns,
                         struct site_line *lines)
{
    size_t buckets = (size_t)CLAMP(elapsed_ns / REST_NS * BLOCK_BUCKETS, 1, MOST_BUCKETS_AT_ONCE);
    size_t first = table->next_bucket, before_end = MIN(buckets, BLOCK_BUCKETS - first);
    size_t blocks = read_buckets(table, first, before_end, sites->blocks);
    blocks += read_buckets(table, 0, buckets - before_end, sites->blocks + blocks);
    table->next_bucket = (first + buckets) % BLOCK_BUCKETS;
    for (size_t i = 0; i < blocks; i++)
        sites->rates[i] = 1;
    return draw_lines(sites, table, blocks, (double)buckets / BLOCK_BUCKETS, lines);
}

/* By the root of their size, or gigabytes of cold or reserved memory would take all the lines. */
static size_t draw_large(Sites *sites, BlockTable *table, double elapsed_ns,
                         struct site_line *lines)
{
    const double LARGEST_THAT_COUNTS_BYTES = 1 << 30;
    size_t blocks = read_large_blocks(table, sites->blocks);
    for (size_t i = 0; i < blocks; i++) {
        double bytes = fmin((double)sites->blocks[i].bytes, LARGEST_THAT_COUNTS_BYTES);
        sites->rates[i] = fmin(sqrt(bytes / LARGE_BLOCK_BYTES) * MOST_SITE_LINES,
                               bytes / LINE_BYTES * elapsed_ns / LARGE_REST_NS);
    }
    return draw_lines(sites, table, blocks, 1, lines);
}

/* In order of address, they would set a prefetcher going. */
static void shuffle(GRand *random, struct site_line *lines, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        size_t other = g_rand_int_range(random, 0, (int)i + 1);
        struct site_line line = lines[i];
        lines[i] = lines[other];
        lines[other] = line;
    }
}

static BlockTable *table_of(Sites *sites, pid_t pid, uint64_t now_ns)
{
    pthread_mutex_lock(&sites->lock);
    BlockTable *table = block_table_of(sites->tables, pid, now_ns, sites->found);
    pthread_mutex_unlock(&sites->lock);
    return table;
}

size_t sites_draw(Sites *sites, pid_t pid, uint64_t now_ns, struct site_line lines[MOST_SITE_LINES])
{
    BlockTable *table = table_of(sites, pid, now_ns);
    if (!table)
        return 0;
    double elapsed_ns = fmax((double)(now_ns - table->drawn_ns), 1);
    table->drawn_ns = now_ns;
    size_t count = draw_small(sites, table, elapsed_ns, lines);
    count += draw_large(sites, table, elapsed_ns, lines + count);
    shuffle(sites->random, lines, count);
    return count;
}

void sites_count(Sites *sites, const struct site_line *lines, size_t count, size_t processes,
                 uint64_t exposure_ns)
{
    pthread_mutex_lock(&sites->lock);
    sites->rounds += sites->counting;
    sites->exposure_ns += sites->counting ? exposure_ns : 0;
    for (const struct site_line *line = lines; sites->counting && line < lines + count; line++) {
        double *sums = sites->sums[line->site], bytes = line->bytes * (double)processes;
        if (sums[LIVE] == 0)
            sites->ids[sites->id_count++] = line->site;
        sums[LIVE] += bytes;
        sums[RESIDENT] += bytes * line->is_resident;
        sums[HELD] += bytes * line->was_held;
        sums[FETCHED] += bytes * line->was_fetched;
        sums[UNSAMPLED] += bytes * line->unsampled_bytes;
    }
    pthread_mutex_unlock(&sites->lock);
}

void sites_open_window(Sites *sites)
{
    pthread_mutex_lock(&sites->lock);
    while (sites->id_count > 0)
        memset(sites->sums[sites->ids[--sites->id_count]], 0, sizeof *sites->sums);
    sites->rounds = sites->exposure_ns = 0;
    sites->counting = true;
    pthread_mutex_unlock(&sites->lock);
}

void sites_close_window(Sites *sites)
{
    pthread_mutex_lock(&sites->lock);
    sites->counting = false;
    pthread_mutex_unlock(&sites->lock);
}

static void report_findings(Sites *sites)
{
    pthread_mutex_lock(&sites->lock);
    EACH_FINDING (finding, sites->found)
        recording_find(sites->recording, finding_new(finding->kind, "%s", finding->cause));
    pthread_mutex_unlock(&sites->lock);
}

SiteProbes *sites_report(Sites *sites)
{
    report_findings(sites);
    site_names_tell(sites->names, sites->recording);
    /* The sensor leaves a closed window's sums alone. */
    for (size_t i = 0; i < sites->id_count; i++) {
        const double *sums = sites->sums[sites->ids[i]];
        for (enum sum sum = 0; sum < SUMS; sum++)
            sites->columns[sum][i] = (uint64_t)fmin(
                round(sum == UNSAMPLED ? sums[sum] / sums[LIVE] : sums[sum]), 0x1p63);
    }
    SiteProbes *message = &sites->message;
    site_probes__init(message);
    FIELD_SET(message, rounds, sites->rounds);
    FIELD_SET(message, exposure_ns, sites->exposure_ns);
    message->n_ids = message->n_live_bytes = message->n_resident_bytes = message->n_held_bytes =
        message->n_fetched_bytes = message->n_unsampled_bytes = sites->id_count;
    message->ids = sites->ids;
    message->live_bytes = sites->columns[LIVE];
    message->resident_bytes = sites->columns[RESIDENT];
    message->held_bytes = sites->columns[HELD];
    message->fetched_bytes = sites->columns[FETCHED];
    message->unsampled_bytes = sites->columns[UNSAMPLED];
    return sites->rounds ? message : NULL;
}

void sites_finish(Sites *sites)
{
    report_findings(sites);
    site_names_tell_sources(sites->names, sites->recording);
}
