#include "analysis/show/export/export.h"

#include "analysis/requests/paths.h"
#include "analysis/show/profile/pprof.h"
#include "analysis/show/profile/subjects.h"
#include "base/error.h"
#include "base/small_file.h"
#include "base/staged_file.h"
#include "pirate/cli/command.h"
#include "pirate/options/units.h"

#include <string.h>
#include <unistd.h>

enum {
    KEY_FORMAT = 0x100,
    KEY_TABLE,
    KEY_SEPARATOR,
    KEY_NO_HEADER,
    KEY_NO_AGGREGATE,
    KEY_COLUMNS,
    KEY_METRIC
};
enum format { CSV, JSON_LINES, SQLITE, LEGACY, PPROF, FOLDED, UNSAID = -1 };

struct arguments {
    struct inputs inputs;
    int format, table; /* the subjects of profiles follow the datasets */
    const char *output, *metric;
    struct legacy_style legacy;
};

static const struct argp_option OPTIONS[] = {
    {"format", KEY_FORMAT, "FORMAT", 0,
     "csv, jsonl, sqlite, pprof, folded or legacy (default: by -o, else csv)", 0},
    {"table", KEY_TABLE, "TABLE", 0,
     "curve (default; SQLite gets all), samples, marks, recordings, pressures, "
     "pressure_samples or miss_curve; for pprof and folded, functions or data",
     0},
    {"metric", KEY_METRIC, "NAME", 0, "The figure that folded holds, and that pprof shows first",
     0},
    {"output", 'o', "FILE", 0, "Default: standard output", 0},
    {"columns", KEY_COLUMNS, NULL, 0, "Describe every column, and exit", 0},
    {"fs", KEY_SEPARATOR, "TEXT", 0, "Legacy: the field separator (default: a space)", 1},
    {"no-header", KEY_NO_HEADER, NULL, 0, "Legacy: no # lines", 1},
    {"no-aggregate", KEY_NO_AGGREGATE, NULL, 0, "Legacy: a line for each sample, not each size", 1},
    {0},
};

static error_t parse(int key, char *text, struct argp_state *state)
{
    static const char *const formats[] = {"csv",   "jsonl",  "sqlite", "legacy",
                                          "pprof", "folded", NULL};
    const char *tables[DATASET_COUNT + PROFILE_SUBJECTS + 1] = {NULL};
    struct arguments *arguments = state->input;
    share_inputs(key, state);
    switch (key) {
    case KEY_FORMAT:
        return parsed(
            parse_choice("--format", text, formats, &arguments->format, &arguments->inputs.error));
    case KEY_TABLE:
        for (size_t id = 0; id < DATASET_COUNT; id++)
            tables[id] = DATASETS[id]->name;
        memcpy(tables + DATASET_COUNT, PROFILE_SUBJECT_NAMES, sizeof PROFILE_SUBJECT_NAMES);
        return parsed(
            parse_choice("--table", text, tables, &arguments->table, &arguments->inputs.error));
    case 'o':
        arguments->output =
            strcmp(text, "-") == 0 || strcmp(text, "/dev/stdout") == 0 ? NULL : text;
        return 0;
    case KEY_METRIC:
        arguments->metric = text;
        return 0;
    case KEY_COLUMNS:
        print_dataset_columns(stdout);
        exit(fflush(stdout) == 0 ? 0 : EXIT_BAD_INPUT);
    case KEY_SEPARATOR:
        arguments->legacy.separator = strcmp(text, "\\t") == 0 ? "\t" : text;
        return 0;
    case KEY_NO_HEADER:
        arguments->legacy.no_header = true;
        return 0;
    case KEY_NO_AGGREGATE:
        arguments->legacy.no_aggregate = true;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

/* UNSAID for a name that promises some other format. */
static enum format format_of(const struct arguments *arguments)
{
    static const struct {
        const char *extension;
        enum format format;
    } known[] = {{"csv", CSV},           {"txt", CSV},         {"jsonl", JSON_LINES},
                 {"ndjson", JSON_LINES}, {"json", JSON_LINES}, {"db", SQLITE},
                 {"sqlite", SQLITE},     {"sqlite3", SQLITE},  {"pprof", PPROF},
                 {"folded", FOLDED}};
    const char *path = arguments->output, *dot = path ? strrchr(path, '.') : NULL;
    if (arguments->format != UNSAID)
        return arguments->format;
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (has_extension(path, known[i].extension))
            return known[i].format;
    return dot && !strchr(dot, '/') ? UNSAID : CSV;
}

static bool write_legacy(const struct arguments *arguments, const GPtrArray *assessments,
                         GError **error)
{
    struct legacy_style style = arguments->legacy;
    g_autoptr(StagedFile) file = staged_open(arguments->output, error);
    style.separator = style.separator ? style.separator : " ";
    for (size_t i = 0; file && i < assessments->len; i++)
        if (!print_legacy(curve_in(assessments, i)->reader, &style, file->stream, error))
            return false;
    return file && staged_commit(file, error);
}

static bool check_manifest_place(const char *csv_path, GError **error)
{
    g_autofree char *path = g_strconcat(csv_path, ".json", NULL);
    json_auto_t *old =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? json_load_file(path, 0, NULL) : NULL;
    bool is_ours = json_object_get(old, "schema") && json_object_get(old, "tool_version") &&
                   json_object_get(old, "columns");
    return is_ours || file_kind(path) == FILE_EMPTY ||
           fail(error,
                "the export's description would replace %s, which is something else; move it, or "
                "choose another name",
                path);
}

static bool write_manifest(const char *csv_path, const struct dataset *dataset,
                           struct sources sources, GError **error)
{
    g_autofree char *path = g_strconcat(csv_path, ".json", NULL);
    g_autoptr(StagedFile) file = staged_open(path, error);
    if (file)
        json_print(file->stream, csv_manifest(dataset, sources), true);
    return file && staged_commit(file, error);
}

static bool write_dataset(const struct arguments *arguments, struct sources sources, GError **error)
{
    const struct dataset *dataset =
        DATASETS[arguments->table == UNSAID ? DATASET_CURVE : arguments->table];
    enum format format = format_of(arguments);
    if (format == SQLITE)
        return write_sqlite(arguments->table == UNSAID ? NULL : dataset, sources, arguments->output,
                            error);
    g_autoptr(StagedFile) file = staged_open(arguments->output, error);
    bool described = file && format == CSV && file->temporary;
    if (!file || (described && !check_manifest_place(arguments->output, error)) ||
        !(format == CSV ? print_csv : print_json_lines)(dataset, sources, file->stream, error))
        return false;
    return staged_commit(file, error) &&
           (!described || write_manifest(arguments->output, dataset, sources, error));
}

static int export_profile(const struct arguments *arguments, enum format format, GError **error)
{
    if (arguments->table != UNSAID && arguments->table < DATASET_COUNT)
        return misuse(error, "a profile is of functions or data; give --table one of those");
    if (arguments->inputs.files->len > 1 || arguments->inputs.each_region)
        return misuse(error, "a profile is of one recording and one region; export each by itself");
    if (format == PPROF && !arguments->output && isatty(STDOUT_FILENO))
        return misuse(error, "a pprof file is no text; add -o FILE.pprof");
    g_autoptr(GPtrArray) assessments = assess_inputs(&arguments->inputs, true, error);
    if (!assessments)
        return EXIT_BAD_INPUT;
    const Curve *curve = curve_in(assessments, 0);
    g_autoptr(Profile) profile = profile_of(
        curve,
        arguments->table == UNSAID ? usual_profile_subject(curve)
                                   : (enum profile_subject)(arguments->table - DATASET_COUNT),
        error);
    if (!profile || (arguments->metric && !profile_choose(profile, arguments->metric, error)))
        return EXIT_BAD_INPUT;
    g_autoptr(StagedFile) file = staged_open(arguments->output, error);
    if (!file)
        return EXIT_BAD_INPUT;
    if (format == PPROF)
        print_pprof(profile, curve->header->wall_clock_ns, file->stream);
    else
        print_folded(profile, file->stream);
    return staged_commit(file, error) ? 0 : EXIT_BAD_INPUT;
}

static int export(const void *parsed_arguments, GError **error)
{
    const struct arguments *arguments = parsed_arguments;
    const struct legacy_style *legacy = &arguments->legacy;
    enum format format = format_of(arguments);
    if (format == UNSAID)
        return misuse(error, "cannot tell the format from -o; end its name in .csv, .jsonl, .db, "
                             ".pprof or .folded, or give --format");
    if (format == SQLITE && !arguments->output)
        return misuse(error, "a database needs a file; add -o FILE.db");
    if (format != LEGACY && (legacy->separator || legacy->no_header || legacy->no_aggregate))
        return misuse(error, "--fs, --no-header and --no-aggregate go with --format=legacy");
    if (format == PPROF || format == FOLDED)
        return export_profile(arguments, format, error);
    if (arguments->metric || arguments->table >= DATASET_COUNT)
        return misuse(error,
                      "--metric and the tables of profiles go with --format=pprof or folded");
    if (format == LEGACY && (arguments->table != UNSAID || arguments->inputs.each_region))
        return misuse(
            error,
            "--format=legacy has one table, of whole samples; leave out --table and --region");
    if (!check_output_is_no_log(&arguments->inputs.logs, arguments->output, error))
        return EXIT_BAD_INPUT;
    g_autoptr(GPtrArray) assessments = assess_inputs(&arguments->inputs, true, error);
    if (!assessments || format == LEGACY)
        return assessments && write_legacy(arguments, assessments, error) ? 0 : EXIT_BAD_INPUT;

    struct sources sources = {g_new0(struct source, assessments->len), assessments->len};
    bool well = true;
    for (size_t i = 0; well && i < sources.count; i++)
        well = source_open(&sources.list[i], assessments->pdata[i], arguments->inputs.analysis.work,
                           error);
    well = well && write_dataset(arguments, sources, error);
    for (size_t i = 0; i < sources.count; i++)
        source_clear(&sources.list[i]);
    g_free(sources.list);
    return well ? 0 : EXIT_BAD_INPUT;
}

int export_main(int argc, char **argv)
{
    static const struct argp argp = {OPTIONS, parse, "FILE...", "Write recordings as a dataset.",
                                     .children = FILES_AND_ANALYSIS};
    struct arguments arguments = {.format = UNSAID, .table = UNSAID};
    return run_on_files(&argp, argc, argv, &arguments.inputs, export);
}
