#include "pirate/sites/sites.h"

#include "pirate/sites/site_names.h"

#include <math.h>
#include <pthread.h>

/* A probe flushes its line, and the sampled blocks are few. Each line is left alone for about this
 * long, so that the program has fetched it again if it uses it. */
static const double REST_NS = 200e6;

/* Within a block they are drawn at random, so they must be drawn that many times less often. */
static const double DRAWN_AT_RANDOM = 4;

enum { MOST_BUCKETS_AT_ONCE = LARGE_BLOCKS / BLOCKS_IN_BUCKET };

/* Of one list in one round. Only a hit costs the target anything. */
enum { MOST_LINES = MOST_SITE_LINES / 2, MOST_HITS = 16 };

/* A block's claim to lines. Rates are lines a round, on average. */
struct claim {
    uint32_t site;
    double most_rate, weight, hit_share;
};

struct sites {
    /* The sensor's own. */
    BlockTables *tables;
    SiteNames *names;
    GRand *random;
    struct sampled_block blocks[LARGE_BLOCKS];
    struct claim claims[LARGE_BLOCKS];
    struct {
        double lines, hits;
    } recent[MAX_SITES];

    /* Under the lock, which is not GLib's because the thread sanitizer cannot see that. */
    pthread_mutex_t lock;
    Findings *found;
    bool counting;
    SiteSums *sums;

    /* The sampler's own. */
    Recording *recording;
    bool has_reported;
};

Sites *sites_new(Symbols *symbols, Recording *recording)
{
    Sites *sites = g_new0(Sites, 1);
    sites->tables = block_tables_new();
    sites->names = site_names_new(symbols);
    sites->random = g_rand_new_with_seed(1);
    sites->found = findings_new();
    sites->sums = site_sums_new();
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
    g_free(sites->sums);
    pthread_mutex_destroy(&sites->lock);
    g_free(sites);
}

/* Lines go mostly to the sites that have had hits, which steers precision and makes no bias. Size
 * counts by its root, or gigabytes of cold or reserved memory would take all the lines. */
static struct claim claim_of(Sites *sites, BlockTable *table, const struct sampled_block *block,
                             double elapsed_ns)
{
    const double LARGEST_THAT_COUNTS_BYTES = 1 << 30;
    uint32_t site = site_names_id(sites->names, sites->tables, table, block);
    double bytes = fmin((double)block->bytes, LARGEST_THAT_COUNTS_BYTES),
           hit_share = (sites->recent[site].hits + 1) / (sites->recent[site].lines + 1);
    return (struct claim){
        site, fmax(bytes / PROBED_LINE_BYTES / DRAWN_AT_RANDOM, 1) * elapsed_ns / REST_NS,
        sqrt(bytes * block->scale * hit_share), hit_share};
}

static double rate_of(const struct claim *claim, double factor)
{
    return fmin(factor * claim->weight, claim->most_rate);
}

/* The most by which weights can be multiplied while the lines and the hits fit, within a tenth. */
static double fitting_factor(const struct claim *claims, size_t count)
{
    enum { STEPS = 10 };
    double fits = 0x1p-40, too_large = 0x1p10;
    for (int step = 0; step < STEPS; step++) {
        double factor = sqrt(fits * too_large), lines = 0, hits = 0;
        for (const struct claim *claim = claims; claim < claims + count; claim++) {
            lines += rate_of(claim, factor);
            hits += rate_of(claim, factor) * claim->hit_share;
        }
        *(lines <= MOST_LINES && hits <= MOST_HITS ? &fits : &too_large) = factor;
    }
    return fits;
}

/* The blocks are that share of their list, and were last drawn from so long ago. */
static size_t draw_lines(Sites *sites, BlockTable *table, size_t blocks, double share,
                         double elapsed_ns, struct site_line *lines)
{
    for (size_t i = 0; i < blocks; i++)
        sites->claims[i] = claim_of(sites, table, &sites->blocks[i], elapsed_ns);
    double factor = fitting_factor(sites->claims, blocks), due = g_rand_double(sites->random);
    size_t count = 0;
    for (size_t i = 0; i < blocks; i++) {
        const struct sampled_block *block = &sites->blocks[i];
        double rate = rate_of(&sites->claims[i], factor), bytes = (double)block->bytes;
        due += rate;
        while (count < MIN((size_t)due, MOST_LINES))
            lines[count++] = (struct site_line){
                block->address + (uint64_t)(g_rand_double(sites->random) * bytes),
                bytes * block->scale / rate / share, bytes * (block->scale - 1),
                sites->claims[i].site};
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
    return draw_lines(sites, table, blocks, (double)buckets / BLOCK_BUCKETS, REST_NS, lines);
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
    count += draw_lines(sites, table, read_large_blocks(table, sites->blocks), 1, elapsed_ns,
                        lines + count);
    shuffle(sites->random, lines, count);
    return count;
}

static void learn(Sites *sites, const struct site_line *line)
{
    const double RECENT_LINES = 2000;
    double *lines = &sites->recent[line->site].lines, *hits = &sites->recent[line->site].hits;
    *hits += line->was_held || line->was_fetched;
    if (++*lines > RECENT_LINES) {
        *lines /= 2;
        *hits /= 2;
    }
}

void sites_count(Sites *sites, const struct site_line *lines, size_t count, size_t processes,
                 uint64_t exposure_ns)
{
    for (size_t i = 0; i < count; i++)
        learn(sites, &lines[i]);
    pthread_mutex_lock(&sites->lock);
    if (sites->counting)
        site_sums_add(sites->sums, lines, count, processes, exposure_ns);
    pthread_mutex_unlock(&sites->lock);
}

void sites_open_window(Sites *sites)
{
    pthread_mutex_lock(&sites->lock);
    site_sums_clear(sites->sums);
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
    SiteProbes *probes = site_sums_store(sites->sums);
    sites->has_reported |= probes != NULL;
    return probes;
}

void sites_finish(Sites *sites)
{
    report_findings(sites);
    if (!sites->has_reported)
        recording_find(sites->recording, FINDING(SITES_UNPROBED));
    site_names_tell_sources(sites->names, sites->recording);
}
