/* A process that shares a target's memory and nothing else, and times loads of it on request. It
 * ends by itself, with status 0, as soon as the recorder or the process has gone. */
#pragma once

#include "target/helper/refusal.h"
#include "target/helper/timing_code.h"
#include "target/process/procfs.h"

typedef struct helper Helper;

/* It stops one of the process's threads for a moment. NULL sets the refusal. */
Helper *helper_start(pid_t process, int cpu, bool is_descendant, enum refusal *refusal);

/* Leaves nothing of it in the process. */
void helper_end(Helper *helper);

/* The memory of a process that has ended is freed by its helper, and that takes a while. */
void helper_end_and_wait(Helper *helper);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Helper, helper_end)

pid_t helper_pid(const Helper *helper);

/* To another CPU; false where it may not run there. */
bool helper_move(const Helper *helper, int cpu);

/* Whether the process still runs in the memory that they shared: it has not ended or exec'd. */
bool helper_is_current(const Helper *helper);

/* As time_lines does. False when no answer came in time. */
bool helper_time(Helper *helper, struct timed_line *lines, size_t count);
