#include "pirate/sensor/evidence.h"

#include "base/statistics.h"

#include <math.h>
#include <string.h>

/* Everything else is summed with the rounds' weights. */
struct weighed {
    uint32_t rounds;
    double weight;
};

enum { MOST_TOUCHED_PARTS = 32 }; /* in one span of one sample */

struct revisit {
    struct weighed sum;
    double exposure_ns;
    struct histogram of_held, of_absent, of_absent_in_files;
    bool has_files;
    size_t parts;
    uint32_t ids[MOST_TOUCHED_PARTS];
    double hit_bytes[MOST_TOUCHED_PARTS];
};

struct part_sums {
    double held_bytes, fetched_bytes;
};

struct evidence {
    struct window {
        bool outside;
        struct weighed sum;
        double coarsest_bytes, coarsest_own_bytes;
        struct seen_memory memory;
        struct histogram references[REFERENCES], first;
        struct changes changes;
        size_t parts;
    } window;
    struct revisit revisits[AGE_SPANS];
    struct part_sums by_id[MAX_DATA_NAMES];
    uint32_t ids[MAX_DATA_NAMES];

    Probes probes;
    struct stored_times references[REFERENCES], first;
    struct stored_revisit {
        Probes__Revisit message;
        struct stored_times of_held, of_absent, of_absent_in_files;
        uint32_t ids[MOST_TOUCHED_PARTS];
        uint64_t hit_bytes[MOST_TOUCHED_PARTS];
    } stored[AGE_SPANS];
    Probes__Revisit *stored_list[AGE_SPANS];
    uint32_t stored_ids[MAX_DATA_NAMES];
    uint64_t held_bytes[MAX_DATA_NAMES], fetched_bytes[MAX_DATA_NAMES];
    uint64_t changed_bytes[CHANGE_AGES], change_exposure_ns[CHANGE_AGES];
};

Evidence *evidence_new(void)
{
    return g_new0(Evidence, 1);
}

void evidence_free(Evidence *evidence)
{
    g_free(evidence);
}

void evidence_begin(Evidence *evidence, bool outside)
{
    for (size_t i = 0; i < evidence->window.parts; i++)
        evidence->by_id[evidence->ids[i]] = (struct part_sums){0};
    evidence->window = (struct window){outside};
    memset(evidence->revisits, 0, SHORT_SPANS * sizeof *evidence->revisits);
}

void evidence_add_references(Evidence *evidence, const struct histogram found[REFERENCES])
{
    for (enum reference kind = 0; kind < REFERENCES; kind++)
        for (size_t step = 0; step < TIME_STEPS; step++)
            evidence->window.references[kind].counts[step] += found[kind].counts[step];
}

/* For the caller to add to at once. */
static struct part_sums *sums_of_part(Evidence *evidence, uint32_t id)
{
    struct part_sums *sums = &evidence->by_id[id];
    if (sums->held_bytes == 0 && sums->fetched_bytes == 0)
        evidence->ids[evidence->window.parts++] = id;
    return sums;
}

void evidence_add_first(Evidence *evidence, const struct probed_round *round,
                        struct seen_memory memory)
{
    struct window *window = &evidence->window;
    double coarsest_bytes = 0, coarsest_own_bytes = 0;
    for (size_t i = 0; i < round->count; i++) {
        const struct draw *draw = &round->draws[i];
        coarsest_bytes = fmax(coarsest_bytes, draw->bytes);
        coarsest_own_bytes =
            fmax(coarsest_own_bytes, draw->stratum == STRATUM_FILES ? 0 : draw->bytes);
        histogram_add(&window->first, round->steps[i], round->weight * draw->bytes);
        if (round->steps[i] < round->miss_step)
            sums_of_part(evidence, draw->data_id)->held_bytes += round->weight * draw->bytes;
    }
    window->sum = (struct weighed){window->sum.rounds + 1, window->sum.weight + round->weight};
    window->coarsest_bytes += round->weight * coarsest_bytes;
    window->coarsest_own_bytes += round->weight * coarsest_own_bytes;
    window->memory.resident_bytes += round->weight * memory.resident_bytes;
    window->memory.unseen_bytes += round->weight * memory.unseen_bytes;
}

static void add_touch(struct revisit *revisit, uint32_t id, double bytes)
{
    size_t part = 0;
    while (part < revisit->parts && revisit->ids[part] != id)
        part++;
    if (part == MOST_TOUCHED_PARTS)
        return;
    revisit->parts = MAX(revisit->parts, part + 1);
    revisit->ids[part] = id;
    revisit->hit_bytes[part] += bytes;
}

void evidence_add_revisit(Evidence *evidence, const struct probed_round *round, int span,
                          double exposure_ns)
{
    struct revisit *revisit = &evidence->revisits[span];
    for (size_t i = 0; i < round->count; i++) {
        double bytes = round->weight * round->draws[i].bytes;
        bool hit = round->steps[i] < round->miss_step;
        bool of_a_file = round->draws[i].pid == OWN_MEMORY;
        revisit->has_files |= of_a_file;
        histogram_add(round->was_held[i] ? &revisit->of_held
                      : of_a_file        ? &revisit->of_absent_in_files
                                         : &revisit->of_absent,
                      hit ? round->steps[i] : TIME_STEPS - 1, bytes);
        if (hit && round->began_at_baseline)
            add_touch(revisit, round->draws[i].data_id, bytes);
        if (hit && span == 0 && !round->was_held[i])
            sums_of_part(evidence, round->draws[i].data_id)->fetched_bytes += bytes;
    }
    revisit->sum = (struct weighed){revisit->sum.rounds + 1, revisit->sum.weight + round->weight};
    revisit->exposure_ns += round->weight * exposure_ns;
}

void evidence_add_changes(Evidence *evidence, const struct changes *changes)
{
    add_doubles(&evidence->window.changes, changes, sizeof *changes);
}

static double scale_of(struct weighed sum)
{
    return sum.rounds ? sum.rounds / sum.weight : 0;
}

static Probes__Revisit *store_revisit(const struct revisit *revisit, int span,
                                      struct stored_revisit *stored)
{
    double scale = scale_of(revisit->sum);
    probes__revisit__init(&stored->message);
    FIELD_SET(&stored->message, span, span);
    FIELD_SET(&stored->message, rounds, revisit->sum.rounds);
    FIELD_SET(&stored->message, exposure_ns, llround(scale * revisit->exposure_ns));
    stored->message.of_held = histogram_store(&revisit->of_held, scale, &stored->of_held);
    stored->message.of_absent = histogram_store(&revisit->of_absent, scale, &stored->of_absent);
    if (revisit->has_files)
        stored->message.of_absent_in_files =
            histogram_store(&revisit->of_absent_in_files, scale, &stored->of_absent_in_files);
    for (size_t part = 0; part < revisit->parts; part++) {
        stored->ids[part] = revisit->ids[part];
        stored->hit_bytes[part] = llround(scale * revisit->hit_bytes[part]);
    }
    stored->message.data_ids = stored->ids;
    stored->message.data_hit_bytes = stored->hit_bytes;
    stored->message.n_data_ids = stored->message.n_data_hit_bytes = revisit->parts;
    return &stored->message;
}

static void store_parts(Evidence *evidence, Probes *probes)
{
    for (size_t i = 0; i < evidence->window.parts; i++) {
        struct part_sums sums = evidence->by_id[evidence->stored_ids[i] = evidence->ids[i]];
        evidence->held_bytes[i] = llround(sums.held_bytes * scale_of(evidence->window.sum));
        evidence->fetched_bytes[i] =
            llround(sums.fetched_bytes * scale_of(evidence->revisits[0].sum));
    }
    probes->data_ids = evidence->stored_ids;
    probes->data_held_bytes = evidence->held_bytes;
    probes->data_fetched_bytes = evidence->fetched_bytes;
    probes->n_data_ids = probes->n_data_held_bytes = probes->n_data_fetched_bytes =
        evidence->window.parts;
}

static void store_changes(Evidence *evidence, Probes *probes)
{
    const struct changes *changes = &evidence->window.changes;
    size_t ages = 0;
    for (; ages < CHANGE_AGES && changes->exposure_ns[ages] > 0; ages++) {
        evidence->changed_bytes[ages] = llround(changes->bytes[ages]);
        evidence->change_exposure_ns[ages] = llround(changes->exposure_ns[ages]);
    }
    probes->changed_bytes = evidence->changed_bytes;
    probes->change_exposure_ns = evidence->change_exposure_ns;
    probes->n_changed_bytes = probes->n_change_exposure_ns = ages;
}

Probes *evidence_store(Evidence *evidence, struct seen_memory latest)
{
    const struct window *window = &evidence->window;
    Probes *probes = &evidence->probes;
    Times **references[REFERENCES] = {&probes->in_memory, &probes->in_shared, &probes->in_private};
    probes__init(probes);
    if (window->outside)
        FIELD_SET(probes, outside, true);
    for (enum reference kind = 0; kind < REFERENCES; kind++)
        *references[kind] =
            histogram_store(&window->references[kind], NAN, &evidence->references[kind]);
    FIELD_SET(probes, rounds, window->sum.rounds);
    probes->first = histogram_store(&window->first, scale_of(window->sum), &evidence->first);
    if (window->sum.rounds) {
        FIELD_SET(probes, coarsest_bytes, llround(window->coarsest_bytes / window->sum.weight));
        FIELD_SET(probes, coarsest_own_bytes,
                  llround(window->coarsest_own_bytes / window->sum.weight));
        latest = (struct seen_memory){window->memory.resident_bytes / window->sum.weight,
                                      window->memory.unseen_bytes / window->sum.weight};
    }
    FIELD_SET(probes, resident_bytes, llround(latest.resident_bytes));
    FIELD_SET(probes, unseen_bytes, llround(latest.unseen_bytes));
    store_parts(evidence, probes);
    store_changes(evidence, probes);
    probes->revisits = evidence->stored_list;
    for (int span = 0; span < AGE_SPANS; span++) {
        if (!evidence->revisits[span].sum.rounds)
            continue;
        probes->revisits[probes->n_revisits++] =
            store_revisit(&evidence->revisits[span], span, &evidence->stored[span]);
        evidence->revisits[span] = (struct revisit){0};
    }
    return probes;
}
