/* What is shown to, and asked of, a user who sits at a terminal. Elsewhere it does nothing. */
#pragma once

#include "base/signals.h"

/* The line of progress ends with this from now on; NULL for no answer. */
void progress_answer(const char *text);

/* Of repeated runs, and of a first one, whose length is not known. */
void progress_bar_show(unsigned run, double done_share, double left_ns);
void progress_time_show(double elapsed_ns);
void progress_bar_clear(void);

/* No answer within a minute is no. */
bool user_agrees(const char *question, struct signals *signals);
