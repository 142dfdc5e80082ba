/* A shell command that runs beside the target, and is never counted as part of it. It has a session
 * of its own, and nothing of it outlives the recorder. */
#pragma once

#include "target/process/target.h"

typedef struct companion Companion;

/* The launch gives its streams, CPUs and signal mask. It waits for its first companion_resume.
 * With `restarts`, it is started again whenever it has ended well. */
Companion *companion_start(const char *command, struct launch launch, bool restarts,
                           Guardian *guardian, GError **error);
void companion_resume(Companion *companion);
void companion_pause(Companion *companion);

/* The CPU time of all that it has started. Any of that which has left its CPUs is put back. */
uint64_t companion_cpu_ns(Companion *companion);

/* Whether that was needed, since this was last asked. */
bool companion_strayed(Companion *companion);

/* As a shell gives it; -1 until it has ended for good. */
int companion_status(const Companion *companion);

/* Asks what is left of it to end, and soon kills it. */
void companion_free(Companion *companion);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Companion, companion_free)
