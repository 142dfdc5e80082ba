/* Keeps two recorders from pinning one process: the second would take the first one's CPUs for the
 * process's own, and give those back. */
#pragma once

#include "target/process/tree.h"

/* A file that holds the claim on a process and all below it, until it is closed; -1 for none. */
int claim_process(pid_t pid);

/* A process above or below the tree's root that has a claim on it; 0 for none. */
pid_t claimed_relative(const Tree *tree);
