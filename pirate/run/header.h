#pragma once

#include "pirate/run/rig.h"

/* Describes a started rig and its command (NULL when attached). To be freed as message_copy's. */
PerfHeader *header_new(const Rig *rig, const struct settings *settings, char *const *argv);
