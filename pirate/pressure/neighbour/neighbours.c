#include "pirate/pressure/neighbour/neighbours.h"

#include "base/clock.h"

struct neighbours {
    Pressure pressure;
    Crew *crew;
    Companion *running; /* NULL while all are stopped */
    uint64_t opened_ns, window_ns;
    size_t count;
    Companion *each[MAX_NEIGHBOURS];
};

static struct neighbours *street_of(Pressure *pressure)
{
    return (struct neighbours *)pressure;
}

static void park(Pressure *self)
{
    struct neighbours *street = street_of(self);
    if (street->running)
        companion_pause(street->running);
    street->running = NULL;
}

static void set_level(Pressure *self, struct condition condition)
{
    static const struct duty SLEEP = {NULL};
    struct neighbours *street = street_of(self);
    Companion *wanted = condition.kind == PRESSURE_NEIGHBOUR ? street->each[condition.level] : NULL;
    if (wanted != street->running)
        park(self);
    if (!wanted)
        return;
    crew_assign(street->crew, &SLEEP, 0);
    companion_resume(street->running = wanted);
}

static bool inspect(Pressure *self)
{
    if (street_of(self)->running)
        companion_cpu_ns(street_of(self)->running);
    return true;
}

static void note(Pressure *self, enum moment moment)
{
    struct neighbours *street = street_of(self);
    if (street->running && moment == WINDOW_OPENS)
        street->opened_ns = companion_cpu_ns(street->running);
    if (street->running && moment == WINDOW_CLOSES)
        street->window_ns = excess(companion_cpu_ns(street->running), street->opened_ns);
}

static void testify(Pressure *self, PerfCtrDump *frame)
{
    const struct neighbours *street = street_of(self);
    if (!street->running)
        return;
    int status = companion_status(street->running);
    FIELD_SET(frame, neighbour_cpu_ns, street->window_ns);
    frame->strayed |= companion_strayed(street->running);
    if (status >= 0)
        FIELD_SET(frame, neighbour_status, status);
}

static void stop(Pressure *self)
{
    struct neighbours *street = street_of(self);
    while (street->count > 0)
        companion_free(street->each[--street->count]);
    g_free(street);
}

Pressure *neighbours_new(Crew *crew)
{
    static const struct pressure_operations operations = {.set_level = set_level,
                                                          .inspect = inspect,
                                                          .note = note,
                                                          .testify = testify,
                                                          .park = park,
                                                          .stop = stop};
    struct neighbours *street = g_new0(struct neighbours, 1);
    street->pressure.does = &operations;
    street->crew = crew;
    return &street->pressure;
}

void neighbours_add(Pressure *pressure, Companion *companion)
{
    struct neighbours *street = street_of(pressure);
    street->each[street->count++] = companion;
}
