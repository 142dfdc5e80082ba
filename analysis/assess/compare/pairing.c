#include "analysis/assess/compare/pairing.h"

#include "base/staged_file.h"
#include "base/text.h"

#include <string.h>

enum { MAX_IN_FOLDER = 400 };

/* In the order that they are tried. */
enum likeness { BY_NAME_LABEL, BY_COMMAND, BY_ANY_LABEL, BY_COMMAND_AND_FILE, LIKENESS_COUNT };

static int by_text(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static GPtrArray *read_folder(const char *path, const struct analysis_options *options,
                              GError **error)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, error);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) assessments = assessment_array_new();
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        if (has_extension(name, "pb") && *name != '.')
            g_ptr_array_add(files, g_build_filename(path, name, NULL));
    if (folder && (files->len == 0 || files->len > MAX_IN_FOLDER))
        fail(error, "%s must hold 1 to %d recordings named *.pb, and has %u", path, MAX_IN_FOLDER,
             files->len);
    if (files->len == 0 || files->len > MAX_IN_FOLDER)
        return NULL;
    g_ptr_array_sort(files, by_text);
    for (size_t i = 0; i < files->len; i++) {
        Assessment *assessment = assess(curve_open(files->pdata[i], options, error));
        if (!assessment)
            return NULL;
        g_ptr_array_add(assessments, assessment);
    }
    return g_steal_pointer(&assessments);
}

static bool same_bytes(ProtobufCBinaryData a, ProtobufCBinaryData b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.data, b.data, a.len) == 0);
}

static bool has_label(const Curve *curve, const Label *label)
{
    for (size_t i = 0; i < curve->header->n_labels; i++)
        if (same_bytes(curve->header->labels[i]->key, label->key) &&
            same_bytes(curve->header->labels[i]->value, label->value))
            return true;
    return false;
}

static bool are_named_apart(const Curve *curve, const Curve *other)
{
    g_autofree char *name = curve_label(curve, "name"), *other_name = curve_label(other, "name");
    return name && other_name && strcmp(name, other_name) != 0;
}

static bool is_alike(const Curve *curve, const Curve *other, enum likeness likeness,
                     const Label *label)
{
    if (are_named_apart(curve, other))
        return false;
    if (label)
        return has_label(other, label);
    g_autofree char *file = g_path_get_basename(curve->name),
                    *other_file = g_path_get_basename(other->name);
    return strcmp(curve->command, other->command) == 0 &&
           (likeness == BY_COMMAND || strcmp(file, other_file) == 0);
}

/* The index of the one curve that is alike; -1 for none, or several. */
static int only_alike(const Curve *curve, const GPtrArray *assessments, enum likeness likeness,
                      const Label *label)
{
    int found = -1, count = 0;
    for (size_t i = 0; i < assessments->len; i++)
        if (is_alike(curve, curve_in(assessments, i), likeness, label)) {
            found = (int)i;
            count++;
        }
    return count == 1 ? found : -1;
}

static int find_partner(const Curve *curve, GPtrArray *const folders[SIDE_COUNT],
                        enum likeness likeness)
{
    bool by_label = likeness == BY_NAME_LABEL || likeness == BY_ANY_LABEL;
    for (size_t i = 0; i < (by_label ? curve->header->n_labels : 1); i++) {
        const Label *label = by_label ? curve->header->labels[i] : NULL;
        if (likeness == BY_NAME_LABEL && !same_bytes(label->key, bytes_of("name")))
            continue;
        int partner = only_alike(curve, folders[CANDIDATE_SIDE], likeness, label);
        if (partner >= 0 && only_alike(curve, folders[BASELINE_SIDE], likeness, label) >= 0)
            return partner;
    }
    return -1;
}

/* For each baseline, the index of its candidate, or -1. Returns how many have one. */
static size_t match(GPtrArray *const folders[SIDE_COUNT], int *partners)
{
    bool taken[MAX_IN_FOLDER] = {false};
    size_t pairs = 0;
    for (size_t i = 0; i < folders[BASELINE_SIDE]->len; i++)
        partners[i] = -1;
    for (enum likeness likeness = 0; likeness < LIKENESS_COUNT; likeness++)
        for (size_t i = 0; i < folders[BASELINE_SIDE]->len; i++) {
            int partner = partners[i] < 0
                              ? find_partner(curve_in(folders[BASELINE_SIDE], i), folders, likeness)
                              : -1;
            if (partner < 0 || taken[partner])
                continue;
            partners[i] = partner;
            taken[partner] = true;
            pairs++;
        }
    return pairs;
}

static bool compare_folders(GPtrArray *const folders[SIDE_COUNT], struct comparison_rules rules,
                            GPtrArray *comparisons, GError **error)
{
    int partners[MAX_IN_FOLDER] = {0};
    rules.pairs = match(folders, partners);
    void **baselines = folders[BASELINE_SIDE]->pdata, **candidates = folders[CANDIDATE_SIDE]->pdata;
    for (size_t i = 0; i < folders[BASELINE_SIDE]->len; i++) {
        Assessment *baseline = g_steal_pointer(&baselines[i]);
        Comparison *comparison =
            partners[i] < 0
                ? comparison_without_partner(baseline, BASELINE_SIDE)
                : compare_curves(baseline, g_steal_pointer(&candidates[partners[i]]), rules, error);
        if (!comparison)
            return false;
        g_ptr_array_add(comparisons, comparison);
    }
    for (size_t i = 0; i < folders[CANDIDATE_SIDE]->len; i++)
        if (candidates[i])
            g_ptr_array_add(comparisons, comparison_without_partner(g_steal_pointer(&candidates[i]),
                                                                    CANDIDATE_SIDE));
    return true;
}

static void free_element(void *comparison)
{
    comparison_free(comparison);
}

GPtrArray *compare_paths(const char *baseline, const char *candidate,
                         const struct analysis_options *options, struct comparison_rules rules,
                         GError **error)
{
    g_autoptr(GPtrArray) comparisons = g_ptr_array_new_with_free_func(free_element);
    if (g_file_test(baseline, G_FILE_TEST_IS_DIR) || g_file_test(candidate, G_FILE_TEST_IS_DIR)) {
        g_autoptr(GPtrArray) baselines = read_folder(baseline, options, error);
        g_autoptr(GPtrArray) candidates = baselines ? read_folder(candidate, options, error) : NULL;
        return candidates && compare_folders((GPtrArray *[]){baselines, candidates}, rules,
                                             comparisons, error)
                   ? g_steal_pointer(&comparisons)
                   : NULL;
    }
    g_autoptr(Assessment) first = assess(curve_open(baseline, options, error));
    Assessment *second = first ? assess(curve_open(candidate, options, error)) : NULL;
    Comparison *comparison =
        second ? compare_curves(g_steal_pointer(&first), second, rules, error) : NULL;
    if (!comparison)
        return NULL;
    g_ptr_array_add(comparisons, comparison);
    return g_steal_pointer(&comparisons);
}
