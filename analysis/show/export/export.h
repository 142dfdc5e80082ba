/* The formats that recordings are exported in. */
#pragma once

#include "analysis/show/export/dataset.h"

struct sources {
    struct source *list;
    size_t count;
};

bool print_csv(const struct dataset *dataset, struct sources sources, FILE *out, GError **error);
bool print_json_lines(const struct dataset *dataset, struct sources sources, FILE *out,
                      GError **error);

/* Describes a CSV file. */
json_t *csv_manifest(const struct dataset *dataset, struct sources sources);

/* Creates the database or adds to it. A NULL dataset means all of them. */
bool write_sqlite(const struct dataset *dataset, struct sources sources, const char *path,
                  GError **error);

/* The columns of the original tool's converter. */
struct legacy_style {
    const char *separator;
    bool no_header, no_aggregate;
};
bool print_legacy(Reader *reader, const struct legacy_style *style, FILE *out, GError **error);

/* The header and every frame, for people. */
bool print_dump(Reader *reader, FILE *out, GError **error);
