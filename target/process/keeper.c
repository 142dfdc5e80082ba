#include "target/process/keeper.h"

#include "target/process/reaper.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_RUN = 126 };

static int run_command(char *const *argv, char *const *environment)
{
    int status = 0;
    pid_t command = fork(), ended = 0;
    if (command == 0) {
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

void become_keeper(struct keeping *keeping, char *const *argv, char *const *environment)
{
    /* It does not exec, so it would keep the guardian's lifeline and the recording open. */
    closefrom(STDERR_FILENO + 1);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_NAME, "pirate-keeper");
    int status;
    while ((status = run_command(argv, environment)) == 0 && keeping->restarts)
        outlast_children();
    keeping->status = status;
    kill(getppid(), SIGCHLD);
    outlast_children();
    for (;;)
        pause();
}
