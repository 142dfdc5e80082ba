/* Response time, of a simulated queue whose percentiles are known. */
#include "analysis/assess/budget.h"
#include "analysis/assess/compare/comparison.h"
#include "analysis/requests/options.h"
#include "tests/support/check.h"
#include "tests/support/simulation.h"

#include <inttypes.h>
#include <math.h>

/* One server, with random arrivals and service times. Its response times are exponential, with a
 * mean of 1 / (service rate - arrival rate). Times are in microseconds. */
struct queue {
    double gap_us, service_us, slowdown;
    double pause_us; /* of the sampler, at each end of a sample */
    double failed;   /* a share of the requests */
    double stalls;   /* the share of them that take 20 times as long, and hold up no other */
    bool same_cost;  /* its CPU time shows no slowdown */
    GRand *random;
    FILE *log;
    double arrival_us, free_us;
    uint64_t epoch_us;
};

static const double SETTLE_US = 5000;

static double service_at(const struct queue *queue, double bytes)
{
    return queue->service_us * (1 + (queue->slowdown - 1) * bytes / (2 * SIMULATED_STEP_BYTES));
}

static double exponential(GRand *random, double mean)
{
    return -mean * log(1 - g_rand_double(random));
}

static void serve_until(struct queue *queue, double end_us, double service_us)
{
    while (queue->arrival_us < end_us) {
        queue->free_us =
            fmax(queue->free_us, queue->arrival_us) + exponential(queue->random, service_us);
        double took_us = queue->free_us - queue->arrival_us;
        took_us *= queue->stalls > 0 && g_rand_double(queue->random) < queue->stalls ? 20 : 1;
        uint64_t ended_us = queue->epoch_us + llround(queue->arrival_us + took_us);
        g_autofree char *took = g_rand_double(queue->random) < queue->failed
                                    ? g_strdup("failed")
                                    : g_strdup_printf("%.0f", took_us);
        fprintf(queue->log, "0 0 %s 0 %" PRIu64 " %" PRIu64 "\n", took, ended_us / 1000000,
                ended_us % 1000000);
        queue->arrival_us += exponential(queue->random, queue->gap_us);
    }
    queue->free_us = fmax(queue->free_us, end_us) + queue->pause_us;
}

static bool serve_visit(const PerfCtrDump *frame, void *context, G_GNUC_UNUSED GError **error)
{
    struct queue *queue = context;
    if (!frame_is_measurement(frame) || is_clock_test(frame))
        return true;
    if (!queue->epoch_us)
        queue->epoch_us = frame->wall_clock_ns / 1000 - (uint64_t)SETTLE_US;
    double start_us = (double)(frame->wall_clock_ns - queue->epoch_us * 1000) / 1e3,
           service_us = service_at(queue, frame_requested_bytes(frame));
    serve_until(queue, start_us, service_us);
    serve_until(queue, start_us + (double)frame->elapsed_ns / 1e3, service_us);
    return true;
}

static Assessment *serve(struct queue queue, int seed, unsigned sweeps)
{
    static struct log_options logs = {1};
    const char *path = scratch_path("service.pb");
    remove(path);
    simulate_to_file(&(struct simulation){.seed = seed,
                                          .sweeps = sweeps,
                                          .sizes = 3,
                                          .slowdown = queue.same_cost ? 1 : queue.slowdown},
                     path, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(Reader) reader = reader_open(path, NULL);
    queue.random = random;
    queue.log = fopen(logs.patterns[0] = scratch_path("service.log"), "w");
    g_assert(queue.log);
    reader_each(reader, serve_visit, &queue, NULL);
    fclose(queue.log);
    return assess(curve_read(reader, &(struct analysis_options){.logs = &logs}, NULL));
}

static const struct queue USUAL = {
    .gap_us = 125, .service_us = 40, .slowdown = 1.5, .pause_us = 300};

static void intervals_cover_the_truth_despite_the_samplers_pauses(void)
{
    enum { TRIALS = 80 };
    static const double beyond[PERCENTILES] = {0.5, 0.1, 0.01};
    double covered[PERCENTILES] = {0}, ratios_covered[PERCENTILES] = {0}, error = 0, drifts = 0;
    for (int seed = 1; seed <= TRIALS; seed++) {
        g_autoptr(Assessment) found = serve(USUAL, seed, 48);
        double baseline_us = 1 / (1 / USUAL.service_us - 1 / USUAL.gap_us);
        EACH_POINT (point, found->curve) {
            const struct response *response = &point->response;
            double mean_us =
                1 / (1 / service_at(&USUAL, point->requested_bytes) - 1 / USUAL.gap_us);
            for (size_t i = 0; i < PERCENTILES; i++) {
                double truth_ns = -1e3 * mean_us * log(beyond[i]);
                covered[i] +=
                    response->at[i].low_ns <= truth_ns && truth_ns <= response->at[i].high_ns;
                error += i == P99 ? response->at[i].ns / truth_ns - 1 : 0;
                ratios_covered[i] += response->ratios[i].low <= mean_us / baseline_us &&
                                     mean_us / baseline_us <= response->ratios[i].high;
            }
            drifts += response->drifts;
        }
    }
    for (size_t i = 0; i < PERCENTILES; i++) {
        CHECK_BETWEEN(covered[i] / (3 * TRIALS), 0.9, 1);
        CHECK_BETWEEN(ratios_covered[i] / (2 * TRIALS), 0.9, 1);
    }
    CHECK_NEAR(error / (3 * TRIALS), 0, 0.02);
    CHECK_BETWEEN(drifts, 0, 2);
}

static bool is_within(const Assessment *assessment, double most_ns)
{
    struct budget_result result = check_p99(assessment, most_ns, NAN, (struct budget_rules){0});
    g_free(result.text);
    return result.met;
}

static void a_tail_that_cannot_be_told_is_null_and_passes_nothing(void)
{
    const struct {
        struct queue queue;
        unsigned tail;
    } cases[] = {
        {{.gap_us = 2000, .service_us = 40, .slowdown = 1.5}, TAIL_TOO_FEW},
        {{.gap_us = 125, .service_us = 40, .slowdown = 1.5, .failed = 0.02}, TAIL_UNANSWERED},
        {{.gap_us = 125, .service_us = 40, .slowdown = 1.5, .pause_us = 7000}, TAIL_OVERRAN}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Assessment) found = serve(cases[i].queue, 1, 48);
        const struct response *response = &found->curve->points[2].response;
        CHECK_EQUAL(response->tail, cases[i].tail);
        CU_ASSERT(isnan(response->at[P99].ns) && !is_within(found, 1e12));
    }
}

static void a_queue_that_outlasts_its_visits_is_doubted(void)
{
    g_autoptr(Assessment) found =
        serve((struct queue){.gap_us = 50, .service_us = 36, .slowdown = 1.45}, 1, 200);
    CHECK_HAS(first_doubt(found) ? first_doubt(found)->code : "none", "queue-unsettled");
    CU_ASSERT_FALSE(is_within(found, 1e12));
}

static void a_sure_rise_is_the_verdict_and_chance_is_not(void)
{
    g_autoptr(Assessment) found = serve(
        (struct queue){.gap_us = 125, .service_us = 40, .slowdown = 1.5, .same_cost = true}, 1, 96);
    CHECK_EQUAL(found->verdict, VERDICT_SENSITIVE);
    CHECK_HAS(found->sentence, "it answers later: its p99 is");
    CHECK_EQUAL(found->safe_bytes, 0);
    for (int seed = 1; seed <= 20; seed++) {
        g_autoptr(Assessment) flat =
            serve((struct queue){.gap_us = 125, .service_us = 40, .slowdown = 1}, seed, 48);
        CHECK_EQUAL(flat->verdict, VERDICT_INSENSITIVE);
    }
}

static void a_lower_percentile_leads_until_the_run_is_long_enough(void)
{
    const struct {
        struct queue queue;
        const char *code;
    } cases[] = {
        {{.gap_us = 1000, .service_us = 100, .slowdown = 1}, "no-p99"},
        {{.gap_us = 250, .service_us = 20, .slowdown = 1, .stalls = 0.012}, "no-p99-ratio"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        enum { SWEEPS = 32 };
        g_autoptr(Assessment) found = serve(cases[i].queue, 2, SWEEPS);
        const struct response *response = &found->curve->points[2].response;
        const Finding *finding = findings_with_code(found->findings, cases[i].code);
        CU_ASSERT(isnan(response->ratios[P99].value));
        CHECK_HAS(found->sentence, "Response time: its p90 is");
        CHECK_HAS(finding ? finding->remedy : "", "measure for about");
        g_autoptr(Assessment) longer =
            serve(cases[i].queue, 2, (unsigned)ceil(SWEEPS * requests_for_p99(response)));
        CU_ASSERT(isfinite(longer->curve->points[2].response.ratios[P99].value));
    }
}

static enum outcome_of_comparison compare_to_usual(struct queue queue)
{
    Assessment *usual = serve(USUAL, 1, 96);
    g_autoptr(Comparison) comparison = compare_curves(
        usual, serve(queue, 2, 96), (struct comparison_rules){0.05, 1, 1U << GATE_P99}, NULL);
    return comparison->outcome;
}

static void the_p99_is_gated(void)
{
    g_autoptr(Assessment) found = serve(USUAL, 1, 96);
    CU_ASSERT(is_within(found, 650e3) && !is_within(found, 450e3)); /* it is 531 us at most */
    CHECK_EQUAL(compare_to_usual(USUAL), COMPARED_SAME);
    CHECK_EQUAL(compare_to_usual((struct queue){.gap_us = 125, .service_us = 50, .slowdown = 1.5}),
                COMPARED_WORSE);
    CHECK_EQUAL(compare_to_usual((struct queue){.gap_us = 2000, .service_us = 40, .slowdown = 1.5}),
                COMPARED_UNDECIDED);
}

CU_TestInfo TESTS[] = {TEST(intervals_cover_the_truth_despite_the_samplers_pauses),
                       TEST(a_tail_that_cannot_be_told_is_null_and_passes_nothing),
                       TEST(a_queue_that_outlasts_its_visits_is_doubted),
                       TEST(a_sure_rise_is_the_verdict_and_chance_is_not),
                       TEST(a_lower_percentile_leads_until_the_run_is_long_enough),
                       TEST(the_p99_is_gated),
                       CU_TEST_INFO_NULL};
