#include "pirate/pressure/neighbour/neighbours.h"

#include "base/clock.h"

struct neighbours {
    Pressure pressure;
    Pool *pool;
    SideCommand *running; /* NULL while all are stopped */
    uint64_t opened_ns, window_ns;
    size_t count;
    SideCommand *each[MAX_NEIGHBOURS];
};

static struct neighbours *street_of(Pressure *pressure)
{
    return (struct neighbours *)pressure;
}

static void park(Pressure *self)
{
    struct neighbours *street = street_of(self);
    if (street->running)
        side_command_pause(street->running);
    street->running = NULL;
}

static void set_level(Pressure *self, struct condition condition)
{
    static const struct duty SLEEP = {NULL};
    struct neighbours *street = street_of(self);
    SideCommand *wanted =
        condition.kind == PRESSURE_NEIGHBOUR ? street->each[condition.level] : NULL;
    if (wanted != street->running)
        park(self);
    if (!wanted)
        return;
    pool_assign(street->pool, &SLEEP, 0);
    side_command_resume(street->running = wanted);
}

static bool inspect(Pressure *self)
{
    if (street_of(self)->running)
        side_command_cpu_ns(street_of(self)->running);
    return true;
}

static void note(Pressure *self, enum moment moment)
{
    struct neighbours *street = street_of(self);
    if (street->running && moment == WINDOW_OPENS)
        street->opened_ns = side_command_cpu_ns(street->running);
    if (street->running && moment == WINDOW_CLOSES)
        street->window_ns = excess(side_command_cpu_ns(street->running), street->opened_ns);
}

static void testify(Pressure *self, PerfCtrDump *frame)
{
    const struct neighbours *street = street_of(self);
    if (!street->running)
        return;
    int status = side_command_status(street->running);
    FIELD_SET(frame, neighbour_cpu_ns, street->window_ns);
    frame->strayed |= side_command_strayed(street->running);
    if (status >= 0)
        FIELD_SET(frame, neighbour_status, status);
}

static void stop(Pressure *self)
{
    struct neighbours *street = street_of(self);
    while (street->count > 0)
        side_command_free(street->each[--street->count]);
    g_free(street);
}

Pressure *neighbours_new(Pool *pool)
{
    static const struct pressure_operations operations = {.set_level = set_level,
                                                          .inspect = inspect,
                                                          .note = note,
                                                          .testify = testify,
                                                          .park = park,
                                                          .stop = stop};
    struct neighbours *street = g_new0(struct neighbours, 1);
    street->pressure.does = &operations;
    street->pool = pool;
    return &street->pressure;
}

void neighbours_add(Pressure *pressure, SideCommand *side_command)
{
    struct neighbours *street = street_of(pressure);
    street->each[street->count++] = side_command;
}
