#include "pirate/run/header.h"

#include "base/text.h"
#include "pirate/counters/profiler.h"

#include <string.h>
#include <sys/utsname.h>

enum { COMMAND_CHARACTERS = 4096 };

/* The header is first built from borrowed parts; the pool holds those that had to be made. */
static void *keep(GPtrArray *pool, void *memory)
{
    g_ptr_array_add(pool, memory);
    return memory;
}

static PerfCtrInfo **describe_events(GPtrArray *pool, const struct event_set *set)
{
    PerfCtrInfo **list = keep(pool, g_new(PerfCtrInfo *, set->count));
    for (size_t i = 0; i < set->count; i++) {
        const struct event *event = &set->events[i];
        PerfCtrInfo *info = list[i] = keep(pool, g_new(PerfCtrInfo, 1));
        perf_ctr_info__init(info);
        info->name = keep(pool, text_valid(event->name));
        info->meaning = (char *)event->meaning;
        FIELD_SET(info, id, (int32_t)i);
        FIELD_SET(info, role, event->role);
        FIELD_SET(info, is_work, event->is_work);
        if (set->groups == 0)
            continue;
        FIELD_SET(info, type, event->attr.type);
        FIELD_SET(info, config, event->attr.config);
        FIELD_SET(info, config1, event->attr.config1);
        FIELD_SET(info, config2, event->attr.config2);
    }
    return list;
}

static ProtobufCBinaryData *words_as_bytes(GPtrArray *pool, char *const *words, size_t count)
{
    ProtobufCBinaryData *list = keep(pool, g_new(ProtobufCBinaryData, count + 1));
    for (size_t i = 0; i < count; i++)
        list[i] = bytes_of(words[i]);
    return list;
}

static char **attached_argv(GPtrArray *pool, pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/cmdline", living_thread(pid));
    char *text = NULL;
    size_t length = 0, count = 0;
    g_file_get_contents(path, &text, &length, NULL);
    char **argv = keep(pool, g_new0(char *, length + 1));
    keep(pool, text);
    /* A server that rewrites its title leaves empty words behind it. */
    for (size_t at = 0; at < length; at += strlen(text + at) + 1)
        if (text[at])
            argv[count++] = text + at;
    return argv;
}

static void describe_target(GPtrArray *pool, const Rig *rig, char *const *argv,
                            PerfHeader__TargetSetup *target)
{
    const struct settings *settings = rig->settings;
    if (settings->pid) {
        argv = attached_argv(pool, settings->pid);
        FIELD_SET(target, attached_pid, settings->pid);
    }
    g_autoptr(GString) command = g_string_new(NULL);
    for (; argv[target->n_argv]; target->n_argv++)
        text_append_shell_word(command, argv[target->n_argv]);
    target->argv = words_as_bytes(pool, argv, target->n_argv);
    target->command = keep(pool, text_shortened(command->str, COMMAND_CHARACTERS));
    target->cpus = keep(pool, g_new(uint32_t, CPU_SETSIZE));
    target->n_cpus = cpus_list(&rig->placement.target, target->cpus);
    FIELD_SET(target, cpu, target->cpus[0]);
    FIELD_SET(target, n_ctrs, target->n_ctr = rig->plan.target.count);
    target->ctr = describe_events(pool, &rig->plan.target);
    if (rig->sampling.instructions || rig->sampling.once)
        FIELD_SET(target, sample_period, rig->sampling.instructions);
    else
        FIELD_SET(target, period_ns, rig->sampling.period_ns);
    FIELD_SET(target, counts_kernel, rig->plan.counts_kernel);
    FIELD_SET(target, work, bytes_of(settings->work_text));
    if (settings->logs.count > 0)
        FIELD_SET(target, logs_requests, true);
    if (settings->client)
        FIELD_SET(target, client, bytes_of(settings->client));
    target->client_cpus = keep(pool, g_new(uint32_t, CPU_SETSIZE));
    target->n_client_cpus = cpus_list(&rig->placement.client, target->client_cpus);
    if (settings->allocations)
        FIELD_SET(target, allocations, true);
    if (settings->functions)
        FIELD_SET(target, profile_hz, PROFILE_HZ);
}

static void describe_pirates(GPtrArray *pool, const Rig *rig, PerfHeader__PirateSetup *pirates)
{
    const struct geometry *cache = &rig->placement.cache;
    const struct latency *latency = pool_latency(rig->pool);
    FIELD_SET(pirates, ways, cache->ways);
    FIELD_SET(pirates, cache_size, cache->size_bytes);
    FIELD_SET(pirates, stride, cache->line_bytes);
    FIELD_SET(pirates, way_size, cache->ways ? cache->size_bytes / cache->ways : 0);
    FIELD_SET(pirates, no_sweep, rig->sizes.count == 1);
    pirates->cpu = keep(pool, g_new(uint32_t, CPU_SETSIZE));
    FIELD_SET(pirates, n_pirates,
              pirates->n_cpu = cpus_list(&rig->placement.pirates, pirates->cpu));
    FIELD_SET(pirates, n_ctrs, pirates->n_ctr = rig->plan.pirate.count);
    pirates->ctr = describe_events(pool, &rig->plan.pirate);
    pirates->sizes_bytes = keep(pool, g_new(uint64_t, rig->sizes.count));
    for (; pirates->n_sizes_bytes < rig->sizes.count; pirates->n_sizes_bytes++)
        pirates->sizes_bytes[pirates->n_sizes_bytes] = rig->sizes.bytes[pirates->n_sizes_bytes];
    bool changes = pool_changes_kernel(rig->pool);
    pirates->kernel = changes ? "auto" : (char *)pool_kernel(rig->pool)->name;
    FIELD_SET(pirates, never_waits, !changes && pool_kernel(rig->pool)->never_waits);
    FIELD_SET(pirates, private_bytes, rig->placement.extra_bytes);
    FIELD_SET(pirates, baseline_bytes, pool_baseline_bytes(rig->pool));
    FIELD_SET(pirates, size_in_doubt, rig->size_in_doubt);
    FIELD_SET(pirates, huge_pages, rig->huge_pages);
    FIELD_SET(pirates, sibling, rig->placement.sibling);
    pirates->n_neighbours = rig->settings->neighbour_count;
    pirates->neighbours = words_as_bytes(pool, rig->settings->neighbours, pirates->n_neighbours);
    pirates->bandit_loop = (char *)rig->bandit_reach.loop;
    if (pirates->bandit_loop)
        FIELD_SET(pirates, bandit_gb_per_s, rig->bandit_reach.gb_per_s);
    if (rig->capacity_bytes)
        FIELD_SET(pirates, capacity_bytes, rig->capacity_bytes);
    if (latency->batch) {
        FIELD_SET(pirates, load_batch, latency->batch);
        FIELD_SET(pirates, hit_ns, latency_ns(latency, latency->hit_ticks));
        FIELD_SET(pirates, miss_ns, latency_ns(latency, latency->miss_ticks));
    }
}

static void describe_machine(GPtrArray *pool, const Rig *rig, Machine *machine)
{
    struct utsname names;
    uname(&names);
    const char *model = topology_cpu_model(rig->topology, cpus_first(&rig->placement.target));
    machine->host = keep(pool, text_valid(names.nodename));
    machine->architecture = keep(pool, text_valid(names.machine));
    machine->kernel = keep(pool, text_valid(names.release));
    machine->cpu = model ? g_strstrip(keep(pool, text_valid(model))) : NULL;
    if (rig->under_hypervisor != HYPERVISOR_UNKNOWN)
        FIELD_SET(machine, under_hypervisor, rig->under_hypervisor == HYPERVISOR_PRESENT);
    FIELD_SET(machine, cpus, sysconf(_SC_NPROCESSORS_ONLN));
}

static Label **describe_labels(GPtrArray *pool, const GPtrArray *labels)
{
    Label **list = keep(pool, g_new(Label *, labels->len + 1));
    for (size_t i = 0; i < labels->len; i++) {
        char *key = keep(pool, g_strdup(labels->pdata[i])), *equals = strchr(key, '=');
        *equals = '\0';
        label__init(list[i] = keep(pool, g_new(Label, 1)));
        FIELD_SET(list[i], key, bytes_of(key));
        FIELD_SET(list[i], value, bytes_of(equals + 1));
    }
    return list;
}

PerfHeader *header_new(const Rig *rig, const struct settings *settings, char *const *argv)
{
    g_autoptr(GPtrArray) pool = g_ptr_array_new_with_free_func(g_free);
    PerfHeader header = PERF_HEADER__INIT;
    PerfHeader__TargetSetup target = PERF_HEADER__TARGET_SETUP__INIT;
    PerfHeader__PirateSetup pirates = PERF_HEADER__PIRATE_SETUP__INIT;
    Machine machine = MACHINE__INIT;
    describe_target(pool, rig, argv, header.t_setup = &target);
    describe_pirates(pool, rig, header.p_setup = &pirates);
    describe_machine(pool, rig, header.machine = &machine);
    FIELD_SET(&header, no_reference, settings->no_reference);
    header.reference = settings->no_reference ? NULL : (PerfCtrSample *)&rig->reference;
    FIELD_SET(&header, revision,
              has_quiet_baseline(&rig->conditions) ? STREAM_REVISION : FIRST_REVISION);
    header.tool_version = PIRATE_VERSION;
    header.n_options = settings->options->len;
    header.options = words_as_bytes(pool, (char **)settings->options->pdata, header.n_options);
    header.n_labels = settings->labels->len;
    header.labels = describe_labels(pool, settings->labels);
    header.counters = (char *)backend_name(rig->plan.backend);
    FIELD_SET(&header, seed, rig->seed);
    FIELD_SET(&header, monotonic_ns, monotonic_ns());
    FIELD_SET(&header, wall_clock_ns, clock_ns(CLOCK_REALTIME));
    return message_copy(&header.base);
}
