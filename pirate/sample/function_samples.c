#include "pirate/sample/function_samples.h"

#include "base/signals.h"
#include "pirate/sample/code_maps.h"
#include "target/symbols/demangle.h"

struct function {
    struct location location; /* of its first sample */
    uint32_t place;           /* among those sampled in this window, plus one; 0 for none */
};

struct function_samples {
    Symbols *symbols;
    Recording *recording;
    CodeMaps *maps;
    GHashTable *known; /* of struct function, by name, so that each run finds the same ones */
    struct function functions[MAX_FUNCTIONS];
    size_t count;
    uint32_t sampled_ids[MAX_FUNCTIONS], sampled[MAX_FUNCTIONS];
};

static unsigned hash_location(const void *key)
{
    const struct location *location = key;
    return g_direct_hash(location->object) * 31 + g_direct_hash(location->function);
}

static gboolean same_function(const void *left, const void *right)
{
    const struct location *a = left, *b = right;
    return a->object == b->object && a->function == b->function;
}

FunctionSamples *function_samples_new(Symbols *symbols, Recording *recording)
{
    FunctionSamples *samples = g_new0(FunctionSamples, 1);
    samples->symbols = symbols;
    samples->recording = recording;
    samples->maps = code_maps_new();
    samples->known = g_hash_table_new(hash_location, same_function);
    return samples;
}

void function_samples_free(FunctionSamples *samples)
{
    if (!samples)
        return;
    code_maps_free(samples->maps);
    g_hash_table_unref(samples->known);
    g_free(samples);
}

static void put_name(FunctionSamples *samples, size_t id)
{
    const struct location *location = &samples->functions[id].location;
    const char *nameless = *location->object == '/' ? "[no symbol]" : location->object;
    g_autofree char *text = demangle(location->function ? location->function : nameless);
    Name name = NAME__INIT;
    FIELD_SET(&name, kind, NAME__KIND__FUNCTION);
    FIELD_SET(&name, id, id);
    FIELD_SET(&name, text, bytes_of(text));
    FIELD_SET(&name, object, bytes_of(location->object));
    name.has_unnamed = name.unnamed = location->is_unnamed;
    recording_add_name(samples->recording, &name);
}

static struct function *function_at(FunctionSamples *samples, struct location location)
{
    struct function *function = g_hash_table_lookup(samples->known, &location);
    size_t id = g_hash_table_size(samples->known);
    if (function || id == MAX_FUNCTIONS)
        return function ? function : &samples->functions[MAX_FUNCTIONS - 1];
    function = &samples->functions[id];
    function->location = id < MAX_FUNCTIONS - 1 ? location : (struct location){"[other functions]"};
    g_hash_table_add(samples->known, function);
    put_name(samples, id);
    return function;
}

static struct location locate(FunctionSamples *samples, const struct profile_event *event)
{
    static const char KERNEL[] = "[kernel]", UNKNOWN[] = "[unknown]";
    if (event->kind == PROFILE_KERNEL)
        return (struct location){KERNEL};
    const struct mapping *mapping = code_maps_find(samples->maps, event->pid, event->address);
    return mapping ? symbols_locate(samples->symbols, event->pid, mapping, event->address)
                   : (struct location){UNKNOWN};
}

static void count_sample(FunctionSamples *samples, const struct profile_event *event)
{
    struct function *function = function_at(samples, locate(samples, event));
    if (!function->place) {
        samples->sampled_ids[samples->count] = function - samples->functions;
        samples->sampled[samples->count] = 0;
        function->place = ++samples->count;
    }
    samples->sampled[function->place - 1]++;
}

static void drain(FunctionSamples *samples, Profiler *profiler, bool counting)
{
    const GArray *events = profiler_take_events(profiler);
    for (size_t i = 0; i < events->len; i++) {
        const struct profile_event *event = &g_array_index(events, struct profile_event, i);
        if (event->kind != PROFILE_USER && event->kind != PROFILE_KERNEL)
            code_maps_follow(samples->maps, event);
        else if (counting)
            count_sample(samples, event);
    }
}

void function_samples_skip(FunctionSamples *samples, Profiler *profiler)
{
    drain(samples, profiler, false);
    while (samples->count > 0)
        samples->functions[samples->sampled_ids[--samples->count]].place = 0;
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

void function_samples_finish(FunctionSamples *samples)
{
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct source_frame));
    size_t count = debug_servers_are_set() ? g_hash_table_size(samples->known) : 0;
    for (size_t id = 0; id < count && !ending_signal_is_pending(); id++) {
        struct location *location = &samples->functions[id].location;
        g_array_set_size(frames, 0);
        if (location->is_unnamed && location->function)
            object_file_describe(location->file, location->offset, frames);
        if (frames->len == 0)
            continue;
        location->function = g_array_index(frames, struct source_frame, frames->len - 1).function;
        location->is_unnamed = false;
        put_name(samples, id);
    }
}
