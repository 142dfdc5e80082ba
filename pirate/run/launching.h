/* Starts a job's command, or one of its hooks, with the right streams and environment. */
#pragma once

#include "pirate/run/job.h"
#include "target/process/target.h"

/* For run number job->runs. It is not yet released. Only a sampled run gets the progress file. */
Target *launch_command(Job *job, bool sampled, GError **error);

/* The same for a command that serves all the runs, and for the client that each run is then of. */
Target *launch_service(Job *job, GError **error);
SideCommand *launch_client(Job *job, bool sampled, GError **error);

Target *attach_to_process(Job *job, GError **error);

/* Lets a launched command run, or stops the job. */
bool release_command(Job *job, Target *target);

/* Runs `sh -c` unpinned and untimed, and stops the job if it fails. `when` says where it falls,
 * as in "before run 3". Nothing for a NULL command. */
bool run_hook(Job *job, const char *option, const char *command, const char *when);
