#include "analysis/assess/verdict.h"
#include "analysis/findings/wording.h"
#include "analysis/show/metrics.h"
#include "analysis/show/report/causes_report.h"
#include "analysis/show/report/data_report.h"
#include "analysis/show/report/misses_report.h"
#include "analysis/show/report/report.h"
#include "base/text.h"

#include <math.h>

static json_t *known(uint64_t value)
{
    return value_json(value_counted(value > 0, value));
}

json_t *cache_json(uint64_t size_bytes, unsigned ways, unsigned line_bytes)
{
    return json_pack("{so so so}", "size_bytes", known(size_bytes), "ways", known(ways),
                     "line_bytes", known(line_bytes));
}

json_t *machine_json(const PerfHeader *header)
{
    const Machine *machine = header->machine;
    if (!machine)
        return json_null();
    return json_pack("{so so so so so}", "host", json_text(machine->host), "cpu",
                     json_text(machine->cpu), "architecture", json_text(machine->architecture),
                     "kernel", json_text(machine->kernel), "cpus", known(machine->cpus));
}

json_t *labels_json(const PerfHeader *header)
{
    json_t *labels = json_object();
    for (size_t i = 0; i < header->n_labels; i++) {
        g_autofree char *key = text_from_bytes(header->labels[i]->key);
        g_autofree char *value = text_from_bytes(header->labels[i]->value);
        json_object_set_new(labels, key, json_string(value));
    }
    return labels;
}

static json_t *point_json(const Curve *curve, const struct point *point)
{
    json_t *json = json_object(), *counters = json_object(), *latency = json_object();
    for (size_t i = point->condition.kind == PRESSURE_CACHE ? 0 : METRICS_OF_SIZE; i < METRIC_COUNT;
         i++)
        json_object_set_new(is_of_response(&METRICS[i]) ? latency : json,
                            METRIC_IS(&METRICS[i], response.count) ? "count"
                                                                   : METRICS[i].column.name,
                            value_json(metric_value(&METRICS[i], point)));
    for (size_t i = 0; i < curve->header->t_setup->n_ctr; i++) {
        g_autofree char *name = text_valid(curve->header->t_setup->ctr[i]->name);
        json_object_set_new(counters, name, json_measure(point->counter_per_work[i]));
    }
    json_object_set_new(json, "counters_per_work", counters);
    json_object_set(json, "latency", curve->requests ? latency : json_null());
    json_decref(latency);
    return json;
}

json_t *condition_json(const Curve *curve, const struct point *point)
{
    g_autofree char *command = neighbour_command(curve->header, point->condition);
    const char *pressure = pressure_name(point->condition.kind);
    return command ? json_pack("{ss ss}", "pressure", pressure, "command", command)
                   : json_pack("{ss so so}", "pressure", pressure, "percent_of_top",
                               json_whole((double)point->condition.level), "gb_per_s",
                               json_measure(point->gb_per_s));
}

json_t *other_point_json(const Assessment *assessment, const struct point *point)
{
    json_t *json = condition_json(assessment->curve, point);
    if (point->condition.kind == PRESSURE_NEIGHBOUR)
        json_object_update_new(
            json, json_pack("{ss so so}", "verdict",
                            verdict_name(verdict_on(assessment, (struct points){point, point + 1})),
                            "busy_cpus", json_measure(point->neighbour_cpus), "failed_with",
                            json_whole(point->neighbour_status)));
    json_object_update_new(json, point_json(assessment->curve, point));
    return json;
}

static json_t *other_points_json(const Assessment *assessment, enum pressure_kind kind)
{
    json_t *list = json_array();
    EACH_OF (point, curve_points_of(assessment->curve, kind))
        json_array_append_new(list, other_point_json(assessment, point));
    return list;
}

static json_t *bandwidth_json(const Assessment *assessment)
{
    const PerfHeader__PirateSetup *pirates = assessment->curve->header->p_setup;
    struct points rates = curve_points_of(assessment->curve, PRESSURE_BANDWIDTH);
    if (rates.begin == rates.end)
        return json_null();
    return json_pack("{ss so so so so}", "verdict", verdict_name(verdict_on(assessment, rates)),
                     "reached_gb_per_s", json_measure(rates.end[-1].gb_per_s), "bandits",
                     known(pirates->n_pirates), "loop", json_text(pirates->bandit_loop), "points",
                     other_points_json(assessment, PRESSURE_BANDWIDTH));
}

json_t *working_set_json(const struct working_set *working_set)
{
    return json_pack("{so so so so ss sb}", "bytes", json_whole(working_set->held.bytes),
                     "low_bytes", json_whole(working_set->held.low_bytes), "high_bytes",
                     json_whole(working_set->held.high_bytes), "ways",
                     json_whole(working_set->ways), "bound", bound_name(working_set->bound),
                     "of_a_phase", working_set->of_a_phase);
}

json_t *doubts_json(const Assessment *assessment)
{
    json_t *list = json_array();
    EACH_FINDING (finding, assessment->findings) {
        g_autofree char *text = finding_clause(finding);
        if (finding_is_doubt(finding))
            json_array_append_new(list, json_pack("{ss ss}", "code", finding->code, "text", text));
    }
    return list;
}

static json_t *warnings_json(const Assessment *assessment)
{
    json_t *list = json_array();
    EACH_FINDING (finding, assessment->findings) {
        g_autofree char *text = finding_text(finding), *advice = finding_advice(finding);
        if (finding_is_warning(finding))
            json_array_append_new(list, json_pack("{ss ss ss}", "code", finding->code, "text", text,
                                                  "advice", advice));
    }
    return list;
}

static json_t *findings_json(const Assessment *assessment)
{
    json_t *list = json_array();
    EACH_FINDING (finding, assessment->findings) {
        json_t *command = finding->command ? json_array() : json_null();
        for (char **word = finding->command; word && *word; word++)
            json_array_append_new(command, json_text(*word));
        json_array_append_new(list,
                              json_pack("{ss ss ss ss? so}", "code", finding->code, "withholds",
                                        withholds_name(finding->withholds), "cause", finding->cause,
                                        "remedy", finding->remedy, "command", command));
    }
    return list;
}

static json_t *clock_test_json(const Curve *curve)
{
    const struct point *point = curve_point_under(curve, clock_test());
    if (curve->clock == CLOCK_UNTESTED)
        return json_null();
    return json_pack("{ss so so so so}", "result", clock_finding_name(curve->clock), "cpu_taken",
                     json_measure(point->cpu_taken_share), "cost_ratio",
                     json_measure(point->slowdown.value), "cost_ratio_low",
                     json_measure(point->slowdown_low), "cost_ratio_high",
                     json_measure(point->slowdown_high));
}

static json_t *samples_json(const Curve *curve)
{
    json_t *rejected = json_object();
    for (enum finding_kind fault = FINDING_NONE + 1; fault < FINDING_KINDS; fault++)
        if (finding_row(fault)->withholds == WITHHOLDS_SAMPLE)
            json_object_set_new(rejected, finding_row(fault)->code,
                                json_integer((json_int_t)curve->series->faults[fault]));
    return json_pack("{sI sI so}", "total", (json_int_t)curve->tally->measurements, "used",
                     (json_int_t)curve->samples_used, "rejected", rejected);
}

static json_t *host_json(const HostState *host)
{
    if (!host)
        return json_null();
    return json_pack("{so so so}", "load", host->has_load ? json_measure(host->load) : json_null(),
                     "steal_ns", value_json(value_counted(host->has_steal_ns, host->steal_ns)),
                     "frequency_khz", known(host->frequency_khz));
}

static json_t *run_json(const Run *run)
{
    static const char *const kinds[] = {"sweeping", "whole",           "warmup",
                                        "control",  "sampled-control", "clock-test"};
    return json_pack("{so ss? so so so so so so so so}", "run", known(run->number), "kind",
                     run->condition ? pressure_name((enum pressure_kind)run->condition->kind)
                     : (unsigned)run->kind < G_N_ELEMENTS(kinds) ? kinds[run->kind]
                                                                 : NULL,
                     "requested_bytes",
                     value_json(value_counted(run->has_requested_bytes, run->requested_bytes)),
                     "elapsed_ns", known(run->elapsed_ns), "cpu_ns", known(run->cpu_ns),
                     "peak_rss_bytes", known(run->peak_rss_bytes), "energy_uj",
                     known(run->energy_uj), "status",
                     value_json(value_counted(run->has_status, run->status)), "host_before",
                     host_json(run->before), "host_after", host_json(run->after));
}

static void add_lists(json_t *json, const Assessment *assessment)
{
    const Curve *curve = assessment->curve;
    json_t *points = json_array(), *runs = json_array();
    json_t *regions = json_array();
    for (size_t i = 0; i < curve->count; i++)
        json_array_append_new(points, point_json(curve, &curve->points[i]));
    for (size_t i = 0; i < curve->tally->runs->len; i++)
        json_array_append_new(runs, run_json(curve->tally->runs->pdata[i]));
    for (size_t i = 0; i < curve->tally->region_names->len; i++)
        if (curve->tally->region_names->pdata[i])
            json_array_append_new(regions, json_string(curve->tally->region_names->pdata[i]));
    json_object_update_new(json, json_pack("{so so so so}", "points", points, "warnings",
                                           warnings_json(assessment), "regions", regions,
                                           "run_details", runs));
}

json_t *report_json(const Assessment *assessment)
{
    const Curve *curve = assessment->curve;
    const PerfHeader__PirateSetup *pirates = curve->header->p_setup;
    const struct point *baseline = curve_point_at(curve, 0);
    const Tally *tally = curve->tally;
    g_autoptr(DataRanking) data = rank_data(curve);
    g_autoptr(Causes) causes = find_causes(curve);
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"schema", json_integer(REPORT_SCHEMA)},
        {"file", json_string(curve->name)},
        {"command", json_string(curve->command)},
        {"complete", json_boolean(curve->complete)},
        {"work", json_text(curve->work == WORK_NONE ? NULL : work_keyword(curve->work))},
        {"probe", json_string(probe_name(&tally->occupancy))},
        {"work_name", json_text(tally->work.name)},
        {"region", json_text(tally->region_name)},
        {"cost_unit", json_text(curve_cost_unit(curve))},
        {"counters", json_text(curve->header->counters)},
        {"runs", json_integer((json_int_t)curve->runs)},
        {"cache", cache_json(pirates->cache_size, pirates->ways, pirates->stride)},
        {"kernel", json_text(pirates->kernel)},
        {"sibling", json_boolean(pirates->sibling)},
        {"machine", machine_json(curve->header)},
        {"labels", labels_json(curve->header)},
        {"samples", samples_json(curve)},
        {"settle_ns", known(tally->settle_ns)},
        {"settled", value_json(value_flag(curve->settling != SETTLING_UNKNOWN,
                                          curve->settling == SETTLING_HOLDS))},
        {"baseline_cost_per_work", baseline ? json_measure(baseline->cost_per_work) : json_null()},
        {"baseline_spread", json_measure(curve->estimate.baseline_spread)},
        {"elapsed_ns", json_whole(curve->elapsed_ns)},
        {"peak_rss_bytes", json_whole(curve->peak_rss_bytes)},
        {"energy_j", json_measure(curve->energy_j)},
        {"overhead", json_measure(curve->overhead)},
        {"verdict", json_string(verdict_name(assessment->verdict))},
        {"summary", json_string(assessment->sentence)},
        {"opening",
         json_pack("{ss ss? ss?}", "cost", assessment->opening[COST_LINE], "need",
                   assessment->opening[NEED_LINE], "next", assessment->opening[NEXT_LINE])},
        {"until_sure_ns", json_whole(assessment->until_sure_ns)},
        {"safe_bytes", json_whole(assessment->safe_bytes)},
        {"knee_bytes", json_whole(assessment->knee_bytes)},
        {"knee_is_bound",
         value_json(value_flag(isfinite(assessment->knee_bytes), assessment->knee_is_bound))},
        {"working_set", working_set_json(&assessment->working_set)},
        {"doubts", doubts_json(assessment)},
        {"findings", findings_json(assessment)},
        {"cleared_by_misses", json_boolean(curve->cleared_by_misses)},
        {"clock_test", clock_test_json(curve)},
        {"coverage",
         json_measure(curve->estimate.has_curve ? covered_share(curve->coverage) : NAN)},
        {"data", data_json(data)},
        {"causes", causes_json(causes)},
        {"bandwidth", bandwidth_json(assessment)},
        {"neighbours", other_points_json(assessment, PRESSURE_NEIGHBOUR)},
        {"quiet_baseline",
         curve->quiet_baseline.samples ? point_json(curve, &curve->quiet_baseline) : json_null()},
        {"limited_by", json_string(limit_name(assessment->limited_by))},
        {"traffic_could_explain", json_boolean(assessment->traffic)},
    };
    json_t *json = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        json_object_set_new(json, members[i].key, members[i].value);
    add_lists(json, assessment);
    json_object_update_new(json, miss_curve_json(assessment));
    return json;
}
