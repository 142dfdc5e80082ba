/* The names of functions and variables, which C++, Rust and Java make very long. */
#pragma once

#include "base/error.h"

/* Printable, and at most that many characters; to be freed. Arguments, template parameters and
 * folders go first, and then the start, so that the method stays. */
char *code_name_shortened(const char *name, size_t characters);

/* Without its result, arguments and template parameters: std::vector<…>::push_back. To be freed. */
char *code_name_bare(const char *name);
