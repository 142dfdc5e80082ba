/* Any bytes, through the reader to every output. */
#include "analysis/assess/budget.h"
#include "analysis/show/draw/canvas.h"
#include "analysis/show/export/export.h"
#include "analysis/show/plot/html.h"
#include "analysis/show/profile/pprof.h"
#include "analysis/show/profile/subjects.h"
#include "analysis/show/report/comparison_report.h"
#include "analysis/show/report/report.h"
#include "analysis/show/report/suite.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void export_all(const Assessment *assessment, FILE *out, bool slow_ones)
{
    const Curve *curve = assessment->curve;
    struct source source;
    struct sources sources = {&source, 1};
    g_assert(source_open(&source, assessment, NULL, NULL));
    for (size_t id = 0; id < DATASET_COUNT; id++) {
        g_assert(print_csv(DATASETS[id], sources, out, NULL));
        g_assert(print_json_lines(DATASETS[id], sources, out, NULL));
    }
    json_t *manifest = csv_manifest(&CURVE_DATASET, sources);
    g_assert(manifest);
    json_print(out, manifest, false);
    print_legacy(curve->reader, &(struct legacy_style){","}, out, NULL);
    g_autofree char *path = g_strdup_printf("%s/pirate-fuzz-%d.db", g_get_tmp_dir(), getpid());
    g_assert(!slow_ones || (write_sqlite(NULL, sources, path, NULL) && unlink(path) == 0));
    source_clear(&source);
    for (enum profile_subject subject = 0; subject < PROFILE_SUBJECTS; subject++) {
        g_autoptr(Profile) profile = profile_of(curve, subject, NULL);
        if (profile)
            print_folded(profile, out);
        if (profile && slow_ones)
            print_pprof(profile, 0, out);
    }
}

static void draw_all(const GPtrArray *assessments, FILE *out, bool slow_ones)
{
    const struct chart_request request = {0};
    g_autoptr(Chart) chart = curve_chart(assessments, &request, NULL);
    g_assert(chart);
    chart_print_terminal(chart, out, 60, true);
    g_assert(print_html_report(assessments, &request, out, NULL));
    if (slow_ones)
        chart_print_picture(chart, out, PICTURE_PDF, NULL);
}

static void judge_all(const GPtrArray *assessments, FILE *out)
{
    const Assessment *assessment = assessments->pdata[0];
    const Curve *curve = assessment->curve;
    const struct analysis_options options = {0};
    g_autoptr(GArray) suite = rank_suite(assessments);
    suite_print(suite, out, STYLE_PLAIN);
    report_print(assessment, out, STYLE_COLOUR);
    json_print(out, suite_json(suite), false);
    g_free(check_slowdown(assessment, 1.2, NAN, (struct budget_rules){true}).text);
    g_free(check_p99(assessment, 1e6, NAN, (struct budget_rules){0}).text);
    g_free(check_working_set(assessment, 1 << 20, (struct budget_rules){0}).text);
    g_autoptr(Comparison) comparison = compare_curves(
        assess(curve_read(curve->reader, &options, NULL)),
        assess(curve_read(curve->reader, &options, NULL)),
        (struct comparison_rules){0.05, 1, 1U << GATE_SENSITIVITY | 1U << GATE_P99}, NULL);
    g_assert(comparison && comparison->outcome != COMPARED_WORSE);
    comparison_print(comparison, out, STYLE_MARKDOWN);
    json_print(out, comparison_json(comparison), false);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static FILE *out;
    out = out ? out : fopen("/dev/null", "w");
    int fd = memfd_create("input", 0);
    g_assert(write(fd, data, size) == (ssize_t)size);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autoptr(Reader) reader = reader_open(path, NULL);
    close(fd);
    Curve *curve = reader && print_dump(reader, out, NULL)
                       ? curve_read(reader, &(struct analysis_options){0}, NULL)
                       : NULL;
    if (!curve)
        return 0;
    g_autoptr(GPtrArray) assessments = assessment_array_new();
    g_ptr_array_add(assessments, assess(curve));
    bool slow_ones = size % 16 == 0;
    judge_all(assessments, out);
    export_all(assessments->pdata[0], out, slow_ones);
    draw_all(assessments, out, slow_ones);
    return 0;
}
