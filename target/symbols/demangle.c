#include "target/symbols/demangle.h"

#include "base/code_name.h"

#include <string.h>

#if HAVE_LIBIBERTY
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#endif

/* A recording cuts longer names at their end, where the method is. */
enum { MOST_CHARACTERS = 512 };

char *demangle(const char *symbol)
{
    g_autofree char *name = NULL;
#if HAVE_LIBIBERTY
    name = cplus_demangle(symbol, g_str_has_prefix(symbol, "_D") ? DMGL_DLANG : DMGL_AUTO);
#endif
    const char *whole = name ? name : symbol;
    return strlen(whole) > MOST_CHARACTERS ? code_name_shortened(whole, MOST_CHARACTERS)
                                           : g_strdup(whole);
}
