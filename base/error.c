#include "base/error.h"

#include <errno.h>
#include <stdarg.h>

bool fail(GError **error, const char *format, ...)
{
    DECLARE_FORMATTED(text, format);
    g_set_error_literal(error, g_quark_from_static_string("pirate"), 0, text);
    return false;
}

bool system_error(GError **error, const char *format, ...)
{
    int cause = errno;
    DECLARE_FORMATTED(text, format);
    bool limited = cause == EMFILE || cause == ENOMEM || cause == EAGAIN || cause == EFBIG;
    fail(error, "%s: %s%s", text, g_strerror(cause),
         limited ? "; see the limits in `ulimit -a`" : "");
    errno = cause;
    return false;
}
