/* A line on standard error that is drawn over itself, on a terminal only. */
#pragma once

#include <stdbool.h>

void progress_bar_show(unsigned run, double done_share, double left_ns);
void progress_bar_clear(void);
