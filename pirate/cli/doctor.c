#include "analysis/findings/wording.h"
#include "analysis/show/report/report.h"
#include "base/text.h"
#include "pirate/cli/command.h"
#include "pirate/doctor/machine_trial.h"
#include "pirate/doctor/probe_trial.h"
#include "pirate/machine/host.h"
#include "pirate/options/units.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

enum { KEY_JSON = 0x100, KEY_CACHE_SIZE };

/* Findings go into the JSON document, and are printed from there. A NULL advice means all is well.
 */
G_GNUC_PRINTF(4, 5)
static void find(json_t *document, const char *topic, const char *advice, const char *format, ...)
{
    DECLARE_FORMATTED(text, format);
    json_array_append_new(json_object_get(document, "findings"),
                          json_pack("{ss sb so so}", "topic", topic, "ok", advice == NULL, "text",
                                    json_text(text), "advice", json_text(advice)));
}

static void about_topology(json_t *document, const Rig *rig)
{
    const struct placement *placement = &rig->placement;
    g_autofree char *target = cpus_text(&placement->target),
                    *pirates = cpus_text(&placement->pirates);
    json_object_set_new(document, "cache",
                        cache_json(placement->cache.size_bytes, placement->cache.ways,
                                   placement->cache.line_bytes));
    find(document, "topology",
         placement->sibling ? "A pirate must share the target's core: add --allow-sibling, or use "
                              "a machine with two cores."
         : placement->cache.ways
             ? NULL
             : "The number of ways is unknown: use --sizes, or supply --cache-ways.",
         "%s of last-level cache, %u ways; target on CPU %s, pirates on CPU %s",
         text_bytes((double)placement->cache.size_bytes).text, placement->cache.ways, target,
         pirates);
}

static void about_counters(json_t *document, const struct counter_plan *plan)
{
    static const char *const texts[] = {
        "hardware counters work",
        "software events only: work comes from progress points, I/O or whole runs",
        "no perf events: work comes from progress points, I/O or whole runs"};
    const char *shortfall =
        plan->backend == BACKEND_HARDWARE ? plan->dropped : plan->shortfall[plan->backend - 1];
    g_autofree char *advice = shortfall ? g_strdup_printf("For more: %s.", shortfall) : NULL;
    json_object_set_new(document, "counters", json_string(backend_name(plan->backend)));
    find(document, "counters", advice, "%s", texts[plan->backend]);
    if (plan->backend == BACKEND_HARDWARE && !plan->counts_kernel)
        find(document, "permission",
             "For programs that live in system calls: `sudo sysctl kernel.perf_event_paranoid=1`.",
             "time in the kernel is not counted");
}

static void about_occupancy(json_t *document, const struct probe_trial *found,
                            const GError *obstacle)
{
    const double MOST_ERROR = 0.15;
    double error = found->measured_bytes / found->known_bytes - 1;
    char scope[8];
    read_small_file(scope, sizeof scope, "/proc/sys/kernel/yama/ptrace_scope");
    json_object_set_new(document, "occupancy", json_boolean(!obstacle));
    json_object_set_new(document, "working_set_error", json_measure(error));
    if (obstacle)
        find(document, "occupancy", "Curves work without it, but no working set can be given.",
             "what a target holds cannot be measured, because %s", obstacle->message);
    else if (isnan(error))
        find(document, "occupancy", "Try again when the host is quieter.",
             "a known working set of %s could not be measured",
             text_bytes(found->known_bytes).text);
    else
        find(document, "occupancy",
             fabs(error) <= MOST_ERROR ? NULL
                                       : "Working sets may be as far off here. Other tenants may "
                                         "have filled the cache, so try again later.",
             "a known working set of %s was measured as %s, an error of %+.0f%%",
             text_bytes(found->known_bytes).text, text_bytes(found->measured_bytes).text,
             100 * error);
    g_autofree char *cause = found->obstacle ? finding_text(found->obstacle) : NULL,
                    *remedy = found->obstacle ? finding_advice(found->obstacle) : NULL;
    if (cause)
        find(document, "occupancy", remedy, "%s", cause);
    if (!obstacle && number_after(scope, "") > 0 && geteuid() != 0)
        find(document, "occupancy", "For the rest: `sudo sysctl kernel.yama.ptrace_scope=0`.", "%s",
             number_after(scope, "") == 1
                 ? "it works for a command that pirate starts, but not with -p"
                 : "only root may read another process's memory");
}

static void about_misses(json_t *document, const struct probe_trial *found)
{
    const double MOST_ERROR = 0.25, MILLION = 1e6;
    double error = found->measured_misses / found->known_misses - 1;
    g_autofree char *counted =
        isnan(found->counted_misses)
            ? g_strdup("")
            : g_strdup_printf("; hardware counters gave %s million",
                              text_number(found->counted_misses / MILLION).text);
    json_object_set_new(document, "misses_error", json_measure(error));
    if (isfinite(error))
        find(document, "misses",
             fabs(error) <= MOST_ERROR ? NULL : "Misses and pace may be as far off here.",
             "a known %s million a second were measured as %s million, an error of %+.0f%%%s",
             text_number(found->known_misses / MILLION).text,
             text_number(found->measured_misses / MILLION).text, 100 * error, counted);
    else if (isfinite(found->measured_bytes))
        find(document, "misses", "Programs with no measure of work need whole runs here.",
             "probes cannot follow what a program touches");
}

static void about_probes(json_t *document, Rig *rig)
{
    g_autoptr(GError) obstacle = NULL;
    struct probe_trial found = try_probes(rig, &obstacle);
    about_occupancy(document, &found, obstacle);
    about_misses(document, &found);
    finding_free(found.obstacle);
}

static void about_pirates(json_t *document, Rig *rig)
{
    struct machine_trial found = try_machine(rig);
    double cache_bytes = (double)rig->placement.cache.size_bytes;
    json_object_update_new(
        document,
        json_pack("{sb so so so ss so so so}", "huge_pages", rig->huge_pages, "hit_ns",
                  json_measure(found.hit_ns), "memory_ns", json_measure(found.miss_ns),
                  "capacity_bytes", json_whole(found.capacity_bytes), "kernel",
                  pool_kernel(rig->pool)->name, "shared", json_measure(found.shared_share),
                  "shared_with_retry", json_measure(found.reunited_share), "noise",
                  json_measure(found.noise)));
    find(document, "huge pages",
         rig->huge_pages ? NULL
                         : "Pirates hold more with them: `echo madvise | sudo tee "
                           "/sys/kernel/mm/transparent_hugepage/enabled`.",
         "%s", rig->huge_pages ? "the pirates have them" : "none");
    if (isnan(found.hit_ns)) {
        find(document, "latency",
             "Without hardware counters no point can be trusted; use another machine.",
             "a timed load does not tell the cache from memory");
    } else {
        find(document, "latency", NULL,
             "%s from the cache, %s from memory, with the timer's own cost%s",
             text_duration(found.hit_ns).text, text_duration(found.miss_ns).text,
             pool_latency(rig->pool)->batch > 1 ? ", timed in batches" : "");
        find(document, "hold",
             found.capacity_bytes >= cache_bytes / 4
                 ? NULL
                 : "Add pirates with -j, or use a host with fewer tenants.",
             "the pirates hold %s of %s (%s loop)", text_bytes(found.capacity_bytes).text,
             text_bytes(cache_bytes).text, pool_kernel(rig->pool)->name);
        find(document, "sharing",
             found.reunited_share >= 0.5
                 ? NULL
                 : "Expect rejected samples; try again, or use dedicated cores.",
             "the CPUs shared a cache in %.0f%% of checks, and in %.0f%% with the retry",
             100 * found.shared_share, 100 * found.reunited_share);
    }
    about_probes(document, rig);
    find(document, "noise",
         found.noise < 0.1 && found.pirate_lost_share < 0.1
             ? NULL
             : "Stop other programs, or measure for longer.",
         "one computation varies by ±%.1f%%; a pirate lost %.1f%% of its time", 100 * found.noise,
         100 * found.pirate_lost_share);
}

static void about_settings(json_t *document, int cpu, int spinning)
{
    char governor[64];
    bool governed = read_small_file(governor, sizeof governor,
                                    "/sys/devices/system/cpu/cpu%d/cpufreq/scaling_governor", cpu);
    double quota = host_cpu_quota("");
    json_object_set_new(document, "governor", json_text(governed ? g_strchomp(governor) : NULL));
    json_object_set_new(document, "cpu_quota", json_measure(quota));
    find(document, "governor",
         !governed || strcmp(governor, "performance") == 0
             ? NULL
             : "For steadier clocks: `sudo cpupower frequency-set -g performance`.",
         "%s", governed ? governor : "none that this system can see");
    g_autofree char *advice = g_strdup_printf(
        "Spinning pirates would use it up: raise it to %d CPUs, as with `docker run --cpus=%d`.",
        spinning, spinning);
    find(document, "CPU quota", quota < spinning ? advice : NULL,
         isinf(quota) ? "none" : "%.2f CPUs", quota);
}

static json_t *examine(const struct settings *settings)
{
    static const char *const unknown[] = {
        "cache",       "counters", "huge_pages",        "hit_ns", "memory_ns", "capacity_bytes",
        "kernel",      "shared",   "shared_with_retry", "noise",  "occupancy", "working_set_error",
        "misses_error"};
    json_t *document = json_pack("{si s[]}", "schema", REPORT_SCHEMA, "findings");
    for (size_t i = 0; i < G_N_ELEMENTS(unknown); i++)
        json_object_set_new(document, unknown[i], json_null());
    g_autoptr(GError) error = NULL;
    g_autoptr(Rig) rig = rig_plan(settings, &error);
    if (rig)
        about_topology(document, rig);
    bool started = rig && rig_start(rig, &error);
    json_object_set_new(document, "can_measure", json_boolean(started));
    if (started) {
        about_counters(document, &rig->plan);
        about_pirates(document, rig);
        g_autoptr(Findings) findings = rig_findings(rig);
        EACH_FINDING (finding, findings) {
            g_autofree char *text = finding_text(finding), *advice = finding_advice(finding);
            find(document, "plan", advice, "%s", text);
        }
    } else {
        find(document, "topology", error->message, "nothing can be measured here");
    }
    about_settings(document, rig ? cpus_first(&rig->placement.target) : 0,
                   rig ? 1 + CPU_COUNT(&rig->placement.pirates) : 2);
    return document;
}

static void print_findings(const json_t *document)
{
    const json_t *findings = json_object_get(document, "findings");
    bool colour = wants_colour(stdout);
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        const char *advice = json_string_value(json_object_get(finding, "advice"));
        g_autofree char *lead = g_strdup_printf(
            "%s %-12s", advice ? "!!" : "ok", json_string_value(json_object_get(finding, "topic")));
        print_paragraph(stdout, colour, advice ? TONE_DOUBT : TONE_PLAIN, lead,
                        json_string_value(json_object_get(finding, "text")));
        if (advice)
            print_paragraph(stdout, colour, TONE_PLAIN, "               ", advice);
    }
}

struct arguments {
    struct settings settings;
    bool json;
    GError *error;
};

static error_t parse(int key, char *text, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    arguments->json |= key == KEY_JSON;
    if (key == KEY_CACHE_SIZE)
        return parsed(parse_size("--cache-size", text,
                                 &arguments->settings.placement.geometry.size_bytes,
                                 &arguments->error));
    return key == KEY_JSON ? 0 : ARGP_ERR_UNKNOWN;
}

int doctor_main(int argc, char **argv)
{
    static const struct argp_option options[] = {{"json", KEY_JSON, NULL, 0, "As JSON", 0},
                                                 {"cache-size", KEY_CACHE_SIZE, "SIZE", 0,
                                                  "Override or supply the last-level cache's size",
                                                  0},
                                                 {0}};
    static const struct argp argp = {options, parse, NULL,
                                     "Say what this machine can measure. It changes nothing."};
    struct arguments arguments = {.settings = {.placement.allow_sibling = true,
                                               .counters.backend = BACKEND_AUTO,
                                               .work.kind = WORK_AUTO,
                                               .no_reference = true}};
    bool well = parse_arguments(&argp, argc, argv, &arguments, &arguments.error);
    g_clear_error(&arguments.error);
    if (!well)
        return EXIT_BAD_INPUT;
    json_auto_t *document = examine(&arguments.settings);
    if (arguments.json)
        json_print(stdout, json_incref(document), true);
    else
        print_findings(document);
    return 0;
}
