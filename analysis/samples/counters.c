#include "analysis/samples/counters.h"

#include <string.h>

Role role_of_event(const char *name)
{
    /* Not the generic cache-misses: on AMD and Arm it counts an inner cache. */
    static const struct {
        const char *name;
        Role role;
    } known[] = {
        {"PERF_COUNT_HW_INSTRUCTIONS", ROLE__INSTRUCTIONS},
        {"INSTRUCTIONS", ROLE__INSTRUCTIONS},
        {"PERF_COUNT_HW_CPU_CYCLES", ROLE__CYCLES},
        {"CYCLES", ROLE__CYCLES},
        {"CPU-CYCLES", ROLE__CYCLES},
        {"UNHALTED_CORE_CYCLES", ROLE__CYCLES},
        {"PERF_COUNT_SW_TASK_CLOCK", ROLE__TASK_CLOCK},
        {"TASK-CLOCK", ROLE__TASK_CLOCK},
        {"LLC_REFERENCES", ROLE__LLC_ACCESSES},
        {"LAST_LEVEL_CACHE_REFERENCES", ROLE__LLC_ACCESSES},
        {"LLC_MISSES", ROLE__LLC_MISSES},
        {"LAST_LEVEL_CACHE_MISSES", ROLE__LLC_MISSES},
    };
    for (size_t i = 0; name && i < G_N_ELEMENTS(known); i++)
        if (g_ascii_strcasecmp(name, known[i].name) == 0)
            return known[i].role;
    return ROLE__OTHER;
}

char *counter_in_words(const char *name)
{
    if (!g_str_has_prefix(name, "PERF_COUNT_SW_") && !g_str_has_prefix(name, "PERF_COUNT_HW_"))
        return g_strdup(name);
    return g_strdelimit(g_ascii_strdown(name + strlen("PERF_COUNT_SW_"), -1), "_", ' ');
}

static void find_roles(PerfCtrInfo *const *counters, size_t count, int *index_of)
{
    for (int role = 0; role < ROLE_COUNT; role++)
        index_of[role] = -1;
    for (size_t i = 0; i < count; i++) {
        unsigned role =
            counters[i]->has_role ? counters[i]->role : role_of_event(counters[i]->name);
        if (role < ROLE_COUNT && index_of[role] < 0)
            index_of[role] = (int)i;
    }
}

struct counter_roles counter_roles(const PerfHeader *header)
{
    struct counter_roles roles = {.work_event = -1};
    find_roles(header->t_setup->ctr, header->t_setup->n_ctr, roles.target);
    find_roles(header->p_setup->ctr, header->p_setup->n_ctr, roles.pirate);
    for (size_t i = 0; i < header->t_setup->n_ctr; i++)
        if (header->t_setup->ctr[i]->is_work)
            roles.work_event = (int)i;
    return roles;
}

int counter_named(const PerfHeader *header, const char *name)
{
    for (size_t i = 0; i < header->t_setup->n_ctr; i++) {
        const char *recorded = header->t_setup->ctr[i]->name;
        if (recorded && g_ascii_strcasecmp(recorded, name) == 0)
            return (int)i;
    }
    Role role = role_of_event(name);
    return role == ROLE__OTHER ? -1 : counter_roles(header).target[role];
}
