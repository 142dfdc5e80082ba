#include "pirate/watch/session.h"

#include "base/signals.h"
#include "pirate/run/job.h"
#include "pirate/watch/whereabouts.h"
#include "target/process/claim.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

struct session {
    Topology *topology;
    struct signals signals;
    Restorer *restorer;
    Target *launched;
    size_t count;
    struct watched {
        pid_t pid;
        Tree *tree; /* its own, unless it was launched */
        int claim;
        Watch *watch;
    } all[MOST_WATCHED];
    uint64_t began_ns;
};

static bool attach(struct session *session, pid_t pid, GError **error)
{
    struct watched *watched = &session->all[session->count++];
    *watched = (struct watched){pid, tree_new(), -1};
    if (!check_attachable(pid, error))
        return false;
    tree_add(watched->tree, pid);
    tree_scan(watched->tree, true);
    /* Each one's probes would take the lines that the other waits for. */
    watched->claim = claim_process(pid);
    pid_t rival = watched->claim < 0 && errno == EADDRINUSE ? pid : claimed_relative(watched->tree);
    return !rival ||
           fail(error, "process %d is being measured already; name each tree once, to one pirate",
                rival);
}

/* Returns 0, or the status for a command that could not be run. */
static int launch(struct session *session, char **command, bool keep_output_clear, GError **error)
{
    struct launch launch = {command,
                            environ,
                            {-1, keep_output_clear ? STDERR_FILENO : -1, -1},
                            .own_cpus = topology_available(session->topology),
                            .signal_mask = &session->signals.original,
                            .adopts = true};
    if (!(session->launched = target_launch(&launch, session->restorer, error)))
        return EXIT_OWN_ERROR;
    int cause = target_release(session->launched);
    if (cause) {
        fail(error, "cannot run %s: %s", command[0], g_strerror(cause));
        return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    }
    session->all[session->count++] =
        (struct watched){session->launched->pid, session->launched->tree, -1};
    return 0;
}

static bool has_ended(const struct session *session)
{
    if (session->launched)
        return target_poll(session->launched);
    for (size_t i = 0; i < session->count; i++)
        for (size_t member = 0; member < session->all[i].tree->members->len; member++)
            if (!process_has_ended(&tree_member(session->all[i].tree, member)->status))
                return session->signals.interrupted != 0;
    return true;
}

static void rest_until(struct session *session, uint64_t deadline_ns)
{
    for (struct arrival arrival = {SIGCHLD}; arrival.signal && !has_ended(session);) {
        arrival = signals_wait(&session->signals, deadline_ns, false);
        if (session->launched && signal_asks_to_end(arrival.signal))
            tree_signal_outside(session->launched->tree, arrival.signal,
                                arrival.from_terminal ? getpgrp() : 0);
    }
}

static void show(const struct session *session, struct display *display, bool total)
{
    struct stat_row rows[MOST_WATCHED];
    for (size_t i = 0; i < session->count; i++) {
        Watch *watch = session->all[i].watch;
        rows[i] = (struct stat_row){session->all[i].pid,
                                    total ? watch_read_total(watch) : watch_read_interval(watch)};
    }
    display_rows(display, rows, session->count, (double)(monotonic_ns() - session->began_ns) / 1e9,
                 total);
}

static bool follow(struct session *session, uint64_t interval_ns, struct display *display,
                   GError **error)
{
    uint64_t show_ns = session->began_ns + interval_ns, turn_ns = session->began_ns + WINDOW_NS;
    for (;;) {
        rest_until(session, MIN(show_ns, turn_ns));
        if (has_ended(session) || (ferror(display->out) && !session->launched))
            return true;
        if (monotonic_ns() >= turn_ns) {
            uint64_t rest_ns = WINDOW_NS;
            for (size_t i = 0; i < session->count; i++) {
                uint64_t own_ns = 0;
                if (!watch_take_turn(session->all[i].watch, &own_ns, error))
                    return false;
                rest_ns = MAX(rest_ns, own_ns);
            }
            /* At no steady beat, which a program's own could fall in with. */
            turn_ns =
                monotonic_ns() + (uint64_t)((double)rest_ns * g_random_double_range(0.5, 1.5));
        }
        if (monotonic_ns() >= show_ns) {
            show(session, display, false);
            show_ns += (1 + (monotonic_ns() - show_ns) / interval_ns) * interval_ns;
        }
    }
}

static void note_gaps(const struct session *session, bool inside, Findings *findings)
{
    bool unknown = false;
    for (size_t i = 0; i < session->count; i++) {
        Finding *obstacle = watch_obstacle(session->all[i].watch);
        if (obstacle) {
            findings_add(findings, obstacle);
            return;
        }
        unknown |= isnan(watch_read_total(session->all[i].watch).held_bytes.value);
    }
    if (!inside)
        FIND(findings, WATCHED_FROM_OUTSIDE);
    if (unknown)
        FIND(findings, NEVER_PROBED);
}

static int watch_all(struct session *session, const struct watch_request *request,
                     struct display *display, Findings *findings, GError **error)
{
    struct way_in way = {probes_inside(request->probe, !session->launched),
                         session->launched != NULL,
                         .cautious_since_ns = request->probe == PROBE_AUTO ? session->began_ns : 0};
    for (size_t i = 0; i < session->count; i++)
        session->all[i].watch = watch_new(session->topology, session->all[i].tree, way);
    bool followed = follow(session, request->interval_ns, display, error);
    if (followed) {
        show(session, display, true);
        note_gaps(session, way.inside, findings);
    }
    for (size_t i = 0; i < session->count; i++)
        watch_free(session->all[i].watch);
    /* A command is not cut short for a fault of ours. */
    while (session->launched && !has_ended(session))
        rest_until(session, monotonic_ns() + request->interval_ns);
    return !followed ? EXIT_OWN_ERROR : session->launched ? session->launched->outcome.status : 0;
}

static bool check_machine(const Topology *topology, GError **error)
{
    cpu_set_t none;
    CPU_ZERO(&none);
    if (!topology_is_this_machine(topology))
        return fail(error, "a saved topology cannot be measured; unset HWLOC_XMLFILE and "
                           "HWLOC_SYNTHETIC");
    int cpu = cpus_first(topology_available(topology));
    if (cpu_to_probe_from(topology, cpu, &none, -1) < 0)
        return fail(error, "probing needs two cores under one cache; allow pirate more CPUs");
    Sensor *trial = sensor_for(topology_around(topology, cpu), error);
    bool works = trial != NULL;
    sensor_free(trial);
    return works;
}

int watch_and_show(const struct watch_request *request, struct display *display, Findings *findings,
                   GError **error)
{
    g_autoptr(Topology) topology = topology_load(error);
    struct session session = {topology};
    if (!topology || !check_machine(topology, error) ||
        (request->command && !(session.restorer = restorer_start(1, error))))
        return EXIT_OWN_ERROR;
    signals_block(&session.signals);
    session.began_ns = monotonic_ns();
    int status = request->command ? launch(&session, request->command,
                                           display->json && display->out == stdout, error)
                                  : 0;
    for (size_t i = 0; status == 0 && i < request->pid_count; i++)
        status = attach(&session, request->pids[i], error) ? 0 : EXIT_OWN_ERROR;
    if (status == 0)
        status = watch_all(&session, request, display, findings, error);
    for (size_t i = 0; !request->command && i < session.count; i++) {
        close_kept_file(&session.all[i].claim);
        tree_free(session.all[i].tree);
    }
    target_free(session.launched);
    if (session.restorer)
        restorer_stop(session.restorer);
    signals_restore(&session.signals);
    return status;
}
