/* Jobs that are given as shell commands, for the commands that record several. */
#pragma once

#include "pirate/run/job.h"

struct shell_job {
    char *argv[4];
    Job *job;
    char *path; /* of its recording, once it is closed; to be freed */
};

/* It is recorded in NAME.pb; with -o a folder, inside it; with -o x.pb, in x-NAME.pb. */
bool shell_job_open(struct shell_job *job, Rig *rig, char *command, const char *name,
                    GError **error);

/* False when it failed or was interrupted, or there is an error already. */
bool shell_job_close(struct shell_job *job, GError **error);
