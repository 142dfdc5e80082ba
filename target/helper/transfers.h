/* The system calls that end early, with only part of their work done, when their thread is stopped.
 * The kernel does not make those again. Nothing here allocates. */
#pragma once

#include "target/helper/registers.h"

bool stop_would_cut_short(const struct system_call *waited_in);

/* A call that goes on where one of a held thread's left off, and the bytes that it asks for. */
struct remainder {
    struct system_call call;
    uint64_t bytes; /* 0 where nothing is left, or where the first call was free to end there */
};

struct remainder remainder_of(pid_t thread, const struct system_call *call, uint64_t moved_bytes);
