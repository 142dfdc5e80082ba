/* A target that serves clients: it lasts through all the runs of its --client. */
#pragma once

#include "pirate/run/job.h"

/* Launches or attaches to it, the first time, and waits until it is ready. NULL stops the job. */
Target *service_get(Job *job);

/* Ends it if it was launched, and else lets it go. */
void service_end(Job *job);

/* Notes that the target seems to be a client itself, and that the server is what matters. */
void hint_at_server(Job *job, const Target *target, uint64_t elapsed_ns);

/* Notes that a target with no work so far may be unable to reach the progress file. */
void hint_at_lost_progress(Job *job, const Target *target);

/* Stops an attached job that has shown no work, and says what would work. */
void give_up_on_work(Job *job, const Target *target, bool idle);
