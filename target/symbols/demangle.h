#pragma once

/* A symbol of C++, Rust or D as its source spells it, without its arguments; any other as it is. To
 * be freed. */
char *demangle(const char *symbol);
