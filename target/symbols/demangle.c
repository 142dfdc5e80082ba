#include "target/symbols/demangle.h"

#include <glib.h>

#if HAVE_LIBIBERTY

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

char *demangle(const char *symbol)
{
    char *name = cplus_demangle(symbol, g_str_has_prefix(symbol, "_D") ? DMGL_DLANG : DMGL_AUTO);
    return name ? name : g_strdup(symbol);
}

#else

char *demangle(const char *symbol)
{
    return g_strdup(symbol);
}

#endif
