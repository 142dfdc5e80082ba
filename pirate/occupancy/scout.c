#include "pirate/occupancy/scout.h"

#include "pirate/occupancy/data_names.h"
#include "pirate/occupancy/strata.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <string.h>

/* Two files stay open for each of so many processes. */
enum { PEEPHOLES = 4 };

/* Sooner, little would have changed. Surveys get at most half as much time as probes. */
static const uint64_t SURVEY_EVERY_NS = 30000000, PROBING_PER_SURVEYING = 2;

/* Faster, probes of a small process would come back to lines that they had brought in themselves.
 */
static const uint64_t ROUND_EVERY_NS = 400000;

/* The cold stratum is the larger, and the less sure. Each turn lasts until a probe is kept. */
enum { CONTROL = STRATA };
static const int ROUND[] = {STRATUM_HOT, STRATUM_COLD, CONTROL, STRATUM_COLD};
static const double TURNS_IN_ROUND[STRATA] = {[STRATUM_HOT] = 1, [STRATUM_COLD] = 2};

/* Bytes are summed over probes, each of which stands for its whole stratum. */
struct counts {
    struct {
        uint32_t probes, hits, control_hits;
        double bytes, cached_bytes;
    } strata[STRATA];
    uint32_t controls, noisy;
    bool private_hidden;
    double seen_bytes, resident_bytes;
    size_t hit_parts;
    uint32_t hit_ids[MAX_DATA_NAMES];
};

static void unlock(pthread_mutex_t **lock)
{
    pthread_mutex_unlock(*lock);
}

/* To the end of the block. Not GLib's lock, which the thread sanitizer cannot see. */
#define HOLD_LOCK(scout)                                                                           \
    __attribute__((cleanup(unlock), unused)) pthread_mutex_t *held = &(scout)->lock;               \
    pthread_mutex_lock(held)

struct scout {
    /* The pirate's own. */
    struct prober prober;
    Strata *strata;
    Survey *survey;
    Symbols *symbols;
    GStringChunk *texts;
    struct peephole peepholes[PEEPHOLES];
    size_t turn, next_peephole;
    uint64_t survey_due_ns, round_due_ns, seen_bytes;
    int64_t survey_credit_ns;

    /* Under the lock. */
    pthread_mutex_t lock;
    GArray *pids, *named_ranges;
    DataNames *names;
    uint64_t resident_bytes;
    int refusal;
    size_t turns_in_run;
    bool explored, counting;
    struct counts counts;
    double part_bytes[MAX_DATA_NAMES];

    /* The sampler's own. */
    Occupancy findings;
    Occupancy__Stratum found[STRATA], *found_list[STRATA];
    uint64_t found_bytes[MAX_DATA_NAMES];
};

Scout *scout_new(double miss_ticks, double private_bytes, GError **error)
{
    /* With fewer, rounding alone would blur a hit into a miss. */
    const double FEWEST_TICKS = 24;
    struct rlimit files;
    if (!(miss_ticks >= FEWEST_TICKS)) {
        fail(error, isnan(miss_ticks) ? "loads are not timed here"
                                      : "the CPU's timer is too coarse to time one load");
        return NULL;
    }
    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < AMPLE_FILES) {
        fail(error, "too few files may be open; raise `ulimit -n` to %d", AMPLE_FILES);
        return NULL;
    }
    g_autoptr(Scout) scout = g_new0(Scout, 1);
    pthread_mutex_init(&scout->lock, NULL);
    scout->strata = strata_new();
    scout->symbols = symbols_new();
    scout->texts = g_string_chunk_new(1 << 12);
    scout->pids = pids_new();
    scout->named_ranges = g_array_new(false, false, sizeof(struct named_range));
    scout->names = data_names_new();
    if (prober_open(&scout->prober, miss_ticks, private_bytes))
        return g_steal_pointer(&scout);
    system_error(error, "this system does not let /proc/PID/mem and pagemap be read");
    return NULL;
}

static void close_peepholes(Scout *scout)
{
    for (size_t i = 0; i < PEEPHOLES; i++)
        peephole_close(&scout->peepholes[i]);
}

void scout_free(Scout *scout)
{
    if (!scout)
        return;
    close_peepholes(scout);
    prober_close(&scout->prober);
    survey_free(scout->survey);
    strata_free(scout->strata);
    symbols_free(scout->symbols);
    g_string_chunk_free(scout->texts);
    g_array_unref(scout->pids);
    g_array_unref(scout->named_ranges);
    data_names_free(scout->names);
    pthread_mutex_destroy(&scout->lock);
    g_free(scout);
}

static void survey_a_little(Scout *scout)
{
    if (!scout->survey) {
        HOLD_LOCK(scout);
        scout->survey =
            survey_begin(scout->pids, scout->named_ranges, scout->symbols, scout->texts);
    }
    if (survey_step(scout->survey))
        return;
    g_autoptr(Survey) survey = g_steal_pointer(&scout->survey);
    close_peepholes(scout); /* they do not follow an exec */
    strata_replace(scout->strata, survey->spans);
    scout->seen_bytes = survey->seen_bytes;
    scout->survey_due_ns = monotonic_ns() + SURVEY_EVERY_NS;
    HOLD_LOCK(scout);
    data_names_measure(scout->names, survey->spans);
    scout->refusal = survey->refusal ? survey->refusal : scout->refusal;
}

static const struct peephole *peephole_of(Scout *scout, pid_t pid)
{
    for (size_t i = 0; i < PEEPHOLES; i++)
        if (scout->peepholes[i].pid == pid)
            return &scout->peepholes[i];
    struct peephole *oldest = &scout->peepholes[scout->next_peephole++ % PEEPHOLES];
    return peephole_open(oldest, pid) ? oldest : NULL;
}

static struct probe probe_drawn(Scout *scout, const struct draw *draw)
{
    const struct peephole *peephole = peephole_of(scout, draw->span->pid);
    struct probe probe = peephole
                             ? probe_page(&scout->prober, peephole, draw->page_address, draw->turn)
                             : (struct probe){PROBE_GONE};
    if (probe.reach != REACH_MEMORY && draw->doubtful &&
        peephole_is_all_zeros(peephole, draw->page_address))
        probe = (struct probe){probe.outcome};
    if (probe.outcome != PROBE_NOISY && prober_is_calm(&scout->prober))
        strata_learn(scout->strata, draw, probe.hit[LIMIT_MIDDLE]);
    return probe;
}

static void count_probe(Scout *scout, enum stratum stratum, double bytes, bool gone)
{
    struct counts *counts = &scout->counts;
    counts->strata[stratum].probes++;
    counts->strata[stratum].bytes += bytes;
    /* A process that has gone shows that the survey is out of date. */
    counts->seen_bytes += gone ? 0 : (double)scout->seen_bytes;
    counts->resident_bytes += (double)scout->resident_bytes;
}

static void count_hit(Scout *scout, enum stratum stratum, double bytes, const struct span *hit)
{
    struct counts *counts = &scout->counts;
    counts->strata[stratum].hits++;
    counts->strata[stratum].cached_bytes += bytes;
    uint32_t id = data_names_id(scout->names, hit);
    if (scout->part_bytes[id] == 0)
        counts->hit_ids[counts->hit_parts++] = id;
    scout->part_bytes[id] += bytes / TURNS_IN_ROUND[stratum];
}

static void take_turn(Scout *scout)
{
    int turn = ROUND[scout->turn % G_N_ELEMENTS(ROUND)];
    double bytes = turn == CONTROL ? 0 : (double)strata_bytes(scout->strata, turn);
    struct draw draw = bytes > 0 ? strata_draw(scout->strata, turn) : (struct draw){0};
    struct probe probe = turn == CONTROL ? probe_control(&scout->prober)
                         : draw.span     ? probe_drawn(scout, &draw)
                                         : (struct probe){PROBE_ABSENT};
    scout->turn += probe.outcome != PROBE_NOISY;
    if (turn == STRATUM_HOT && probe.outcome == PROBE_KEPT && prober_is_calm(&scout->prober))
        prober_note_hot(&scout->prober, probe, bytes);
    HOLD_LOCK(scout);
    /* Until each span has had a probe or two, hot ones may lie unfound under the strict limit. */
    scout->turns_in_run += probe.outcome != PROBE_NOISY && probe.outcome != PROBE_GONE;
    scout->explored |= scout->turns_in_run >= G_N_ELEMENTS(ROUND) * strata_spans(scout->strata);
    if (!scout->counting)
        return;
    scout->counts.private_hidden = scout->prober.far_is_memory;
    scout->counts.noisy += probe.outcome == PROBE_NOISY;
    if (turn == CONTROL) {
        scout->counts.controls += probe.outcome == PROBE_KEPT;
        for (enum stratum stratum = 0; stratum < STRATA; stratum++)
            scout->counts.strata[stratum].control_hits += probe.hit[stratum];
    } else if (scout->explored) {
        if (probe.outcome != PROBE_NOISY)
            count_probe(scout, turn, bytes, probe.outcome == PROBE_GONE);
        if (probe.hit[turn])
            count_hit(scout, turn, bytes, draw.span);
    }
}

void scout_step(void *context)
{
    Scout *scout = context;
    uint64_t now_ns = monotonic_ns();
    bool resting = scout->turn % G_N_ELEMENTS(ROUND) == 0 && now_ns < scout->round_due_ns;
    bool blind = scout->seen_bytes == 0;
    if (now_ns >= scout->survey_due_ns && (blind || resting || scout->survey_credit_ns > 0)) {
        survey_a_little(scout);
        scout->survey_credit_ns -= blind || resting ? 0 : (int64_t)(monotonic_ns() - now_ns);
    } else if (!blind && !resting) {
        size_t turn = scout->turn;
        take_turn(scout);
        if (turn % G_N_ELEMENTS(ROUND) == 0 && scout->turn != turn)
            scout->round_due_ns = now_ns + ROUND_EVERY_NS;
        if (scout->survey_credit_ns <= 0)
            scout->survey_credit_ns += (int64_t)((monotonic_ns() - now_ns) / PROBING_PER_SURVEYING);
    }
}

void scout_brief(Scout *scout, const Tree *tree, const GArray *named_ranges)
{
    HOLD_LOCK(scout);
    bool same_run = false;
    for (size_t i = 0; i < tree->members->len && scout->pids->len; i++)
        same_run |= tree_member(tree, i)->pid == pid_at(scout->pids, 0);
    if (!same_run) {
        scout->turns_in_run = 0;
        scout->explored = false;
    }
    g_array_set_size(scout->pids, 0);
    for (size_t i = 0; i < tree->members->len; i++)
        g_array_append_val(scout->pids, tree_member(tree, i)->pid);
    g_array_set_size(scout->named_ranges, 0);
    g_array_append_vals(scout->named_ranges, named_ranges->data, named_ranges->len);
    scout->resident_bytes = tree->usage.rss_bytes;
}

void scout_open_window(Scout *scout)
{
    HOLD_LOCK(scout);
    for (size_t i = 0; i < scout->counts.hit_parts; i++)
        scout->part_bytes[scout->counts.hit_ids[i]] = 0;
    memset(&scout->counts, 0, offsetof(struct counts, hit_ids));
    scout->counting = true;
}

void scout_close_window(Scout *scout)
{
    HOLD_LOCK(scout);
    scout->counting = false;
}

Occupancy *scout_findings(Scout *scout)
{
    struct counts *counts = &scout->counts; /* the pirate leaves a closed window's alone */
    Occupancy *findings = &scout->findings;
    double all_probes = 0;
    occupancy__init(findings);
    for (enum stratum stratum = 0; stratum < STRATA; stratum++) {
        Occupancy__Stratum *found = scout->found_list[stratum] = &scout->found[stratum];
        double probes = fmax(counts->strata[stratum].probes, 1);
        occupancy__stratum__init(found);
        FIELD_SET(found, probes, counts->strata[stratum].probes);
        FIELD_SET(found, hits, counts->strata[stratum].hits);
        FIELD_SET(found, control_hits, counts->strata[stratum].control_hits);
        FIELD_SET(found, bytes, llround(counts->strata[stratum].bytes / probes));
        FIELD_SET(found, hit_bytes, llround(counts->strata[stratum].cached_bytes / probes));
        all_probes += probes;
    }
    findings->strata = scout->found_list;
    findings->n_strata = STRATA;
    FIELD_SET(findings, controls, counts->controls);
    FIELD_SET(findings, noisy_probes, counts->noisy);
    if (counts->private_hidden)
        FIELD_SET(findings, private_hidden, true);
    FIELD_SET(findings, seen_bytes, llround(counts->seen_bytes / all_probes));
    FIELD_SET(findings, resident_bytes, llround(counts->resident_bytes / all_probes));
    double rounds = all_probes / (TURNS_IN_ROUND[STRATUM_HOT] + TURNS_IN_ROUND[STRATUM_COLD]);
    for (size_t i = 0; i < counts->hit_parts; i++)
        scout->found_bytes[i] = llround(scout->part_bytes[counts->hit_ids[i]] / rounds);
    findings->data_ids = counts->hit_ids;
    findings->data_hit_bytes = scout->found_bytes;
    findings->n_data_ids = findings->n_data_hit_bytes = counts->hit_parts;
    return findings;
}

void scout_report(Scout *scout, Recording *recording)
{
    pthread_mutex_lock(&scout->lock);
    g_autoptr(GPtrArray) news = data_names_take_news(scout->names);
    int refusal = scout->refusal;
    pthread_mutex_unlock(&scout->lock);
    for (size_t i = 0; i < news->len; i++)
        recording_add_name(recording, news->pdata[i]);
    if (refusal)
        recording_notice(
            recording, "no-occupancy",
            refusal == EACCES || refusal == EPERM
                ? "That takes a debugger's permission: the same user, a process that is dumpable "
                  "and, with -p, kernel.yama.ptrace_scope=0."
                : "--no-occupancy does not try.",
            "What the target holds in the cache is unknown, because its memory cannot be read: %s.",
            g_strerror(refusal));
}
