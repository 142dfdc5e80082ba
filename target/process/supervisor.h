/* A process that stands between the recorder and a command. Whatever the command leaves behind
 * comes to the supervisor, so it can be taken for no other command's. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

/* In memory that the supervisor shares with the recorder. */
struct supervision {
    atomic_bool restarts; /* whenever the command, and all that it started, has ended well */
    atomic_int status;    /* as a shell gives it; -1 until the command has ended for good */
};

/* Becomes the supervisor, in a forked child, and stays until it is killed. It sends its parent
 * SIGCHLD when it sets the status. */
_Noreturn void become_supervisor(struct supervision *supervision, char *const *argv,
                                 char *const *environment);
