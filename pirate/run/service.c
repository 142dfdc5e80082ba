#include "pirate/run/service.h"

#include "base/clock.h"
#include "base/error.h"
#include "pirate/run/launching.h"
#include "proto/command_line.h"
#include "target/process/sockets.h"

/* A server may listen before it can answer, so it must also have gone quiet. One that never does,
 * or that listens in some other way, is given time. */
static bool is_ready(bool launched, uint64_t listening_ns, uint64_t quiet_ns, uint64_t waited_ns)
{
    const uint64_t SETTLED_NS = 200000000, UNHEARD_NS = 3000000000, BUSY_NS = 5000000000,
                   LONGEST_NS = 120000000000;
    return (listening_ns > 0 && (!launched || quiet_ns >= SETTLED_NS)) || listening_ns >= BUSY_NS ||
           quiet_ns >= UNHEARD_NS || waited_ns >= (launched ? LONGEST_NS : BUSY_NS);
}

static bool wait_until_ready(Job *job, Target *service)
{
    const uint64_t LOOK_NS = 50000000;
    struct waiter waiter = job_waiter(job, service);
    uint64_t listening_ns = 0, quiet_ns = 0;
    for (uint64_t waited_ns = 0; !is_ready(service->launched, listening_ns, quiet_ns, waited_ns);
         waited_ns += LOOK_NS) {
        uint64_t cpu_ns = service->tree->usage.cpu_ns;
        if (!waiter_sleep(&waiter, LOOK_NS) || job->rig->signals.interrupted)
            return false;
        target_update(service);
        bool quiet = (double)(service->tree->usage.cpu_ns - cpu_ns) < IDLE_SHARE * (double)LOOK_NS;
        quiet_ns = quiet ? quiet_ns + LOOK_NS : 0;
        listening_ns = socket_use_of(service->tree).listens ? listening_ns + LOOK_NS : 0;
    }
    return true;
}

Target *service_get(Job *job)
{
    GError *error = NULL;
    if (job->service)
        return job->service;
    job->service = job->argv ? launch_service(job, &error) : attach_to_process(job, &error);
    if (job->service && release_command(job, job->service) && wait_until_ready(job, job->service))
        return job->service;
    if (job->rig->signals.interrupted)
        job_stop(job, END__CAUSE__INTERRUPTED, 128 + job->rig->signals.interrupted);
    if (!error && !job->stopped)
        fail(&error,
             "the service ended before its client began; keep it in the foreground, as with "
             "nginx -g 'daemon off;', or attach to it with -p");
    if (error)
        job_fail(job, error, EXIT_OWN_ERROR);
    return NULL;
}

void service_end(Job *job)
{
    struct waiter waiter = job_waiter(job, job->service);
    if (job->service && job->service->launched)
        waiter_end_tree(&waiter, SIGTERM);
    g_clear_pointer(&job->service, target_free);
}

void hint_at_server(Job *job, const Target *target, uint64_t elapsed_ns)
{
    const double WAITS_PER_S = 50;
    struct socket_use use = socket_use_of(target->tree);
    if (!use.holds || use.listens || !job->argv || job->service ||
        (double)tree_waits(target->tree) < WAITS_PER_S * (double)elapsed_ns / 1e9)
        return;
    g_autofree char *client = command_as_typed(job->recording->tally->header);
    g_autofree char *option = g_strconcat("--client=", client, NULL);
    recording_find(job->recording,
                   finding_suggest(FINDING(CLIENT_MEASURED),
                                   g_strdupv((char *[]){"pirate", "-p", "PID", option, NULL})));
}

void hint_at_lost_progress(Job *job, const Target *target)
{
    enum { MOST_TO_ASK = 16 };
    bool foreign = false;
    for (size_t i = 0; i < MIN(target->tree->members->len, MOST_TO_ASK); i++)
        foreign |= process_is_foreign(tree_member(target->tree, i)->pid);
    if (foreign && job->argv && !job->service &&
        tally_steady_work(job->recording->tally) == WORK_NONE)
        recording_find(job->recording, FINDING(PROGRESS_UNREACHABLE));
}

static Finding *without_work(const Target *target)
{
    g_autofree char *pid = g_strdup_printf("%d", target->pid);
    Finding *finding = finding_advise(
        FINDING(STOPPED_WITHOUT_WORK), "%s. For what it holds in the cache, which needs no work",
        socket_use_of(target->tree).listens
            ? "give the log of its requests with --requests=FILE, or have its clients keep TCP "
              "connections open"
            : "count calls with --work=function:SYMBOL, or start it with PIRATE_PROGRESS set and a "
              "progress point in it");
    return finding_suggest(
        finding, g_strdupv((char *[]){"pirate", "-p", pid, "-s", "0", "--duration=10s", NULL}));
}

void give_up_on_work(Job *job, const Target *target, bool idle)
{
    recording_find(job->recording, idle ? FINDING(STOPPED_IDLE) : without_work(target));
    job_stop(job, END__CAUSE__FAILED, EXIT_OWN_ERROR);
}
