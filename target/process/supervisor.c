#include "target/process/supervisor.h"

#include "base/clock.h"
#include "base/signals.h"
#include "target/process/reaper.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_RUN = 126 };

static int run_command(char *const *argv, char *const *environment, const sigset_t *mask)
{
    int status = 0;
    lseek(STDIN_FILENO, 0, SEEK_SET);
    pid_t command = fork(), ended = 0;
    if (command == 0) {
        sigprocmask(SIG_SETMASK, mask, NULL);
        execvpe(argv[0], argv, environment);
        _exit(CANNOT_RUN);
    }
    while (command > 0 && ended != command && (ended >= 0 || errno == EINTR))
        ended = wait(&status);
    return command > 0 ? shell_status(status) : CANNOT_RUN;
}

static void outlast_children(void)
{
    while (wait(NULL) > 0 || errno == EINTR)
        continue;
}

void become_supervisor(struct supervision *supervision, char *const *argv, char *const *environment)
{
    /* One that ends at once does no work, and must not look busy for being started again. */
    const uint64_t INSTANT_NS = 15000000;
    enum { REST_US = 300000 };
    sigset_t mask = hold_ending_signals();
    /* With no terminal, a command that would ask for a password fails, and does not hang. */
    setsid();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_NAME, "cpu-supervisor");
    /* It does not exec, so it would keep the restorer's lifeline and the recording open. */
    closefrom(STDERR_FILENO + 1);
    int status;
    for (uint64_t began_ns = monotonic_ns();
         (status = run_command(argv, environment, &mask)) == 0 && supervision->restarts;
         began_ns = monotonic_ns()) {
        outlast_children();
        if (monotonic_ns() - began_ns < INSTANT_NS)
            usleep(REST_US);
    }
    supervision->status = status;
    kill(getppid(), SIGCHLD);
    outlast_children();
    for (;;)
        pause();
}
