/* A small table of printable text, for the terminal, Markdown or HTML. */
#pragma once

#include "base/printing.h"

enum align { ALIGN_RIGHT, ALIGN_LEFT };

typedef struct table Table;

Table *table_new(void);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Starts a row. Each row gives the same cells in the same order. */
void table_row(Table *table, enum tone tone);

/* The first row's headings and alignments make the columns. */
void table_cell(Table *table, const char *heading, enum align align, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* A number with so many decimals, or "-" for NAN. */
void table_number(Table *table, const char *heading, int decimals, double value);

/* "1.36 to 1.47" or, with signs, "-0.02 to +0.10". */
void table_interval(Table *table, const char *heading, bool signs, double low, double high);

void table_print(const Table *table, FILE *out, enum style style);
/* After an empty line and the caption. */
void table_print_captioned(const Table *table, const char *caption, FILE *out, enum style style);
void table_print_html(const Table *table, FILE *out);
