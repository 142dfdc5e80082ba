/* A small process that waits for the recorder to die, and then undoes what its undo logs show. */
#pragma once

#include "target/process/undo_log.h"

typedef struct restorer Restorer;

/* Forks, so it must come before any thread. It has an undo log for each process tree that
 * may be in hand at one time. */
Restorer *restorer_start(size_t undo_logs, GError **error);
void restorer_stop(Restorer *restorer);

/* One that is not open. */
UndoLog *restorer_spare_undo_log(const Restorer *restorer);
