/* How fast this CPU's core is at the moment. Another tenant may have its other thread, and the
 * host changes its frequency. */
#pragma once

#include <stdint.h>

/* The ticks that a fixed loop of arithmetic takes. It touches no memory, and lasts some
 * microseconds. */
uint64_t time_core(void);
