#include "pirate/counters/backend.h"

#include "pirate/counters/trial.h"

#include <unistd.h>

/* The original tool's files have instructions first and the user's events next. So do ours. */
struct backend_operations {
    const char *name;
    bool uses_perf;
    struct event (*leader)(const struct pmu *pmu);
    size_t (*defaults)(const struct pmu *pmu, struct event *events);
};

static struct event instructions(const struct pmu *pmu)
{
    return event_of(pmu, "PERF_COUNT_HW_INSTRUCTIONS", ROLE__INSTRUCTIONS, PERF_TYPE_HARDWARE,
                    PERF_COUNT_HW_INSTRUCTIONS);
}

static size_t cycles_and_llc(const struct pmu *pmu, struct event *events)
{
    events[0] = event_of(pmu, "PERF_COUNT_HW_CPU_CYCLES", ROLE__CYCLES, PERF_TYPE_HARDWARE,
                         PERF_COUNT_HW_CPU_CYCLES);
    return 1 + llc_events(pmu, events + 1);
}

static struct event task_clock(const struct pmu *pmu)
{
    return event_of(pmu, "PERF_COUNT_SW_TASK_CLOCK", ROLE__TASK_CLOCK, PERF_TYPE_SOFTWARE,
                    PERF_COUNT_SW_TASK_CLOCK);
}

static size_t page_faults(const struct pmu *pmu, struct event *events)
{
    events[0] = event_of(pmu, "PERF_COUNT_SW_PAGE_FAULTS", ROLE__OTHER, PERF_TYPE_SOFTWARE,
                         PERF_COUNT_SW_PAGE_FAULTS);
    return 1;
}

static struct event cpu_clock(G_GNUC_UNUSED const struct pmu *pmu)
{
    return (struct event){.name = "CPU_TIME_NS", .role = ROLE__TASK_CLOCK};
}

static const struct backend_operations BACKENDS[] = {
    [BACKEND_HARDWARE] = {"hardware", true, instructions, cycles_and_llc},
    [BACKEND_SOFTWARE] = {"software", true, task_clock, page_faults},
    [BACKEND_CLOCK] = {"clock", false, cpu_clock, NULL},
    [BACKEND_AUTO] = {"auto", false, NULL, NULL},
};

const char *backend_name(enum backend backend)
{
    return BACKENDS[backend].name;
}

static struct event *add_event(struct event_set *set, const struct event *event)
{
    for (struct event *known = set->events; known < set->events + set->count; known++)
        if (events_count_the_same(known, event)) {
            known->role = MAX(known->role, event->role);
            known->meaning = known->meaning ? known->meaning : event->meaning;
            return known;
        }
    set->events[set->count] = *event;
    return &set->events[set->count++];
}

static bool add_named(const struct counter_plan *plan, const struct pmu *pmu, const char *name,
                      bool is_work, struct event_set *set, GError **error)
{
    struct event event;
    if (!event_parse(pmu, name, &event, error))
        return false;
    if (set->count + 1 + MOST_LLC_EVENTS >= MAX_COUNTERS)
        return fail(error, "too many events: the limit is %d with the defaults", MAX_COUNTERS);
    enum backend needed = event_is_hardware(&event) ? BACKEND_HARDWARE : BACKEND_SOFTWARE;
    if (plan->backend > needed)
        return fail(error, "cannot count `%s`: %s; or leave the event out", name,
                    plan->shortfall[needed] ? plan->shortfall[needed]
                                            : "--counters rules it out; use --counters=auto");
    add_event(set, &event)->is_work |= is_work;
    return true;
}

/* Every group has the work and the cost; the other events fill groups in turn. */
static bool pack_groups(struct counter_plan *plan, struct event_set *set, GError **error)
{
    uint64_t always = 1;
    for (size_t i = 0; i < set->count; i++)
        if (set->events[i].role == ROLE__CYCLES || set->events[i].is_work)
            always |= UINT64_C(1) << i;
    set->groups = 1;
    set->members[0] = always;
    for (size_t i = 1; i < set->count; i++) {
        uint64_t bit = UINT64_C(1) << i, *open = &set->members[set->groups - 1];
        g_autofree char *crowded = try_group(set, *open | bit);
        g_autofree char *problem = crowded ? try_group(set, always | bit) : NULL;
        if (!crowded)
            *open |= bit;
        else if (!problem)
            set->members[set->groups++] = always | bit;
        else if (!set->events[i].optional)
            return fail(error, "cannot count `%s`: %s; or leave the event out", set->events[i].name,
                        problem);
        else
            set->count = i; /* the optional events come last, each useless without the former */
        if (problem && !plan->dropped)
            plan->dropped = g_strdup_printf("%s: %s", set->events[i].name, problem);
    }
    return true;
}

static bool plan_set(struct counter_plan *plan, const struct pmu *pmu, const GPtrArray *names,
                     const char *work, struct event_set *set, GError **error)
{
    const struct backend_operations *backend = &BACKENDS[plan->backend];
    struct event defaults[1 + MOST_LLC_EVENTS];
    set->events[set->count++] = backend->leader(pmu);
    for (size_t i = 0; names && i < names->len; i++)
        if (!add_named(plan, pmu, names->pdata[i], false, set, error))
            return false;
    if (work && !add_named(plan, pmu, work, true, set, error))
        return false;
    if (!backend->uses_perf)
        return true;
    for (size_t i = 0, count = backend->defaults(pmu, defaults); i < count; i++)
        add_event(set, &defaults[i]);
    return pack_groups(plan, set, error);
}

/* NULL when the back end works on this CPU. */
static char *probe(const struct backend_operations *backend, const struct pmu *pmu)
{
    g_autofree struct event_set *set = g_new0(struct event_set, 1);
    if (!backend->uses_perf)
        return NULL;
    set->events[0] = backend->leader(pmu);
    backend->defaults(pmu, set->events + 1);
    set->count = 2;
    return try_group(set, 3);
}

static bool may_count_kernel(void)
{
    struct event event = task_clock(&(struct pmu){.counts_kernel = true});
    int fd = event_open(&event.attr, 0, -1, -1);
    return fd >= 0 && close(fd) == 0;
}

static struct pmu move_to_pmu(const Topology *topology, int cpu, bool counts_kernel)
{
    pin_to_cpu(cpu);
    return (struct pmu){topology_cpu_identity(topology, cpu), hybrid_pmu_type("", cpu),
                        counts_kernel};
}

bool plan_counters(const Topology *topology, const struct counter_request *request, int target_cpu,
                   int pirate_cpu, struct counter_plan *plan, GError **error)
{
    bool chosen = request->backend != BACKEND_AUTO;
    plan->backend = chosen ? request->backend : BACKEND_HARDWARE;
    plan->counts_kernel = plan->backend == BACKEND_CLOCK || may_count_kernel();
    struct pmu pmu = move_to_pmu(topology, target_cpu, plan->counts_kernel);
    for (char *problem; (problem = probe(&BACKENDS[plan->backend], &pmu)); plan->backend++) {
        plan->shortfall[plan->backend] = problem;
        if (chosen)
            return fail(error, "--counters=%s cannot be had: %s; --counters=auto measures without",
                        backend_name(plan->backend), problem);
    }
    if (!plan_set(plan, &pmu, request->target_events, request->work_event, &plan->target, error))
        return false;
    /* The pirates' CPU differs only where cores do. */
    if (pmu.type)
        pmu = move_to_pmu(topology, pirate_cpu, plan->counts_kernel);
    bool planned = plan_set(plan, &pmu, request->pirate_events, NULL, &plan->pirate, error);
    pin_to_cpu(target_cpu);
    return planned;
}

void counter_plan_clear(struct counter_plan *plan)
{
    for (size_t i = 0; i < G_N_ELEMENTS(plan->shortfall); i++)
        g_clear_pointer(&plan->shortfall[i], g_free);
    g_clear_pointer(&plan->dropped, g_free);
}

bool check_event_names(const struct counter_request *request, GError **error)
{
    const GPtrArray *lists[] = {request->target_events, request->pirate_events};
    const struct pmu any = {0};
    struct event event;
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++)
        for (size_t i = 0; lists[list] && i < lists[list]->len; i++)
            if (!event_parse(&any, lists[list]->pdata[i], &event, error))
                return false;
    return !request->work_event || event_parse(&any, request->work_event, &event, error);
}
