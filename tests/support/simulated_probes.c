#include "tests/support/simulated_probes.h"

#include <math.h>

enum { HIT_STEP = 54, MISS_STEP = 69, LIMIT_STEP = 63, SPREAD_STEPS = 4, HOT_LINES = 48 };
enum { FOLLOWED_SPANS = 24 }; /* to 0.1 s */

static uint8_t load_step(GRand *random, bool cached, double false_hits)
{
    uint32_t chance = g_rand_int(random);
    return (cached || chance < false_hits * UINT32_MAX ? HIT_STEP : MISS_STEP) +
           chance % SPREAD_STEPS;
}

static void add_references(Evidence *evidence, GRand *random, double false_hits)
{
    struct histogram found[REFERENCES] = {0};
    for (enum reference kind = 0; kind < REFERENCES; kind++)
        for (int i = 0; i < (kind == IN_MEMORY ? ROUND_LINES : TOKEN_COUNT); i++)
            histogram_add(&found[kind], load_step(random, kind != IN_MEMORY, false_hits), 0);
    evidence_add_references(evidence, found);
}

static void add_round(Evidence *evidence, GRand *random, const struct simulated_memory *memory,
                      int spans)
{
    struct draw draws[ROUND_LINES];
    bool was_held[ROUND_LINES];
    uint8_t steps[ROUND_LINES];
    struct probed_round round = {
        draws,      was_held, steps,           memory->cold_bytes > 0 ? ROUND_LINES : HOT_LINES,
        LIMIT_STEP, 1,        memory->followed};
    for (size_t i = 0; i < round.count; i++) {
        bool hot = i < HOT_LINES;
        draws[i] = (struct draw){.pid = 1,
                                 .data_id = hot ? SIMULATED_TABLE_ID : SIMULATED_COLD_ID,
                                 .bytes = hot ? memory->hot_bytes / HOT_LINES
                                              : memory->cold_bytes / (ROUND_LINES - HOT_LINES)};
        steps[i] =
            load_step(random, hot && g_rand_double(random) * memory->hot_bytes < memory->held_bytes,
                      memory->false_hits);
        was_held[i] = steps[i] < LIMIT_STEP;
    }
    evidence_add_first(evidence, &round,
                       (struct seen_memory){memory->hot_bytes + memory->cold_bytes});
    for (int span = 0; span < spans && (span < SHORT_SPANS || round.count); span++) {
        double gap_ns = span_end_ns(span) - span_end_ns(span - 1),
               touched = memory->cyclic ? gap_ns / fdim(memory->touch_gap_ns, span_end_ns(span - 1))
                                        : 1 - exp(-gap_ns / memory->touch_gap_ns);
        for (size_t i = 0; i < round.count; i++)
            steps[i] = load_step(
                random, draws[i].data_id == SIMULATED_TABLE_ID && g_rand_double(random) < touched,
                memory->false_hits);
        evidence_add_revisit(evidence, &round, span, gap_ns);
        size_t kept = 0;
        for (size_t i = 0; i < round.count; i++) {
            draws[kept] = draws[i];
            was_held[kept] = was_held[i];
            kept += steps[i] >= LIMIT_STEP;
        }
        round.count = kept;
    }
}

/* Of a Poisson variable. */
static double count_at_random(GRand *random, double mean)
{
    double count = 0;
    while ((mean += log(1 - g_rand_double(random))) > 0)
        count++;
    return count;
}

/* What changes over two gaps is some of what changed in each. */
static void add_changes(Evidence *evidence, GRand *random, const struct simulated_memory *memory)
{
    const double BYTES_EACH = 1 << 18, EXPOSURE_NS = 100e6;
    double mean = memory->changes * pow(1e6 / memory->touch_gap_ns, memory->slope_of_changes),
           once = count_at_random(random, mean * (exp2(memory->slope_of_changes) - 1)),
           twice = count_at_random(random, mean * (1 - exp2(memory->slope_of_changes - 1)));
    struct changes found = {{BYTES_EACH * (once + 2 * twice), BYTES_EACH * (once + twice)},
                            {EXPOSURE_NS, EXPOSURE_NS}};
    evidence_add_changes(evidence, &found);
}

Probes *simulate_probes(Evidence *evidence, GRand *random, struct simulated_memory memory)
{
    evidence_begin(evidence, memory.outside);
    add_references(evidence, random, memory.false_hits);
    for (int round = 0; round < memory.rounds; round++)
        add_round(evidence, random, &memory,
                  memory.outside                  ? 0
                  : memory.followed && round == 0 ? FOLLOWED_SPANS
                                                  : SHORT_SPANS);
    if (memory.changes > 0)
        add_changes(evidence, random, &memory);
    return evidence_store(evidence, (struct seen_memory){0});
}

enum { BYTES_FOR_EACH_SAMPLE = 16 << 10, HOT_SITE = 1, COLD_SITE };

static double count_marks(GRand *random, double bytes)
{
    return count_at_random(random, bytes / BYTES_FOR_EACH_SAMPLE);
}

struct simulated_sites simulate_sampling(GRand *random, double hot_bytes, double cold_bytes)
{
    double hot_blocks = count_marks(random, hot_bytes);
    return (struct simulated_sites){hot_blocks, count_marks(random, cold_bytes)};
}

static void name_site(Recording *recording, uint32_t id, const char *function)
{
    const char *const functions[] = {"xmalloc", function, "main"};
    Site__Frame frames[G_N_ELEMENTS(functions)], *list[G_N_ELEMENTS(functions)];
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        site__frame__init(list[i] = &frames[i]);
        FIELD_SET(list[i], function, bytes_of(functions[i]));
        FIELD_SET(list[i], file, bytes_of("/src/index.c"));
        FIELD_SET(list[i], line, 40 + id);
    }
    Site site = SITE__INIT;
    FIELD_SET(&site, id, id);
    site.frames = list;
    site.n_frames = G_N_ELEMENTS(list);
    PerfCtrDump *note = recording_note(recording);
    note->sites = (Site *[]){&site};
    note->n_sites = 1;
    recording_put(recording);
}

void name_simulated_sites(Recording *recording, const char *hot_function)
{
    name_site(recording, HOT_SITE, hot_function);
    name_site(recording, COLD_SITE, "keep_history");
}

SiteProbes *simulate_site_probes(SiteSums *sums, GRand *random, struct simulated_memory memory,
                                 struct simulated_sites sites)
{
    enum { LINES_EACH = 32 };
    double touched = 1 - exp(-span_end_ns(0) / memory.touch_gap_ns);
    site_sums_clear(sums);
    for (int round = 0; round < memory.rounds; round++) {
        struct site_line lines[2 * LINES_EACH];
        for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
            bool hot = i < LINES_EACH;
            bool is_used = hot || g_rand_double(random) * memory.cold_bytes <
                                      sites.prefetched * memory.hot_bytes;
            bool held = is_used && g_rand_double(random) * memory.hot_bytes < memory.held_bytes;
            bool fetched = is_used && g_rand_double(random) < touched;
            lines[i] = (struct site_line){0,
                                          (hot ? sites.hot_blocks : sites.cold_blocks) *
                                              BYTES_FOR_EACH_SAMPLE / LINES_EACH,
                                          BYTES_FOR_EACH_SAMPLE,
                                          hot ? HOT_SITE : COLD_SITE,
                                          hot ? SIMULATED_TABLE_ID : SIMULATED_COLD_ID,
                                          true,
                                          load_step(random, held, memory.false_hits) < LIMIT_STEP};
            lines[i].was_fetched =
                !lines[i].was_held && load_step(random, fetched, memory.false_hits) < LIMIT_STEP;
        }
        site_sums_add(sums, lines, G_N_ELEMENTS(lines), 1, (uint64_t)span_end_ns(0));
    }
    return site_sums_store(sums);
}
