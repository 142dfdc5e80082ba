#include "analysis/show/metrics.h"

#include <math.h>

static struct value ways(const struct point *point)
{
    return point->ways == floor(point->ways) ? value_whole(point->ways) : value_real(point->ways);
}

static struct value samples(const struct point *point)
{
    return value_counted(true, point->samples);
}

static struct value rejected(const struct point *point)
{
    return value_counted(true, point->rejected);
}

static struct value trusted(const struct point *point)
{
    return value_flag(true, point_is_trusted(point));
}

static struct value distrust(const struct point *point)
{
    return value_text(point_is_trusted(point) ? NULL : trust_text(point));
}

#define AT(member) offsetof(struct point, member)

/* clang-format off */
#define PERCENTILE(name, index, meaning, preference) \
    {{name "_ns", VALUE_INTEGER, meaning}, AT(response.at[index].ns), \
     .plot = {name, name " response time", preference}}, \
    {{name "_low_ns", VALUE_INTEGER, "Lower end of its 95% interval"}, AT(response.at[index].low_ns)}, \
    {{name "_high_ns", VALUE_INTEGER, "Upper end of its 95% interval"}, AT(response.at[index].high_ns)}
#define RATIO(name, index, meaning) \
    {{name "_ratio", VALUE_REAL, meaning}, AT(response.ratios[index].value)}, \
    {{name "_ratio_low", VALUE_REAL, "Lower end of its 95% interval"}, AT(response.ratios[index].low)}, \
    {{name "_ratio_high", VALUE_REAL, "Upper end of its 95% interval"}, AT(response.ratios[index].high)}

const struct metric METRICS[] = {
    {{"ways", VALUE_REAL, "The request in cache ways"}, .derived = ways},
    {{"requested_bytes", VALUE_INTEGER, "Cache asked of the pirates"}, AT(requested_bytes)},
    {{"held_bytes", VALUE_INTEGER, "Cache that they held"}, AT(held_bytes),
     .plot = {"held", "cache held", 5}},
    {{"available_bytes", VALUE_INTEGER, "The nominal cache size, less what the pirates held; other tenants have much of it"},
     AT(available_bytes)},
    {{"samples", VALUE_INTEGER, "Samples used"}, .derived = samples},
    {{"rejected_samples", VALUE_INTEGER, "Samples left out"}, .derived = rejected},
    {{"trusted", VALUE_BOOLEAN, "Whether the evidence supports the point"}, .derived = trusted},
    {{"distrust", VALUE_TEXT, "Why it does not"}, .derived = distrust},
    {{"slowdown", VALUE_REAL, "Cost of the job over its cost at the baseline"}, AT(slowdown.value),
     .plot = {"slowdown", "slowdown", 1}},
    {{"slowdown_low", VALUE_REAL, "Lower end of the 95% interval"}, AT(slowdown_low)},
    {{"slowdown_high", VALUE_REAL, "Upper end of the 95% interval"}, AT(slowdown_high)},
    {{"cost_per_work", VALUE_REAL, "Cost of one unit of work, in cost_unit"}, AT(cost_per_work)},
    {{"work_per_cpu_s", VALUE_REAL, "Units of work in a second of CPU time"}, AT(work_per_second),
     .plot = {"throughput", "work per CPU second", 3}},
    {{"cpi", VALUE_REAL, "Cycles per instruction"}, AT(cpi),
     .plot = {"cpi", "cycles per instruction", 2}, .table = {"CPI", 3}},
    {{"miss_ratio", VALUE_REAL, "LLC misses per LLC access"}, AT(miss_ratio),
     .plot = {"miss-ratio", "LLC misses per access", 7}, .table = {"miss ratio", 3}},
    {{"fetch_ratio", VALUE_REAL, "LLC misses and prefetches from memory per LLC access"},
     AT(fetch_ratio),
     .plot = {"fetch-ratio", "LLC fetches per access", 8}, .table = {"fetch ratio", 3}},
    {{"mpki", VALUE_REAL, "LLC misses per thousand instructions"}, AT(mpki),
     .plot = {"mpki", "LLC misses per 1000 instructions", 9}, .table = {"MPKI", 2}},
    {{"traffic_gb_per_s", VALUE_REAL, "Lines read from memory, in 10^9 bytes a second"},
     AT(traffic_gb_per_s), .plot = {"traffic", "memory traffic (GB/s)", 10}},
    {{"pirate_cpi_ratio", VALUE_REAL, "The pirates' CPI over that of the reference sample"},
     AT(pirate_cpi_ratio), .plot = {"pirate-cpi", "pirate's CPI over its reference", 6}},
    {{"pirate_miss_ratio", VALUE_REAL, "The pirates' LLC misses per line touched"},
     AT(pirate_miss_ratio)},
    {{"target_bytes", VALUE_INTEGER, "Cache that the target itself held, private caches included"},
     AT(target.bytes), .plot = {"occupancy", "cache that the target held", 4}},
    {{"target_bytes_low", VALUE_INTEGER, "Lower end of its 95% interval"}, AT(target.low_bytes)},
    {{"target_bytes_high", VALUE_INTEGER, "Upper end of its 95% interval"}, AT(target.high_bytes)},
    {{"requests", VALUE_INTEGER, "Logged requests that the percentiles are of"}, AT(response.count)},
    PERCENTILE("p50", P50, "The median response time", 11),
    PERCENTILE("p90", P90, "The 90th percentile of response time", 12),
    PERCENTILE("p99", P99, "The 99th percentile of response time", 13),
    RATIO("p99", P99, "That over the baseline's"),
    {{"failed_share", VALUE_REAL, "Of those requests, the share that failed"}, AT(response.failed_share)},
    RATIO("p50", P50, "The p50 over the baseline's"),
    RATIO("p90", P90, "The p90 over the baseline's"),
    {{"misses_per_s", VALUE_INTEGER, "Lines fetched from memory in a second, by probes"}, AT(misses_per_s.value),
     .plot = {"misses", "million misses a second", 14}},
    {{"misses_per_s_low", VALUE_INTEGER, "Lower end of its 95% interval"}, AT(misses_per_s.low)},
    {{"misses_per_s_high", VALUE_INTEGER, "Upper end of its 95% interval"}, AT(misses_per_s.high)},
    {{"misses_per_work", VALUE_REAL, "The same for one unit of work"}, AT(misses_per_work.value),
     .plot = {"misses-per-work", "misses per unit of work", 15}},
    {{"misses_per_work_low", VALUE_REAL, "Lower end of its 95% interval"}, AT(misses_per_work.low)},
    {{"misses_per_work_high", VALUE_REAL, "Upper end of its 95% interval"}, AT(misses_per_work.high)},
};
/* clang-format on */

const size_t METRIC_COUNT = G_N_ELEMENTS(METRICS);

struct value metric_value(const struct metric *metric, const struct point *point)
{
    if (metric->derived)
        return metric->derived(point);
    double number = metric_number(metric, point);
    return metric->column.type == VALUE_INTEGER ? value_whole(number) : value_real(number);
}

const struct metric *preferred_metric(int preference)
{
    for (size_t i = 0; i < METRIC_COUNT; i++)
        if (METRICS[i].plot.preference == preference)
            return &METRICS[i];
    return NULL;
}
