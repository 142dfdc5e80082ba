/* A small process that waits for the recorder to die, and then undoes what its ledger shows. */
#pragma once

#include "target/process/ledger.h"

typedef struct guardian Guardian;

/* Forks, so it must come before any thread. */
Guardian *guardian_start(GError **error);
void guardian_stop(Guardian *guardian);

Ledger *guardian_ledger(const Guardian *guardian);
