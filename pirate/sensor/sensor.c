#include "pirate/sensor/sensor.h"

#include "analysis/probes/load_times.h"
#include "pirate/sensor/allowance.h"
#include "pirate/sensor/change_rounds.h"
#include "pirate/sensor/data_names.h"
#include "pirate/sensor/site_rounds.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>

/* Looks at the processes and surveys take locks that the target needs too, so they keep to these
 * shares of the time: the first while the target stays as it is, and the second while it changes.
 */
static const double STEADY_LOOKING_SHARE = 0.01, LOOKING_SHARE = 0.04;
static const double STEADY_SURVEY_SHARE = 0.005, SURVEY_SHARE = 0.02;
static const uint64_t LOOK_EVERY_NS = 1000000, SURVEY_EVERY_NS = 20000000;

/* What the two threads tell each other. */
struct window {
    uint64_t number, layings;
    bool is_open, at_baseline, wants_changes;
};

struct sensor {
    struct sensed_machine machine;
    struct references references;

    /* The stepping thread's own. */
    Processes *processes;
    Strata *strata;
    Rounds *rounds;
    ChangeRounds *change_rounds;
    SiteRounds *site_rounds; /* NULL without --allocations */
    bool sites_have_turn;
    Survey *survey;
    struct survey_stores stores;
    struct window known;
    unsigned miss_step, turns;
    struct allowance time;
    uint64_t look_due_ns, blind_ns, surveyed_ns, survey_cost_ns;
    struct seen_memory surveyed;
    unsigned vain_surveys; /* in a row, after which too much was still unseen */
    double gone_bytes;     /* of the lines that were drawn of late, as if they were one round */

    /* Under the lock, which is not GLib's because the thread sanitizer cannot see that. */
    pthread_mutex_t lock;
    struct window window;
    GArray *pids, *named_ranges;
    DataNames *names;
    Evidence *evidence;
    struct seen_memory memory;
    bool outside;
    enum refusal refusal;
    int read_error;
};

static void unlock(pthread_mutex_t **lock)
{
    pthread_mutex_unlock(*lock);
}

/* To the end of the block. */
#define HOLD_LOCK(sensor)                                                                          \
    __attribute__((cleanup(unlock), unused)) pthread_mutex_t *held = &(sensor)->lock;              \
    pthread_mutex_lock(held)

Sensor *sensor_new(struct sensed_machine machine, GError **error)
{
    /* With fewer, rounding alone would blur a hit into a miss. */
    const double FEWEST_TICKS = 24;
    struct rlimit files;
    if (!(machine.miss_ticks >= FEWEST_TICKS)) {
        fail(error, isnan(machine.miss_ticks) ? "loads are not timed here"
                                              : "the CPU's timer is too coarse to time one load");
        return NULL;
    }
    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < AMPLE_FILES) {
        fail(error, "too few files may be open; raise `ulimit -n` to %d", AMPLE_FILES);
        return NULL;
    }
    g_autoptr(Sensor) sensor = g_new0(Sensor, 1);
    pthread_mutex_init(&sensor->lock, NULL);
    sensor->machine = machine;
    sensor->time.burst_ns = LOOK_EVERY_NS;
    sensor->stores = (struct survey_stores){symbols_new(), g_string_chunk_new(1 << 12)};
    sensor->pids = pids_new();
    sensor->named_ranges = g_array_new(false, false, sizeof(struct named_range));
    sensor->names = data_names_new();
    sensor->evidence = evidence_new();
    return references_open(&sensor->references, machine.private_bytes, machine.cache_bytes, error)
               ? g_steal_pointer(&sensor)
               : NULL;
}

void sensor_free(Sensor *sensor)
{
    if (!sensor)
        return;
    sensor_end_run(sensor);
    references_close(&sensor->references);
    symbols_free(sensor->stores.symbols);
    g_string_chunk_free(sensor->stores.texts);
    g_array_unref(sensor->pids);
    g_array_unref(sensor->named_ranges);
    data_names_free(sensor->names);
    evidence_free(sensor->evidence);
    pthread_mutex_destroy(&sensor->lock);
    g_free(sensor);
}

void sensor_begin_run(Sensor *sensor, struct way_in way)
{
    sensor->processes = processes_new(way);
    sensor->strata = strata_new();
    sensor->rounds = rounds_new();
    sensor->change_rounds = change_rounds_new();
    sensor->window.wants_changes = false;
    sensor->site_rounds = way.sites ? site_rounds_new(way.sites) : NULL;
    sensor->stores.files = open_files_new();
    sensor->memory = sensor->surveyed = (struct seen_memory){0};
    sensor->miss_step = sensor->vain_surveys = 0;
    sensor->survey_cost_ns = 0;
    sensor->outside = !way.inside;
}

void sensor_end_run(Sensor *sensor)
{
    g_clear_pointer(&sensor->survey, survey_free);
    g_clear_pointer(&sensor->processes, processes_free);
    g_clear_pointer(&sensor->strata, strata_free);
    g_clear_pointer(&sensor->rounds, rounds_free);
    g_clear_pointer(&sensor->change_rounds, change_rounds_free);
    g_clear_pointer(&sensor->site_rounds, site_rounds_free);
    g_clear_pointer(&sensor->stores.files, open_files_free);
    g_array_set_size(sensor->pids, 0);
}

/* Each piece of memory that has gone may have come back somewhere else. */
static struct seen_memory memory_now(const Sensor *sensor)
{
    struct seen_memory memory = processes_memory(sensor->processes);
    memory.unseen_bytes = fmax(memory.unseen_bytes, sensor->gone_bytes);
    return memory;
}

static bool sees_enough(const Sensor *sensor)
{
    struct seen_memory memory = memory_now(sensor);
    return strata_lines(sensor->strata) && memory.resident_bytes > memory.unseen_bytes &&
           is_nearly_all_seen(memory.unseen_bytes, memory.resident_bytes);
}

static void look(Sensor *sensor)
{
    const uint64_t STEADY_AFTER_NS = 200000000;
    uint64_t began_ns = monotonic_ns(), cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    pthread_mutex_lock(&sensor->lock);
    g_autoptr(GArray) pids = g_steal_pointer(&sensor->pids);
    sensor->pids = pids_new();
    pthread_mutex_unlock(&sensor->lock);
    processes_add(sensor->processes, pids);
    processes_look(sensor->processes);
    double cost_ns = (double)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns);
    sensor->blind_ns = sees_enough(sensor) ? sensor->blind_ns : began_ns;
    double share =
        began_ns > sensor->blind_ns + STEADY_AFTER_NS ? STEADY_LOOKING_SHARE : LOOKING_SHARE;
    sensor->look_due_ns = began_ns + MAX(LOOK_EVERY_NS, (uint64_t)(cost_ns / share));
    HOLD_LOCK(sensor);
    sensor->memory = processes_memory(sensor->processes);
    sensor->refusal = MAX(sensor->refusal, processes_refusal(sensor->processes));
    if (sensor->outside == processes_are_outside(sensor->processes))
        return;
    evidence_begin(sensor->evidence, sensor->outside = true);
    sensor->miss_step = 0;
}

static bool survey_is_due(const Sensor *sensor, uint64_t now_ns)
{
    enum { MOST_IN_VAIN = 8 };
    struct seen_memory now = memory_now(sensor), then = sensor->surveyed;
    bool changed =
        now.resident_bytes != then.resident_bytes || now.unseen_bytes != then.unseen_bytes;
    if (processes_await_survey(sensor->processes) ||
        (changed && !sees_enough(sensor) && sensor->vain_surveys < MOST_IN_VAIN))
        return true;
    double share = changed ? SURVEY_SHARE : STEADY_SURVEY_SHARE;
    return now_ns > sensor->surveyed_ns +
                        MAX(SURVEY_EVERY_NS, (uint64_t)((double)sensor->survey_cost_ns / share));
}

static void finish_survey(Sensor *sensor)
{
    g_autoptr(Survey) survey = g_steal_pointer(&sensor->survey);
    strata_replace(sensor->strata, survey->spans);
    if (sensor->site_rounds)
        site_rounds_surveyed(sensor->site_rounds, survey->spans);
    processes_surveyed(sensor->processes, survey);
    open_files_drop_closed(sensor->stores.files);
    sensor->gone_bytes = 0;
    sensor->surveyed = processes_memory(sensor->processes);
    sensor->surveyed_ns = monotonic_ns();
    sensor->vain_surveys = sees_enough(sensor) ? 0 : sensor->vain_surveys + 1;
    HOLD_LOCK(sensor);
    data_names_number(sensor->names, survey->spans);
    sensor->read_error = survey->refusal ? survey->refusal : sensor->read_error;
}

static void survey_a_little(Sensor *sensor)
{
    const uint64_t STEP_NS = 40000;
    uint64_t began_ns = monotonic_ns();
    if (!sensor->survey) {
        g_autoptr(GArray) pids = processes_to_survey(sensor->processes);
        HOLD_LOCK(sensor);
        sensor->survey = survey_begin(pids, sensor->named_ranges, sensor->stores);
        sensor->survey_cost_ns = 0;
    }
    while (sensor->survey && monotonic_ns() < began_ns + STEP_NS)
        if (!survey_step(sensor->survey))
            finish_survey(sensor);
    /* A long step was reading symbols, which it does once, or had lost its CPU. */
    sensor->survey_cost_ns += MIN(monotonic_ns() - began_ns, LOOK_EVERY_NS);
}

static bool is_same_window(const Sensor *sensor)
{
    return sensor->window.is_open && sensor->window.number == sensor->known.number;
}

static void time_references(Sensor *sensor)
{
    struct histogram found[REFERENCES] = {0};
    sensor->miss_step =
        references_time(&sensor->references, processes_are_outside(sensor->processes), found);
    if (!sensor->miss_step)
        rounds_drop(sensor->rounds, true);
    HOLD_LOCK(sensor);
    /* Within a long window, times from when the CPUs were apart would spoil the others. */
    if (sensor->miss_step)
        evidence_add_references(sensor->evidence, found);
}

static void probe(Sensor *sensor, bool revisits)
{
    const double RECENT_ROUNDS = 4;
    const struct sensed_machine *machine = &sensor->machine;
    struct round_setting setting = {
        sensor->processes,     sensor->strata,
        sensor->miss_step,     machine->miss_ticks / machine->ticks_per_ns,
        machine->ticks_per_ns, sensor->known.at_baseline};
    struct round_report report =
        (revisits ? rounds_revisit : rounds_begin)(sensor->rounds, &setting);
    struct seen_memory memory = memory_now(sensor);
    sensor->sites_have_turn |= !revisits;
    if (!revisits)
        sensor->gone_bytes += (report.gone_bytes - sensor->gone_bytes) / RECENT_ROUNDS;
    if (!is_nearly_all_seen(report.gone_bytes, memory.resident_bytes)) {
        rounds_drop(sensor->rounds, false);
        return;
    }
    HOLD_LOCK(sensor);
    if (report.round.weight == 0 || (report.span < SHORT_SPANS && !is_same_window(sensor)))
        return;
    if (revisits)
        evidence_add_revisit(sensor->evidence, &report.round, report.span, report.exposure_ns);
    else
        evidence_add_first(sensor->evidence, &report.round, memory);
}

static void probe_sites(Sensor *sensor)
{
    struct round_setting setting = {sensor->processes, .miss_step = sensor->miss_step,
                                    .ticks_per_ns = sensor->machine.ticks_per_ns};
    sensor->sites_have_turn = false;
    site_rounds_step(sensor->site_rounds, &setting, sensor->known.number);
}

static void find_changes(Sensor *sensor, uint64_t now_ns)
{
    struct changes changes =
        change_rounds_step(sensor->change_rounds, sensor->processes, sensor->strata, now_ns);
    HOLD_LOCK(sensor);
    if (is_same_window(sensor))
        evidence_add_changes(sensor->evidence, &changes);
}

/* Returns whether new references wait to be timed. */
static bool catch_up(Sensor *sensor)
{
    struct window before = sensor->known;
    pthread_mutex_lock(&sensor->lock);
    sensor->known = sensor->window;
    pthread_mutex_unlock(&sensor->lock);
    if (!sensor->known.is_open || sensor->known.number != before.number)
        rounds_drop(sensor->rounds, false);
    if (sensor->known.number != before.number) {
        sensor->time.due_ns = 0; /* what it owed was at another share */
        change_rounds_restart(sensor->change_rounds, monotonic_ns());
    }
    if (!sensor->known.is_open)
        sensor->known.layings = before.layings;
    return sensor->known.layings != before.layings;
}

static bool round_is_due(const Sensor *sensor, uint64_t now_ns)
{
    return sensor->miss_step && sensor->known.is_open &&
           now_ns >= rounds_new_due_ns(sensor->rounds) && sees_enough(sensor);
}

static bool changes_are_due(const Sensor *sensor, uint64_t now_ns)
{
    return sensor->known.wants_changes && sensor->known.is_open &&
           now_ns >= change_rounds_due_ns(sensor->change_rounds) &&
           !processes_are_outside(sensor->processes) && sees_enough(sensor);
}

/* When time is short, the two kinds of round take turns. */
static bool sites_are_due(const Sensor *sensor, uint64_t now_ns)
{
    return sensor->miss_step && sensor->known.is_open &&
           site_rounds_new_is_due(sensor->site_rounds, now_ns) && sees_enough(sensor) &&
           (sensor->sites_have_turn || !round_is_due(sensor, now_ns));
}

/* Does the most pressing thing that is due. Returns false for none. */
static bool work(Sensor *sensor, uint64_t now_ns)
{
    /* A revisit must come on time, so nothing is begun just before one. */
    const uint64_t CLEAR_NS = 30000;
    bool has_references = catch_up(sensor);
    uint64_t revisit_ns = rounds_revisit_due_ns(sensor->rounds),
             sites_ns = site_rounds_revisit_due_ns(sensor->site_rounds);
    bool is_free = now_ns + CLEAR_NS < MIN(revisit_ns, sites_ns) && now_ns >= sensor->time.due_ns;
    bool surveys = is_free && (sensor->survey || survey_is_due(sensor, now_ns));
    if (has_references)
        time_references(sensor);
    else if (now_ns >= revisit_ns)
        probe(sensor, true);
    else if (now_ns >= sites_ns || (is_free && sites_are_due(sensor, now_ns)))
        probe_sites(sensor);
    else if (is_free && changes_are_due(sensor, now_ns))
        find_changes(sensor, now_ns);
    else if (is_free && now_ns >= sensor->look_due_ns)
        look(sensor);
    else if (is_free && round_is_due(sensor, now_ns) && !(surveys && sensor->turns++ % 2))
        probe(sensor, false);
    else if (surveys)
        survey_a_little(sensor);
    else
        return false;
    return true;
}

uint64_t sensor_step(void *context, double time_share)
{
    const uint64_t IDLE_NS = 20000, LONGEST_STEP_NS = 200000;
    Sensor *sensor = context;
    uint64_t began_ns = monotonic_ns();
    if (!work(sensor, began_ns))
        return MIN(excess(rounds_revisit_due_ns(sensor->rounds), began_ns), IDLE_NS);
    /* A step that took long was mostly waiting, and must not put off the next for as long. */
    allowance_spend(&sensor->time, (double)MIN(monotonic_ns() - began_ns, LONGEST_STEP_NS),
                    time_share);
    return 0;
}

void sensor_move(Sensor *sensor, int cpu)
{
    processes_move(sensor->processes, cpu);
}

void sensor_brief(Sensor *sensor, const Tree *tree, const GArray *named_ranges)
{
    HOLD_LOCK(sensor);
    g_array_set_size(sensor->pids, 0);
    for (size_t i = 0; i < tree->members->len; i++)
        g_array_append_val(sensor->pids, tree_member(tree, i)->pid);
    g_array_set_size(sensor->named_ranges, 0);
    g_array_append_vals(sensor->named_ranges, named_ranges->data, named_ranges->len);
}

void sensor_lay_references(Sensor *sensor)
{
    tokens_lay(&sensor->references.tokens);
    HOLD_LOCK(sensor);
    sensor->window.layings++;
}

void sensor_look_for_changes(Sensor *sensor, bool wanted)
{
    HOLD_LOCK(sensor);
    sensor->window.wants_changes = wanted;
}

void sensor_open_window(Sensor *sensor, bool at_baseline)
{
    HOLD_LOCK(sensor);
    evidence_begin(sensor->evidence, sensor->outside);
    sensor->window.number++;
    sensor->window.is_open = true;
    sensor->window.at_baseline = at_baseline;
}

void sensor_close_window(Sensor *sensor)
{
    HOLD_LOCK(sensor);
    sensor->window.is_open = false;
}

Probes *sensor_probes(Sensor *sensor)
{
    HOLD_LOCK(sensor);
    return evidence_store(sensor->evidence, sensor->memory);
}

GPtrArray *sensor_take_names(Sensor *sensor)
{
    HOLD_LOCK(sensor);
    return data_names_take_news(sensor->names);
}

Finding *sensor_obstacle(Sensor *sensor)
{
    HOLD_LOCK(sensor);
    if (sensor->read_error || sensor->refusal == REFUSAL_FORBIDDEN)
        return FINDING(MEMORY_FORBIDDEN,
                       g_strerror(sensor->read_error ? sensor->read_error : EACCES));
    Finding *finding = sensor->refusal ? FINDING(NOT_ENTERED, refusal_text(sensor->refusal)) : NULL;
    if (sensor->refusal >= REFUSAL_NEW_PROGRAM)
        finding_advise(finding,
                       "if the command's next step does not need that file, give --probe=inside");
    return finding;
}
