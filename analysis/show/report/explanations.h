/* What a page or a piece of Markdown must say to a reader who does not know this tool. Each text is
 * to be freed. */
#pragma once

#include "analysis/curve/curve.h"

/* Where and when it was measured. */
char *explain_origin(const Curve *curve);

char *explain_method(const Curve *curve);

/* The columns of a table. */
char *explain_points(const Curve *curve, enum pressure_kind kind);
char *explain_response(void);
char *explain_changes(void);
