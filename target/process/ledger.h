/* What has been done to the target, in memory that the guardian shares, so that either can undo it.
 */
#pragma once

#include "target/process/tree.h"

#include <sched.h>

enum { MAX_TARGET_PROCESSES = 32768, MAX_TARGET_THREADS = 32768 };

typedef struct ledger Ledger;

Ledger *ledger_new(GError **error);
void ledger_free(Ledger *ledger);

/* Begins on one target. A launched one does not outlive a recorder that is killed. `pinned` is
 * NULL when the target keeps its CPUs; `inherited` is for threads that are born pinned. */
void ledger_open(Ledger *ledger, bool launched, const cpu_set_t *pinned,
                 const cpu_set_t *inherited);

void ledger_note_processes(Ledger *ledger, const Tree *tree);

/* Pins each thread that may run elsewhere, and remembers its own CPUs. Returns how many it moved,
 * or -1 with errno set. */
int ledger_pin(Ledger *ledger, const Tree *tree, bool first_time);

/* Gives every thread that is still pinned its own CPUs back. */
void ledger_unpin(Ledger *ledger, Tree *tree);

void ledger_close(Ledger *ledger);
bool ledger_is_open(const Ledger *ledger);

/* For the guardian, once the recorder is gone: undoes whatever was left open. */
void ledger_clean_up(Ledger *ledger);
