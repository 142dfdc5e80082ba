#include "pirate/sample/function_samples.h"

#include "target/symbols/demangle.h"

#include <string.h>

struct function_samples {
    Symbols *symbols;
    Recording *recording;
    GHashTable *ids; /* by symbol or, where there is none, by object; an id plus one */
    size_t count;
    uint32_t sampled_ids[MAX_FUNCTIONS], sampled[MAX_FUNCTIONS];
};

FunctionSamples *function_samples_new(Symbols *symbols, Recording *recording)
{
    FunctionSamples *samples = g_new0(FunctionSamples, 1);
    samples->symbols = symbols;
    samples->recording = recording;
    samples->ids = g_hash_table_new(NULL, NULL);
    return samples;
}

void function_samples_free(FunctionSamples *samples)
{
    if (samples)
        g_hash_table_unref(samples->ids);
    g_free(samples);
}

static uint32_t id_of(FunctionSamples *samples, struct location location)
{
    static const char REST[] = "[other functions]";
    const void *key = location.symbol ? (const void *)location.symbol : location.object;
    size_t id = GPOINTER_TO_SIZE(g_hash_table_lookup(samples->ids, key));
    if (id)
        return id - 1;
    id = g_hash_table_size(samples->ids);
    if (id >= MAX_FUNCTIONS - 1) {
        location = (struct location){REST, NULL};
        key = REST;
        id = MAX_FUNCTIONS - 1;
    }
    const char *unnamed = *location.object == '/' ? "[no symbol]" : location.object;
    g_autofree char *name = demangle(location.symbol ? location.symbol->name : unnamed);
    if (g_hash_table_insert(samples->ids, (void *)key, GSIZE_TO_POINTER(id + 1)))
        recording_name(samples->recording, NAME__KIND__FUNCTION, id, name, location.object);
    return id;
}

static void count_sample(FunctionSamples *samples, const struct profile_event *event)
{
    static const char KERNEL[] = "[kernel]", UNKNOWN[] = "[unknown]";
    struct location location = {KERNEL, NULL};
    if (event->kind == PROFILE_USER)
        location = symbols_locate(samples->symbols, event->pid, event->address);
    if (!location.object)
        location.object = UNKNOWN;
    uint32_t id = id_of(samples, location);
    size_t at = 0;
    while (at < samples->count && samples->sampled_ids[at] != id)
        at++;
    if (at == samples->count) {
        samples->sampled_ids[samples->count++] = id;
        samples->sampled[at] = 0;
    }
    samples->sampled[at]++;
}

static void drain(FunctionSamples *samples, Profiler *profiler, bool counting)
{
    /* Naming takes time, in which the target runs on; what it does then is not of this window. */
    g_autoptr(GArray) events = g_array_new(false, false, sizeof(struct profile_event));
    struct profile_event event;
    while (profiler_next(profiler, &event)) {
        if (event.kind == PROFILE_NEW_MAPPING)
            symbols_forget_process(samples->symbols, event.pid);
        else if (counting)
            g_array_append_val(events, event);
    }
    samples->count = 0;
    for (size_t i = 0; i < events->len; i++)
        count_sample(samples, &g_array_index(events, struct profile_event, i));
}

void function_samples_skip(FunctionSamples *samples, Profiler *profiler)
{
    drain(samples, profiler, false);
}

void function_samples_collect(FunctionSamples *samples, Profiler *profiler)
{
    drain(samples, profiler, true);
}

void function_samples_attach(const FunctionSamples *samples, PerfCtrDump *frame)
{
    frame->n_function_ids = frame->n_function_samples = samples->count;
    frame->function_ids = (uint32_t *)samples->sampled_ids;
    frame->function_samples = (uint32_t *)samples->sampled;
}
