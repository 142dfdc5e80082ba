/* One execution of a job's command, or one stay with an attached process. */
#pragma once

#include "pirate/run/job.h"

struct run_order {
    Run__Kind kind;
    uint32_t bytes, round; /* of a whole run */
    uint64_t limit_ns;     /* after which it is taken to hang, and is ended; 0 for none */
};

/* How the run behaved. */
struct behaviour {
    int status;
    uint64_t elapsed_ns, cpu_ns;
    uint64_t written_bytes; /* to disks, and to file systems in memory */
    bool read_pipe, left_processes;
    bool rejected; /* a whole run whose evidence was poor */
};

/* Stops the job when the run fails, is interrupted or cannot be made. */
struct behaviour run_once(Job *job, struct run_order order);
