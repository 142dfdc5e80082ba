#include "target/process/side_command.h"

#include "base/clock.h"
#include "base/error.h"
#include "target/include/pirate.h"

#include <sys/mman.h>
#include <unistd.h>

struct side_command {
    Target *supervisor;
    struct supervision *supervision;
    bool running;
};

SideCommand *side_command_start(const char *command, struct launch launch, bool restarts,
                                Restorer *restorer, GError **error)
{
    struct supervision *supervision =
        mmap(NULL, sizeof *supervision, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (supervision == MAP_FAILED) {
        system_error(error, "cannot get memory to start `%s`", command);
        return NULL;
    }
    supervision->restarts = restarts;
    supervision->status = -1;
    /* Its progress must not be added to the target's. */
    g_auto(GStrv) environment =
        g_environ_unsetenv(g_strdupv((char **)launch.environment), PIRATE_FILE_VARIABLE);
    launch.argv = (char *[]){"/bin/sh", "-c", (char *)command, NULL};
    launch.environment = environment;
    launch.supervision = supervision;
    g_autoptr(SideCommand) side_command = g_new0(SideCommand, 1);
    side_command->supervision = supervision;
    if (!(side_command->supervisor = target_launch(&launch, restorer, error)))
        return NULL;
    return g_steal_pointer(&side_command);
}

/* The group takes a signal all at once, even while it forks. */
static void signal_all(const SideCommand *side_command, int signal)
{
    const Target *supervisor = side_command->supervisor;
    if (!supervisor->outcome.ended)
        killpg(supervisor->pid, signal);
    tree_signal_outside(supervisor->tree, signal, supervisor->outcome.ended ? 0 : supervisor->pid);
    undo_log_note_processes(supervisor->undo_log, supervisor->tree);
}

void side_command_resume(SideCommand *side_command)
{
    if (side_command->supervisor->gate >= 0)
        target_release(side_command->supervisor);
    else if (!side_command->running)
        signal_all(side_command, SIGCONT);
    side_command->running = true;
}

void side_command_pause(SideCommand *side_command)
{
    if (side_command->running)
        signal_all(side_command, SIGSTOP);
    side_command->running = false;
}

uint64_t side_command_cpu_ns(SideCommand *side_command)
{
    target_poll(side_command->supervisor);
    target_update(side_command->supervisor);
    return side_command->supervisor->tree->usage.cpu_ns;
}

bool side_command_strayed(SideCommand *side_command)
{
    bool strayed = side_command->supervisor->strayed;
    side_command->supervisor->strayed = false;
    return strayed;
}

int side_command_status(const SideCommand *side_command)
{
    const struct outcome *outcome = &side_command->supervisor->outcome;
    int status = side_command->supervision->status;
    return status < 0 && outcome->ended ? outcome->status : status;
}

/* The supervisor goes last, so that no orphan comes to the recorder. */
static size_t signal_the_kept(const Target *supervisor, int signal)
{
    size_t alive = 0;
    tree_scan(supervisor->tree, true);
    tree_account(supervisor->tree);
    for (size_t i = 0; i < supervisor->tree->members->len; i++) {
        const struct member *member = tree_member(supervisor->tree, i);
        if (member->pid != supervisor->pid && !process_has_ended(&member->status))
            alive += kill(member->pid, signal) == 0;
    }
    return alive;
}

static void end_all(SideCommand *side_command)
{
    const uint64_t GRACE_NS = 1000000000;
    enum { POLL_US = 1000 };
    Target *supervisor = side_command->supervisor;
    uint64_t patience_ns = monotonic_ns() + GRACE_NS;
    side_command->supervision->restarts = false;
    signal_the_kept(supervisor, SIGTERM);
    signal_all(side_command, SIGCONT);
    while (signal_the_kept(supervisor, monotonic_ns() < patience_ns ? 0 : SIGKILL) > 0)
        g_usleep(POLL_US);
    for (signal_all(side_command, SIGKILL); !target_poll(supervisor);)
        g_usleep(POLL_US);
}

void side_command_free(SideCommand *side_command)
{
    if (!side_command)
        return;
    if (side_command->supervisor && side_command->supervisor->gate < 0)
        end_all(side_command);
    target_free(side_command->supervisor);
    munmap(side_command->supervision, sizeof *side_command->supervision);
    g_free(side_command);
}
