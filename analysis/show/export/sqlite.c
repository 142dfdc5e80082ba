#include "analysis/show/export/export.h"
#include "base/signals.h"
#include "base/staged_file.h"

#include <errno.h>
#include <sqlite3.h>
#include <unistd.h>

enum { APPLICATION_ID = 0x50495241 /* PIRA */, PATIENCE_MS = 30000 };

typedef sqlite3_stmt Statement;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Statement, sqlite3_finalize)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)

struct database {
    sqlite3 *handle;
    const char *path;
};

/* One source's rows on their way into one table. */
struct insertion {
    const struct database *database;
    const struct dataset *dataset;
    struct column columns[MAX_DATASET_COLUMNS];
    size_t count;
    GPtrArray *counter_names;
    Statement *row, *counter;
    bool cleared;
};

static bool database_error(const struct database *database, GError **error)
{
    return fail(error, "cannot write %s: %s; choose another place", database->path,
                sqlite3_errmsg(database->handle));
}

static bool execute(const struct database *database, const char *sql, GError **error)
{
    return sqlite3_exec(database->handle, sql, NULL, NULL, NULL) == SQLITE_OK ||
           database_error(database, error);
}

static Statement *prepare(const struct database *database, const char *sql)
{
    Statement *statement = NULL;
    sqlite3_prepare_v2(database->handle, sql, -1, &statement, NULL);
    return statement;
}

static void bind_values(Statement *statement, size_t first, const struct value *values,
                        size_t count)
{
    for (int i = 0, at = (int)first + 1; i < (int)count; i++, at++) {
        if (values[i].type == VALUE_MISSING)
            sqlite3_bind_null(statement, at);
        else if (values[i].type == VALUE_REAL)
            sqlite3_bind_double(statement, at, values[i].real);
        else if (values[i].type == VALUE_TEXT)
            sqlite3_bind_text(statement, at, values[i].text, -1, SQLITE_STATIC);
        else
            sqlite3_bind_int64(statement, at, values[i].integer);
    }
}

static bool run(const struct database *database, Statement *statement, GError **error)
{
    bool done =
        (statement && sqlite3_step(statement) == SQLITE_DONE) || database_error(database, error);
    sqlite3_reset(statement);
    return done;
}

/* 0 when there is no answer. */
static int64_t query_number(const struct database *database, const char *sql, const char *parameter)
{
    g_autoptr(Statement) statement = prepare(database, sql);
    if (statement && parameter)
        sqlite3_bind_text(statement, 1, parameter, -1, SQLITE_STATIC);
    return statement && sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_int64(statement, 0)
                                                              : 0;
}

enum listing { NAMES, DEFINITIONS, PARAMETERS, MATCHES };

static char *list_columns(const struct column *columns, size_t count, enum listing listing)
{
    static const char *const types[] = {"", " INTEGER", " REAL", " INTEGER", " TEXT"};
    GString *list = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(list, "%s%s%s",
                               !i                   ? ""
                               : listing == MATCHES ? " AND "
                                                    : ", ",
                               listing == PARAMETERS ? "?" : columns[i].name,
                               listing == DEFINITIONS ? types[columns[i].type]
                               : listing == MATCHES   ? " IS ?"
                                                      : "");
    return g_string_free(list, false);
}

/* Columns are only ever added, so this brings a table of any earlier release up to date. Its rows
 * have NULL in the new ones, and that release can still write to it. */
static bool add_missing_columns(const struct database *database, const struct dataset *dataset,
                                GError **error)
{
    struct column columns[MAX_DATASET_COLUMNS];
    g_autofree char *query = g_strdup_printf(
        "SELECT count(*) FROM pragma_table_info('%s') WHERE name = ?", dataset->name);
    for (size_t i = 0, count = dataset->columns(columns); i < count; i++) {
        g_autofree char *definition = list_columns(&columns[i], 1, DEFINITIONS);
        g_autofree char *sql =
            g_strdup_printf("ALTER TABLE %s ADD COLUMN %s", dataset->name, definition);
        if (!query_number(database, query, columns[i].name) && !execute(database, sql, error))
            return false;
    }
    return true;
}

static bool create_tables(const struct database *database, const struct dataset *dataset,
                          GError **error)
{
    struct column columns[MAX_DATASET_COLUMNS];
    g_autofree char *all = list_columns(columns, dataset->columns(columns), DEFINITIONS);
    g_autofree char *key = list_columns(columns, dataset->key_columns, NAMES);
    g_autofree char *key_definitions = list_columns(columns, dataset->key_columns, DEFINITIONS);
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "CREATE TABLE IF NOT EXISTS %s (%s, UNIQUE (%s));", dataset->name, all,
                    key);
    if (dataset->counters_table)
        g_string_append_printf(
            sql, "CREATE TABLE IF NOT EXISTS %s (%s, name TEXT, value NUMERIC, UNIQUE (%s, name));",
            dataset->counters_table, key_definitions, key);
    return execute(database, sql->str, error) && add_missing_columns(database, dataset, error);
}

static bool open_schema(const struct database *database, GError **error)
{
    if (!execute(database, "BEGIN IMMEDIATE", error))
        return false;
    if (query_number(database, "PRAGMA application_id", NULL) != APPLICATION_ID &&
        query_number(database, "SELECT count(*) FROM sqlite_master", NULL) > 0)
        return fail(error, "%s is some other program's database; export to a new file",
                    database->path);
    if (query_number(database, "PRAGMA user_version", NULL) > DATASET_SCHEMA)
        return fail(error, "%s was written by a later pirate; use that one, or a new file",
                    database->path);
    g_autofree char *stamp = g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d",
                                             APPLICATION_ID, DATASET_SCHEMA);
    bool created = execute(database, stamp, error);
    for (size_t id = 0; created && id < DATASET_COUNT; id++)
        created = create_tables(database, DATASETS[id], error);
    return created;
}

/* What an earlier export of the same thing left goes first. */
static bool clear_scope(const struct insertion *insertion, const char *table,
                        const struct value *values, GError **error)
{
    size_t scope = insertion->dataset->scope_columns;
    g_autofree char *matches = list_columns(insertion->columns, scope, MATCHES);
    g_autofree char *sql = g_strdup_printf("DELETE FROM %s WHERE %s", table, matches);
    g_autoptr(Statement) statement = prepare(insertion->database, sql);
    bind_values(statement, 0, values, scope);
    return run(insertion->database, statement, error);
}

static bool insert_row(const struct row *row, void *context, GError **error)
{
    struct insertion *insertion = context;
    const struct dataset *dataset = insertion->dataset;
    if (ending_signal_is_pending())
        return fail(error, "interrupted; %s is as it was", insertion->database->path);
    if (!insertion->cleared &&
        (!clear_scope(insertion, dataset->name, row->values, error) ||
         (dataset->counters_table &&
          !clear_scope(insertion, dataset->counters_table, row->values, error))))
        return false;
    insertion->cleared = true;
    bind_values(insertion->row, 0, row->values, insertion->count);
    bool inserted = run(insertion->database, insertion->row, error);
    for (size_t i = 0; inserted && i < insertion->counter_names->len; i++) {
        struct value pair[] = {value_text(insertion->counter_names->pdata[i]), row->counters[i]};
        bind_values(insertion->counter, 0, row->values, dataset->key_columns);
        bind_values(insertion->counter, dataset->key_columns, pair, G_N_ELEMENTS(pair));
        inserted = run(insertion->database, insertion->counter, error);
    }
    return inserted;
}

static Statement *prepare_insert(const struct insertion *insertion, const char *table, size_t count,
                                 bool counters)
{
    g_autofree char *names = list_columns(insertion->columns, count, NAMES);
    g_autofree char *parameters = list_columns(insertion->columns, count, PARAMETERS);
    g_autofree char *sql =
        g_strdup_printf("INSERT OR REPLACE INTO %s (%s%s) VALUES (%s%s)", table, names,
                        counters ? ", name, value" : "", parameters, counters ? ", ?, ?" : "");
    return prepare(insertion->database, sql);
}

static bool insert_source(const struct database *database, const struct dataset *dataset,
                          const struct source *source, GError **error)
{
    g_autoptr(GPtrArray) names = dataset_counter_names(dataset, source->curve);
    struct insertion insertion = {.database = database, .dataset = dataset, .counter_names = names};
    insertion.count = dataset->columns(insertion.columns);
    insertion.row = prepare_insert(&insertion, dataset->name, insertion.count, false);
    if (dataset->counters_table)
        insertion.counter =
            prepare_insert(&insertion, dataset->counters_table, dataset->key_columns, true);
    bool inserted = dataset->rows(source, insert_row, &insertion, error);
    sqlite3_finalize(insertion.row);
    sqlite3_finalize(insertion.counter);
    return inserted;
}

static int wait_for_turn(G_GNUC_UNUSED void *context, int tries)
{
    enum { NAP_MS = 10 };
    sqlite3_sleep(NAP_MS);
    return tries < PATIENCE_MS / NAP_MS && !ending_signal_is_pending();
}

static bool fill(const char *file, const char *path, const struct dataset *only,
                 struct sources sources, GError **error)
{
    /* With a folder before it, no name is taken for a URI or for :memory:. */
    g_autofree char *absolute = g_canonicalize_filename(file, NULL);
    g_autoptr(sqlite3) handle = NULL;
    int opened = sqlite3_open_v2(absolute, &handle, SQLITE_OPEN_READWRITE, NULL);
    struct database database = {handle, path};
    if (opened != SQLITE_OK)
        return database_error(&database, error);
    sqlite3_busy_handler(handle, wait_for_turn, NULL);
    /* A staged file needs no journal, which an interrupt would leave behind. */
    if ((file != path && !execute(&database, "PRAGMA journal_mode = MEMORY", error)) ||
        !open_schema(&database, error))
        return false;
    for (size_t i = 0; i < sources.count; i++) {
        const struct source *source = &sources.list[i];
        /* A copy that is cut shorter must not replace what is stored. */
        if (query_number(&database, "SELECT samples FROM recordings WHERE recording = ?",
                         source->id) > (int64_t)source->curve->tally->measurements)
            continue;
        for (size_t id = 0; id < DATASET_COUNT; id++) {
            const struct dataset *dataset = DATASETS[id];
            bool wanted = !only || dataset == only || id == DATASET_RECORDINGS;
            if (wanted && dataset_takes(dataset, sources.list, i) &&
                !insert_source(&database, dataset, source, error))
                return false;
        }
    }
    return execute(&database, "COMMIT", error);
}

/* An interrupt waits for the rollback, or it would leave a journal that only a writer can undo. */
static bool add_to(const char *path, const struct dataset *only, struct sources sources,
                   GError **error)
{
    sigset_t earlier = hold_ending_signals();
    bool added = fill(path, path, only, sources, error);
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    return added;
}

bool write_sqlite(const struct dataset *dataset, struct sources sources, const char *path,
                  GError **error)
{
    /* One transaction makes adding to a database as safe as a rename. */
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return add_to(path, dataset, sources, error);
    g_autoptr(StagedFile) file = staged_open(path, error);
    if (!file || !fill(file->temporary, path, dataset, sources, error))
        return false;
    /* Another export may have made it meanwhile. */
    if (link(file->temporary, path) == 0)
        return true;
    return errno == EEXIST ? add_to(path, dataset, sources, error) : staged_commit(file, error);
}
