/* A profile as nested boxes of HTML, the outermost frames on top. It needs no script. */
#pragma once

#include "analysis/show/profile/profile.h"

extern const char FLAME_GRAPH_STYLE[];

/* Of its chosen figure. Prints nothing where that is unknown or nowhere above 0. */
void print_flame_graph(const Profile *profile, FILE *out);
