#include "target/process/companion.h"

#include "base/clock.h"
#include "base/error.h"
#include "target/include/pirate.h"

#include <sys/mman.h>
#include <unistd.h>

struct companion {
    Target *keeper;
    struct keeping *keeping;
    bool running;
};

Companion *companion_start(const char *command, struct launch launch, bool restarts,
                           Guardian *guardian, GError **error)
{
    struct keeping *keeping =
        mmap(NULL, sizeof *keeping, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (keeping == MAP_FAILED) {
        system_error(error, "cannot get memory to start `%s`", command);
        return NULL;
    }
    keeping->restarts = restarts;
    keeping->status = -1;
    /* Its progress must not be added to the target's. */
    g_auto(GStrv) environment =
        g_environ_unsetenv(g_strdupv((char **)launch.environment), PIRATE_FILE_VARIABLE);
    launch.argv = (char *[]){"/bin/sh", "-c", (char *)command, NULL};
    launch.environment = environment;
    launch.keeping = keeping;
    g_autoptr(Companion) companion = g_new0(Companion, 1);
    companion->keeping = keeping;
    if (!(companion->keeper = target_launch(&launch, guardian, error)))
        return NULL;
    return g_steal_pointer(&companion);
}

/* The group takes a signal all at once, even while it forks. */
static void signal_all(const Companion *companion, int signal)
{
    const Target *keeper = companion->keeper;
    if (!keeper->outcome.ended)
        killpg(keeper->pid, signal);
    tree_signal_outside(keeper->tree, signal, keeper->outcome.ended ? 0 : keeper->pid);
    ledger_note_processes(keeper->ledger, keeper->tree);
}

void companion_resume(Companion *companion)
{
    if (companion->keeper->gate >= 0)
        target_release(companion->keeper);
    else if (!companion->running)
        signal_all(companion, SIGCONT);
    companion->running = true;
}

void companion_pause(Companion *companion)
{
    if (companion->running)
        signal_all(companion, SIGSTOP);
    companion->running = false;
}

uint64_t companion_cpu_ns(Companion *companion)
{
    target_poll(companion->keeper);
    target_update(companion->keeper);
    return companion->keeper->tree->usage.cpu_ns;
}

bool companion_strayed(Companion *companion)
{
    bool strayed = companion->keeper->strayed;
    companion->keeper->strayed = false;
    return strayed;
}

int companion_status(const Companion *companion)
{
    const struct outcome *outcome = &companion->keeper->outcome;
    int status = companion->keeping->status;
    return status < 0 && outcome->ended ? outcome->status : status;
}

/* The keeper goes last, so that no orphan comes to the recorder. */
static size_t signal_the_kept(const Target *keeper, int signal)
{
    size_t alive = 0;
    tree_scan(keeper->tree, true);
    tree_account(keeper->tree);
    for (size_t i = 0; i < keeper->tree->members->len; i++) {
        const struct member *member = tree_member(keeper->tree, i);
        if (member->pid != keeper->pid && !process_has_ended(&member->status))
            alive += kill(member->pid, signal) == 0;
    }
    return alive;
}

static void end_all(Companion *companion)
{
    const uint64_t GRACE_NS = 1000000000;
    enum { POLL_US = 1000 };
    Target *keeper = companion->keeper;
    uint64_t patience_ns = monotonic_ns() + GRACE_NS;
    companion->keeping->restarts = false;
    signal_the_kept(keeper, SIGTERM);
    signal_all(companion, SIGCONT);
    while (signal_the_kept(keeper, monotonic_ns() < patience_ns ? 0 : SIGKILL) > 0)
        g_usleep(POLL_US);
    for (signal_all(companion, SIGKILL); !target_poll(keeper);)
        g_usleep(POLL_US);
}

void companion_free(Companion *companion)
{
    if (!companion)
        return;
    if (companion->keeper && companion->keeper->gate < 0)
        end_all(companion);
    target_free(companion->keeper);
    munmap(companion->keeping, sizeof *companion->keeping);
    g_free(companion);
}
