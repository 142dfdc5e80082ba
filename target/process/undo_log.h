/* What has been done to the target, in memory that the restorer shares, so that either can undo it.
 */
#pragma once

#include "target/process/tree.h"

#include <sched.h>

enum { MAX_TARGET_PROCESSES = 32768, MAX_TARGET_THREADS = 32768 };

typedef struct undo_log UndoLog;

UndoLog *undo_log_new(GError **error);
void undo_log_free(UndoLog *undo_log);

/* Begins on one target. A launched one does not outlive a recorder that is killed. `pinned` is
 * NULL when the target keeps its CPUs; `inherited` is for threads that are born pinned. */
void undo_log_open(UndoLog *undo_log, bool launched, const cpu_set_t *pinned,
                   const cpu_set_t *inherited);

void undo_log_note_processes(UndoLog *undo_log, const Tree *tree);

/* Pins each thread that may run elsewhere, and remembers its own CPUs. Returns how many it moved,
 * or -1 with errno set. */
int undo_log_pin(UndoLog *undo_log, const Tree *tree, bool first_time);

/* Gives every thread that is still pinned its own CPUs back. */
void undo_log_unpin(UndoLog *undo_log, Tree *tree);

void undo_log_close(UndoLog *undo_log);
bool undo_log_is_open(const UndoLog *undo_log);

/* For the restorer, once the recorder is gone: undoes whatever was left open. */
void undo_log_clean_up(UndoLog *undo_log);
