/* simulate FILE [MEMBER=VALUE...]: writes a simulated recording; see struct simulation. */
#include "tests/support/simulation.h"

#include <stdio.h>
#include <string.h>

#define MEMBER(name)                                                                               \
    {                                                                                              \
#name "=", &is->name                                                                       \
    }

#define SET_IF_AMONG(list, value)                                                                  \
    for (size_t i = 0; i < G_N_ELEMENTS(list); i++)                                                \
        if (g_str_has_prefix(setting, (list)[i].prefix)) {                                         \
            *(list)[i].member = value;                                                             \
            return true;                                                                           \
        }

static bool set(struct simulation *is, const char *setting)
{
    const struct {
        const char *prefix;
        bool *member;
    } flags[] = {MEMBER(by_io),         MEMBER(hardware),      MEMBER(functions),
                 MEMBER(regions),       MEMBER(whole_runs),    MEMBER(failed),
                 MEMBER(untimed),       MEMBER(no_clock_test), MEMBER(allocations),
                 MEMBER(no_sizes),      MEMBER(bandit_evicts), MEMBER(neighbour_idles),
                 MEMBER(size_in_doubt), MEMBER(followed)};
    const struct {
        const char *prefix;
        unsigned *member;
    } counts[] = {MEMBER(seed), MEMBER(sweeps), MEMBER(runs), MEMBER(sizes),
                  MEMBER(neighbour_fails)};
    const struct {
        const char *prefix;
        double *member;
    } numbers[] = {MEMBER(slowdown),       MEMBER(noise),
                   MEMBER(apart),          MEMBER(most_held_bytes),
                   MEMBER(cache_bytes),    MEMBER(rss_bytes),
                   MEMBER(load),           MEMBER(cost_ns),
                   MEMBER(run_noise),      MEMBER(phase_sweeps),
                   MEMBER(unsettled),      MEMBER(tied_to_clock),
                   MEMBER(figure),         MEMBER(working_set),
                   MEMBER(cold_bytes),     MEMBER(false_hits),
                   MEMBER(uncached_share), MEMBER(outside_regions),
                   MEMBER(lost_size),      MEMBER(queued_threads),
                   MEMBER(bandit),         MEMBER(neighbour)};
    const struct {
        const char *prefix, **member;
    } texts[] = {MEMBER(command), MEMBER(label), MEMBER(mark)};
    const char *value = setting + strcspn(setting, "=") + 1;
    SET_IF_AMONG(flags, g_ascii_strtod(value, NULL) > 0);
    SET_IF_AMONG(counts, (unsigned)g_ascii_strtod(value, NULL));
    SET_IF_AMONG(numbers, g_ascii_strtod(value, NULL));
    SET_IF_AMONG(texts, value);
    return false;
}

int main(int argc, char **argv)
{
    struct simulation simulation = {0};
    bool understood = argc > 1;
    for (int i = 2; understood && i < argc; i++)
        understood = set(&simulation, argv[i]);
    if (understood)
        simulate_to_file(&simulation, argv[1], NULL);
    else
        fputs("usage: simulate FILE [MEMBER=VALUE...]\n", stderr);
    return understood ? 0 : 2;
}
