/* Finds the command to measure, or says what was probably meant. */
#pragma once

#include "pirate/run/settings.h"

/* 0, or the status for a command that cannot be run. */
int check_command(const struct settings *settings, char *const *argv, GError **error);
