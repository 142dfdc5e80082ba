#include "analysis/show/plot/html.h"

#include "analysis/findings/wording.h"
#include "analysis/show/draw/canvas.h"
#include "analysis/show/plot/flame_graph.h"
#include "analysis/show/plot/miss_chart.h"
#include "analysis/show/plot/timeline.h"
#include "analysis/show/plot/titles.h"
#include "analysis/show/profile/subjects.h"
#include "analysis/show/report/causes_report.h"
#include "analysis/show/report/data_report.h"
#include "analysis/show/report/explanations.h"
#include "analysis/show/report/functions_report.h"
#include "analysis/show/report/misses_report.h"
#include "analysis/show/report/points_table.h"
#include "analysis/show/report/report.h"
#include "analysis/show/report/scan_report.h"
#include "analysis/show/report/suite.h"
#include "base/text.h"
#include "proto/command_line.h"

#include <inttypes.h>
#include <math.h>

enum { WIDE = 800, NARROW = 360, TITLE_CHARACTERS = 160 };

static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
    "'unsafe-inline'\">\n"
    "<style>\n"
    "body{font:16px/1.5 system-ui,sans-serif;color:#222;background:#fff;max-width:880px;margin:0 "
    "auto;"
    "padding:16px;overflow-wrap:anywhere}\n"
    "h1{font:600 1.25em/1.3 ui-monospace,monospace}h2{font-size:1.1em;margin:1.8em 0 .5em}\n"
    "section+section,figure+section{border-top:1px solid #ccc;margin-top:2.5em}\n"
    ".verdict,.warning{padding:.6em .9em;border-left:5px solid #666;background:#f3f3f3}\n"
    "figcaption,.note{color:#555;font-size:.93em}.verdict p{margin:.2em 0}\n"
    ".verdict p:first-child{font-weight:600}\n"
    ".verdict{font-size:1.1em}.sensitive{border-color:#d55e00;background:#fdf0e7}\n"
    ".insensitive{border-color:#009e73;background:#e8f6f1}\n"
    ".warning{border-color:#e69f00;background:#fff8e6;font-size:.93em}\n"
    "figure{margin:1em 0}svg{width:100%;height:auto;display:block}.narrow{display:none}\n"
    "@media(max-width:600px){.wide{display:none}.narrow{display:block}}\n"
    ".tip{outline:none}.tip circle{fill:transparent}.tip g{visibility:hidden;pointer-events:none}\n"
    ".tip rect{fill:#222}.tip:hover g,.tip:focus g{visibility:visible}\n"
    ".tip:hover circle,.tip:focus circle{stroke:#222}\n"
    ".scroll{overflow-x:auto;margin:1em "
    "0}table{border-collapse:collapse;min-width:100%;font-size:.93em;"
    "font-variant-numeric:tabular-nums}\n"
    "body>.scroll{width:min(1200px,100vw - 48px);margin-left:50%;transform:translateX(-50%)}\n"
    "th,td{padding:.25em .6em;text-align:right;white-space:nowrap;border-bottom:1px solid "
    "#e2e2e2}\n"
    "@media(max-width:600px){table{font-size:.66em}th,td{padding:.3em .25em}}\n"
    ".l{text-align:left}.l:last-child{white-space:normal;min-width:7em}.doubt{background:#fff8e6}\n"
    "dl{display:grid;grid-template-columns:max-content 1fr;gap:.25em "
    "1em}dt{color:#666}dd{margin:0}\n"
    "pre{white-space:pre-wrap;background:#f3f3f3;padding:.7em .9em}\n"
    "</style>\n";

static void print_element(FILE *out, const char *tag, const char *class, const char *text)
{
    fprintf(out, "<%s%s%s%s>", tag, class ? " class=\"" : "", class ? class : "",
            class ? "\"" : "");
    print_markup(out, text);
    fprintf(out, "</%s>\n", tag);
}

G_GNUC_PRINTF(3, 4)
static void print_fact(FILE *out, const char *heading, const char *format, ...)
{
    DECLARE_FORMATTED(text, format);
    print_element(out, "dt", NULL, heading);
    print_element(out, "dd", NULL, text);
}

/* Frees the text. */
static void print_note(FILE *out, char *text)
{
    print_element(out, "p", "note", text);
    g_free(text);
}

/* Drawn twice, so that its text is legible on a phone too. Takes over the chart, or its failure.
 * With no caption, its axes are named. */
static bool print_figure(FILE *out, Chart *chart, const char *caption)
{
    if (!chart)
        return false;
    g_clear_pointer(&chart->title, g_free);
    g_clear_pointer(&chart->subtitle, g_free);
    fputs("<figure><div class=\"wide\">", out);
    chart_print_svg(chart, out, WIDE, true);
    fputs("</div><div class=\"narrow\">", out);
    chart_print_svg(chart, out, NARROW, true);
    fputs("</div>", out);
    g_autofree char *axes =
        chart->x.title && chart->y.title
            ? g_strdup_printf("The chart shows %s against %s.", chart->y.title, chart->x.title)
            : NULL;
    if (caption || axes)
        print_element(out, "figcaption", NULL, caption ? caption : axes);
    fputs("</figure>\n", out);
    chart_free(chart);
    return true;
}

/* The true curve comes first, against what the target held, unless another was asked for. */
static bool print_curves(FILE *out, const GPtrArray *assessments,
                         const struct chart_request *request, GError **error)
{
    static const struct {
        enum axis_subject axis;
        const char *caption;
    } charts[] = {
        {AXIS_TARGET, "How many times as long the same work took, against how much cache the "
                      "program had. Where the points climb to the left, it is short of cache."},
        {AXIS_TAKEN, "How many times as long the same work took, as more of the shared cache was "
                     "taken from the program. A flat line at 1 means that it cost nothing; a knee "
                     "is where the cost reaches 5%."},
        {AXIS_BANDWIDTH, "How many times as long the same work took, as other threads read memory "
                         "ever faster. A flat line at 1 means that it cost nothing."},
        {AXIS_NEIGHBOURS, "How many times as long the same work took beside each other program."}};
    if (request->metric || request->axis || request->scan)
        return print_figure(out, curve_chart(assessments, request, error), NULL);
    bool drawn = false;
    for (size_t i = !has_true_curve(assessments); i < G_N_ELEMENTS(charts); i++)
        drawn |= print_figure(
            out, curve_chart(assessments, &(struct chart_request){.axis = charts[i].axis}, NULL),
            charts[i].caption);
    for (size_t i = 1; has_metric(assessments, "p99") && i < G_N_ELEMENTS(charts); i++)
        print_figure(out,
                     curve_chart(assessments, &(struct chart_request){"p99", charts[i].axis}, NULL),
                     "The time within which 99% of the requests were answered.");
    return drawn || print_figure(out, curve_chart(assessments, request, error), NULL);
}

static void print_summary(FILE *out, const GPtrArray *assessments)
{
    g_autoptr(GArray) suite = rank_suite(assessments);
    g_autoptr(Table) table = suite_table(suite);
    g_autofree char *caption = suite_caption(suite);
    table_print_html(table, out);
    print_element(out, "p", NULL, caption);
}

static void print_scan(FILE *out, const Scan *scan)
{
    for (enum scan_case which = 0; which < CASES; which++) {
        g_autofree char *answer = scan_answer(scan, which);
        print_element(out, "p", NULL, answer);
    }
    g_autoptr(Table) table = scan_table(scan);
    table_print_html(table, out);
}

static void print_data(FILE *out, const Curve *curve)
{
    g_autoptr(DataRanking) ranking = rank_data(curve);
    g_autofree char *caption = data_caption(ranking);
    g_autoptr(Table) table = data_table(ranking);
    g_autoptr(Profile) profile = data_profile(ranking);
    fputs("<h2>Data</h2>\n", out);
    print_element(out, "p", NULL, caption);
    table_print_html(table, out);
    g_autoptr(Table) sites = sites_table(ranking);
    g_autofree char *advice = sites_advice(ranking);
    if (ranking->has_sites) {
        print_element(out, "p", NULL, SITES_CAPTION);
        table_print_html(sites, out);
    }
    if (advice)
        print_element(out, "p", NULL, advice);
    print_flame_graph(profile, out);
}

static void print_causes(FILE *out, const Assessment *assessment)
{
    g_autoptr(Causes) causes = find_causes(assessment->curve);
    g_autofree char *paragraph = causes_paragraph(assessment, causes);
    g_autoptr(Table) table = causes_table(causes);
    if (!has_causes(causes))
        return;
    fputs("<h2>What accounts for the slowdown</h2>\n", out);
    if (paragraph)
        print_element(out, "p", NULL, paragraph);
    table_print_html(table, out);
}

static void print_miss_curve(FILE *out, const GPtrArray *alone)
{
    g_autofree char *caption = miss_curve_caption(alone->pdata[0]);
    g_autoptr(Table) table = miss_curve_table(alone->pdata[0], false);
    if (!table)
        return;
    fputs("<h2>Any size of cache</h2>\n", out);
    print_figure(out, miss_chart(alone, NULL),
                 "How often the program would go to memory with a cache of each size to itself, "
                 "worked out from how soon it comes back to its data. Real caches keep lines less "
                 "well, so measured misses may lie above the curve.");
    print_element(out, "p", NULL, caption);
    table_print_html(table, out);
}

static void print_evidence(FILE *out, const Assessment *assessment)
{
    const Curve *curve = assessment->curve;
    const PerfHeader__PirateSetup *pirates = curve->header->p_setup;
    g_autoptr(GPtrArray) facts = report_facts(assessment);
    fputs("<h2>Evidence</h2>\n<dl>\n", out);
    for (size_t i = 0; i < facts->len; i += 2)
        print_fact(out, facts->pdata[i], "%s", (char *)facts->pdata[i + 1]);
    for (enum finding_kind fault = FINDING_NONE + 1; fault < FINDING_KINDS; fault++)
        if (curve->series->faults[fault])
            print_fact(out, "rejected", "%" PRIu64 ": %s", curve->series->faults[fault],
                       finding_row(fault)->cause);
    if (curve->settling != SETTLING_UNKNOWN && !work_is_whole(curve->work))
        print_fact(out, "settled", "%s",
                   curve->settling == SETTLING_HOLDS ? "yes: cost did not depend on the size before"
                                                     : "no");
    if (pirates->has_hit_ns)
        print_fact(out, "timed loads", "%s from the cache, %s from memory",
                   text_duration(pirates->hit_ns).text, text_duration(pirates->miss_ns).text);
    if (pirates->has_huge_pages)
        print_fact(out, "huge pages", "%s", pirates->huge_pages ? "yes" : "no");
    fputs("</dl>\n", out);
}

static bool print_functions(FILE *out, const Curve *curve, GError **error)
{
    if (!curve->header->t_setup->profile_hz || curve->tally->region_name ||
        work_is_figure(curve->work))
        return true;
    g_autoptr(Ranking) ranking = rank_functions(curve, error);
    if (!ranking)
        return false;
    g_autofree char *caption = ranking_caption(ranking);
    g_autoptr(Table) table = ranking_table(ranking);
    g_autofree char *advice = ranking_advice(ranking);
    fputs("<h2>Functions</h2>\n", out);
    print_element(out, "p", NULL, caption);
    table_print_html(table, out);
    if (advice)
        print_element(out, "p", NULL, advice);
    g_autoptr(Profile) profile = function_profile(ranking);
    print_flame_graph(profile, out);
    return true;
}

static void print_origin(FILE *out, const Curve *curve)
{
    const PerfHeader *header = curve->header;
    const Machine *machine = header->machine ? header->machine : &(Machine){0};
    const char *const texts[][2] = {
        {"file", curve->name},           {"host", machine->host},
        {"CPU", machine->cpu},           {"architecture", machine->architecture},
        {"Linux", machine->kernel},      {"counters", header->counters},
        {"pirate", header->tool_version}};
    fputs("<h2>Machine</h2>\n<dl>\n", out);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (texts[i][1])
            print_fact(out, texts[i][0], "%s", texts[i][1]);
    g_autofree char *began = text_moment(header->wall_clock_ns);
    if (began)
        print_fact(out, "recorded", "%s", began);
    for (size_t i = 0; i < header->n_labels; i++) {
        g_autofree char *key = text_from_bytes(header->labels[i]->key);
        g_autofree char *value = text_from_bytes(header->labels[i]->value);
        print_fact(out, "label", "%s=%s", key, value);
    }
    g_auto(GStrv) arguments = repeat_command(header, curve->name, NULL);
    g_autofree char *command = text_command(arguments);
    fputs("</dl>\n<h2>To measure it again</h2>\n", out);
    print_element(out, "pre", NULL, command);
}

static void print_findings(FILE *out, const Findings *findings, bool (*is_wanted)(const Finding *))
{
    EACH_FINDING (finding, findings) {
        g_autofree char *text = finding_paragraph(finding);
        if (is_wanted(finding))
            print_element(out, "p", "warning", text);
    }
}

static void print_answer(FILE *out, const Assessment *assessment)
{
    fprintf(out, "<div class=\"verdict %s\">\n", verdict_name(assessment->verdict));
    for (size_t line = 0; line < OPENING_LINES; line++)
        if (assessment->opening[line])
            print_element(out, "p", NULL, assessment->opening[line]);
    fputs("</div>\n", out);
    for (size_t i = 0; i < assessment->paragraphs->len; i++)
        print_element(out, "p", NULL, assessment->paragraphs->pdata[i]);
    print_findings(out, assessment->findings, finding_is_doubt);
    print_note(out, explain_origin(assessment->curve));
}

static void print_tables(FILE *out, const Curve *curve)
{
    for (enum pressure_kind kind = 0; kind <= PRESSURE_KINDS; kind++) {
        g_autoptr(Table) table =
            kind < PRESSURE_KINDS ? points_table(curve, kind, false) : response_table(curve);
        if (!table)
            continue;
        table_print_html(table, out);
        print_note(out, kind < PRESSURE_KINDS ? explain_points(curve, kind) : explain_response());
    }
}

static bool print_section(FILE *out, const GPtrArray *assessments, size_t index,
                          const struct chart_request *request, GError **error)
{
    const Curve *curve = curve_in(assessments, index);
    const Assessment *assessment = assessments->pdata[index];
    g_autoptr(GPtrArray) alone = g_ptr_array_new();
    g_ptr_array_add(alone, assessments->pdata[index]);
    g_autofree char *title = curve_title(assessments, index);
    g_autofree char *heading = text_shortened(title, TITLE_CHARACTERS);
    fputs("<section>\n", out);
    print_element(out, "h1", NULL, heading);
    print_answer(out, assessment);
    if (assessments->len == 1) {
        print_note(out, explain_method(curve));
        if (!print_curves(out, alone, request, error))
            return false;
    }
    print_findings(out, assessment->findings, finding_is_mere_warning);
    print_tables(out, curve);
    print_causes(out, assessment);
    print_miss_curve(out, alone);
    bool has_occupancy = has_metric(alone, "occupancy");
    if (has_occupancy) {
        print_data(out, curve);
        if (has_metric(alone, "slowdown"))
            print_figure(out,
                         curve_chart(alone, &(struct chart_request){.metric = "occupancy"}, NULL),
                         "How much of the program's memory stayed in the cache, as more of the "
                         "cache was taken.");
    }
    if (has_metric(alone, "misses"))
        print_figure(out, curve_chart(alone, &(struct chart_request){.metric = "misses"}, NULL),
                     "How often the program had to fetch from main memory, as more of the cache "
                     "was taken.");
    if (!print_functions(out, curve, error))
        return false;
    print_evidence(out, assessment);
    if (has_metric(alone, "held"))
        print_figure(out, curve_chart(alone, &(struct chart_request){.metric = "held"}, NULL),
                     "A check of the method: how much cache the pirates kept, against how much "
                     "they were asked to take.");
    fputs("<h2>Timeline</h2>\n", out);
    if (!curve->has_cost)
        print_element(out, "p", NULL,
                      "No cost was counted, so there is nothing to follow over time.");
    else if (!work_is_pace(curve->work) &&
             !print_figure(
                 out, timeline_chart(curve, TIMELINE_COST, error),
                 "What a unit of work cost as the measurement went on, with each amount of cache "
                 "taken. Steps show phases of the program, or other load on the machine."))
        return false;
    if (has_occupancy &&
        !print_figure(
            out, timeline_chart(curve, TIMELINE_HELD, error),
            "How much of the program's memory was in the cache, as the measurement went on."))
        return false;
    if (has_metric(alone, "misses") &&
        !print_figure(out, timeline_chart(curve, TIMELINE_MISSES, error),
                      "How often it fetched from main memory, as the measurement went on."))
        return false;
    print_origin(out, curve);
    fputs("</section>\n", out);
    return true;
}

bool print_html_report(const GPtrArray *assessments, const struct chart_request *request, FILE *out,
                       GError **error)
{
    g_autofree char *first = text_shortened(curve_in(assessments, 0)->command, TITLE_CHARACTERS);
    g_autofree char *title = assessments->len > 1
                                 ? g_strdup_printf("Cache sensitivity: %u curves", assessments->len)
                                 : g_strconcat("Cache sensitivity: ", first, NULL);
    fputs(HEAD, out);
    fputs(FLAME_GRAPH_STYLE, out);
    print_element(out, "title", NULL, title);
    fputs("</head><body>\n", out);
    if (assessments->len > 1) {
        print_element(out, "h1", NULL, title);
        print_note(out, explain_method(curve_in(assessments, 0)));
        if (request->scan)
            print_scan(out, request->scan);
        else if (has_pressure(assessments, PRESSURE_CACHE))
            print_summary(out, assessments);
        if (!print_curves(out, assessments, request, error))
            return false;
    }
    for (size_t i = 0; i < assessments->len; i++)
        if (!print_section(out, assessments, i, request, error))
            return false;
    fputs("</body></html>\n", out);
    return true;
}
