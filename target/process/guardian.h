/* A small process that waits for the recorder to die, and then undoes what its ledgers show. */
#pragma once

#include "target/process/ledger.h"

typedef struct guardian Guardian;

/* Forks, so it must come before any thread. It has a ledger for each process tree that
 * may be in hand at one time. */
Guardian *guardian_start(size_t ledgers, GError **error);
void guardian_stop(Guardian *guardian);

/* One that is not open. */
Ledger *guardian_spare_ledger(const Guardian *guardian);
