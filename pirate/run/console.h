/* What is shown to, and asked of, a user who sits at a terminal. Elsewhere it does nothing. */
#pragma once

#include "base/signals.h"

void progress_bar_show(unsigned run, double done_share, double left_ns);
void progress_bar_clear(void);

/* No answer within a minute is no. */
bool user_agrees(const char *question, struct signals *signals);
