/* A helper keeps a process's memory for a moment after its end, and with it the program's file and
 * each lock on a file that is mapped. Whatever the command runs next could stumble over those. */
#pragma once

#include "target/helper/refusal.h"

#include <stdint.h>

/* `began_ns` is when the command began. */
enum refusal refusal_for_holdings(pid_t process, uint64_t began_ns);
