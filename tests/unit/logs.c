/* Each kind of log, as its tool writes it and as people save it. */
#include "analysis/requests/logs.h"

#include "tests/support/check.h"

#include <math.h>

/* Every log here has one request, which began at 2023-11-14 22:13:20.250 UTC and took 125 ms. */
static const int64_t BEGAN_NS = 1700000000250000000;

static void keep(const struct request *request, void *kept)
{
    *(struct request *)kept = *request;
}

static struct request read_text(const char *text, struct log_options options, GError **error)
{
    struct request request = {0};
    struct log_summary summary;
    options.patterns[options.count++] = scratch_file("log", text);
    if (read_logs(&(struct log_reading){&options, (double)BEGAN_NS, 0, keep, &request}, &summary,
                  error))
        CHECK_EQUAL(summary.requests + summary.malformed, 1);
    return request;
}

static void check_read(const char *text, struct log_options options)
{
    g_autoptr(GError) error = NULL;
    struct request request = read_text(text, options, &error);
    CHECK_HAS(error ? error->message : "no error", "no error");
    CHECK_NEAR((double)(request.start_ns - BEGAN_NS), 0, 1e3);
    CHECK_NEAR(request.duration_ns, 125e6, 1);
}

static void logs_that_say_what_they_mean(void)
{
    /* clang-format off */
    static const char *const logs[] = {
        "0 1 125000 0 1700000000 375000\n",
        "0 1 125000 0 1700000000 375000 17 0",
        "::1 - - [14/Nov/2023:22:13:20 +0000] \"GET /a.123 HTTP/1.1\" 200 5 \"-\" \"x 1.000\" 1700000000.375 0.125\n",
        "ts=1700000000.375 \"GET / HTTP/1.1\" rt=0.125 urt=\"0.100\"\n",
        "timeStamp,elapsed,label,Latency\n1700000000250,125,\"a, \"\"b\"\"\nc\",9\n",
        "timeStamp,elapsed,label\n2023/11/14 22:13:20.250Z,125,a\n",
        "metric_name,timestamp,metric_value\nhttp_reqs,1700000000375000,1.000000\nhttp_req_duration,1700000000375000,125.000000\n",
        "{\"type\":\"Metric\",\"data\":{\"name\":\"http_req_duration\"},\"metric\":\"http_req_duration\"}\n{\"metric\":\"http_req_duration\",\"type\":\"Point\",\"data\":{\"time\":\"2023-11-14T23:13:20.375+01:00\",\"value\":125}}\n",
        "{\"start\":1700000000.25,\"latency_us\":125000}\n",
        "{\"msec\":\"1700000000.375\",\"request_time\":\"0.125\",\"upstream_response_time\":\"-\"}\n",
        "\xef\xbb\xbfLoad test\r\n\r\nEnd Time;Response Time (s)\r\n\"1700000000,375\";0,125\r\n;\r\n",
        "startedAt\tduration\r2023-11-14 22:13:20,250Z\t125 ms\r",
        "start_ms,duration_ms\n\"1,700,000,000,250\",1.25E+2\n",
    };
    /* clang-format on */
    for (size_t i = 0; i < G_N_ELEMENTS(logs); i++)
        check_read(logs[i], (struct log_options){0});
}

static void what_is_ambiguous_names_the_option_that_settles_it(void)
{
    static const struct {
        const char *text, *option;
        struct log_options settled;
    } cases[] = {
        {"start,duration\n1700000000.25,125\n", "--request-unit", {.unit_ns = 1e6}},
        {"time,duration_ms\n1700000000.375,125\n", "--request-time", {.stamp = STAMP_END}},
        {"start,duration_ms\n2023-11-14 23:13:20.250,125\n",
         "--request-clock",
         {.clock = "+01:00"}},
        {"start,latency_ms,duration_ms\n1700000000.25,1,125\n",
         "--request-fields",
         {.fields = "start,Duration (ms)"}},
        {"1700000000.375 \"GET / HTTP/1.1\" 0.100 0.125\n", "--request-fields", {.fields = "1,4"}},
        {"a,b\n1700000000.25,125\n",
         "--request-fields",
         {.fields = "a,b", .unit_ns = 1e6, .stamp = STAMP_START}},
    };
    GError *error = NULL;
    g_setenv("TZ", "CET-1", true);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        read_text(cases[i].text, (struct log_options){0}, &error);
        CHECK_REFUSED(error, cases[i].option);
        check_read(cases[i].text, cases[i].settled);
    }
    read_text("start,duration_ms\n1700000000.25,\"1,250\"\n", (struct log_options){0}, &error);
    CHECK_REFUSED(error, "line 2: `1,250` may have a decimal comma");
    read_text("start;duration_ms\n1700000000;999\n1700000000;1.250\n", (struct log_options){0},
              &error);
    CHECK_REFUSED(error, "may mark thousands");
    read_text("start,duration_ms\n4711.25,125\n", (struct log_options){0}, &error);
    CHECK_REFUSED(error, "--request-clock=monotonic");
    read_text("::1 - - [14/Nov/2023:22:13:20 +0000] \"GET / HTTP/1.1\" 200 5\n",
              (struct log_options){0}, &error);
    CHECK_REFUSED(error, "$request_time");
}

static void a_failed_transaction_is_slower_than_any(void)
{
    static const char *const logs[] = {
        "0 1 skipped 0 1700000000 375000 9\n", "start,duration_ms\n1700000000.25,-\n",
        "timeStamp,elapsed,label,success\n1700000000250,0,5\" disk,false\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(logs); i++)
        CU_ASSERT(isinf(read_text(logs[i], (struct log_options){0}, NULL).duration_ns));
}

CU_TestInfo TESTS[] = {TEST(logs_that_say_what_they_mean),
                       TEST(what_is_ambiguous_names_the_option_that_settles_it),
                       TEST(a_failed_transaction_is_slower_than_any), CU_TEST_INFO_NULL};
