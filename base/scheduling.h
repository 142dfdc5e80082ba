#pragma once

#include <stdbool.h>

/* Asks the scheduler to let this thread in as soon as it wakes, or stops asking. */
void wake_promptly(bool promptly);
