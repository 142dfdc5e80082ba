/* A shell command that runs beside the target, and is never counted as part of it. It has a session
 * of its own, and nothing of it outlives the recorder. */
#pragma once

#include "target/process/target.h"

typedef struct side_command SideCommand;

/* The launch gives its streams, CPUs and signal mask. It waits for its first side_command_resume.
 * With `restarts`, it is started again whenever it has ended well. */
SideCommand *side_command_start(const char *command, struct launch launch, bool restarts,
                                Restorer *restorer, GError **error);
void side_command_resume(SideCommand *side_command);
void side_command_pause(SideCommand *side_command);

/* The CPU time of all that it has started. Any of that which has left its CPUs is put back. */
uint64_t side_command_cpu_ns(SideCommand *side_command);

/* Whether that was needed, since this was last asked. */
bool side_command_strayed(SideCommand *side_command);

/* As a shell gives it; -1 until it has ended for good. */
int side_command_status(const SideCommand *side_command);

/* Asks what is left of it to end, and soon kills it. */
void side_command_free(SideCommand *side_command);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SideCommand, side_command_free)
