/* Each kind of log, as its tool writes it and as people save it. */
#include "analysis/requests/logs.h"

#include "analysis/requests/holes.h"
#include "tests/support/check.h"

#include <math.h>
#include <unistd.h>
#include <zlib.h>

/* Most logs here have one request, which began at 2023-11-14 22:13:20.250 UTC and took 125 ms. */
static const int64_t BEGAN_NS = 1700000000250000000;

struct found {
    struct request last;
    unsigned failed;
    struct log_summary summary;
};

static void keep(const struct request *request, void *context)
{
    struct found *found = context;
    found->last = *request;
    found->failed += request->failed;
}

static struct found read_files(struct log_options options, GError **error)
{
    struct found found = {0};
    read_logs(&(struct log_reading){&options, (double)BEGAN_NS, 0, keep, &found}, &found.summary,
              error);
    return found;
}

static struct found read_text(const char *text, struct log_options options, GError **error)
{
    options.patterns[options.count++] = scratch_file("log", text);
    return read_files(options, error);
}

/* A failure shows the log. */
static struct found check_counts(const char *text, struct log_options options, unsigned requests,
                                 unsigned failed, unsigned malformed)
{
    g_autoptr(GError) error = NULL;
    struct found found = read_text(text, options, &error);
    bool right = !error && found.summary.requests == requests && found.failed == failed &&
                 found.summary.malformed == malformed;
    CHECK_HAS(right ? "counted rightly" : error ? error->message : text, "counted rightly");
    return found;
}

static void check_last(const char *text, struct found found)
{
    bool right =
        llabs(found.last.start_ns - BEGAN_NS) <= 1000 && fabs(found.last.duration_ns - 125e6) <= 1;
    CHECK_HAS(right ? "timed rightly" : text, "timed rightly");
}

static void check_read(const char *text, struct log_options options)
{
    check_last(text, check_counts(text, options, 1, 0, 0));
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
        "{\"msec\":\"1700000000.375\",\"body_bytes_sent\":\"1700000000\",\"request_time\":\"0.125\"}\n",
        "Nov 14 22:13:20 lb haproxy[7]: ::1:4000 [14/Nov/2023:22:13:20.250] in out/a 0/0/1/99/125 200 75 - - ---- 1/1/0/0/0 0/0 {a b} \"GET / HTTP/1.1\"\n",
        "[2023-11-14T22:13:20.250Z] \"GET / HTTP/1.1\" 200 - 0 75 125 99 \"-\" \"curl\" \"id\" \"host\" \"10.0.0.1:80\"\n",
        "[2023-11-14T22:13:20.250Z] \"GET / HTTP/1.1\" 200 - via_upstream - \"-\" 0 75 125 99 \"-\"\n",
        "::1 - - [14/Nov/2023:22:13:20 +0000] \"GET / HTTP/1.1\" 200 5 start=1700000000250000 duration_us=125000\n",
        "::1 - - [14/Nov/2023:23:13:20.250000 +0100] \"GET /\\\" HTTP/1.1\" 200 5 duration_us=125000\n",
        "level=info start=2023-11-14T22:13:20.25Z msg=\"a request\" took=125ms\n",
        "{\"Duration\":125000000,\"OriginDuration\":9,\"StartLocal\":\"2023-11-14T23:13:20.25+01:00\",\"StartUTC\":\"2023-11-14T22:13:20.25Z\"}\n",
        "{\"seq\":0,\"code\":200,\"timestamp\":\"2023-11-14T22:13:20.25Z\",\"latency\":125000000,\"bytes_out\":0,\"error\":\"\"}\n",
        "1700000000250000000,200,125000000,0,2,,b2s=,,0,GET,http://a/,\n",
        "1700000000250000\t200\t125000\n",
        "1700000000250,125,get,200,OK,users 1-1,text,true,,503\n",
    };
    /* clang-format on */
    g_setenv("TZ", "UTC", true);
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
        {"::1 - - [14/Nov/2023:22:13:20.250000 +0000] \"GET / HTTP/1.1\" 200 5 125000\n",
         "--request-fields=4,8 --request-unit=us",
         {.fields = "4,8", .unit_ns = 1e3}},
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
    read_text("start,duration_ms\n0.25,125\n", (struct log_options){.clock = "monotonic"}, &error);
    CHECK_REFUSED(error, "log the time of day");
    read_text("::1 - - [14/Nov/2023:22:13:20 +0000] \"GET / HTTP/1.1\" 200 5\n",
              (struct log_options){0}, &error);
    CHECK_REFUSED(error, "$request_time");
}

#define JMETER "timeStamp,elapsed,label,responseCode,responseMessage,threadName,success\n"
#define K6 "metric_name,timestamp,metric_value,error_code,expected_response,status\n"
#define K6_POINT                                                                                   \
    "{\"metric\":\"http_req_duration\",\"type\":\"Point\",\"data\":{\"time\":1700000000.375,"      \
    "\"value\":125,\"tags\":"
#define HAPROXY "::1:4000 [14/Nov/2023:22:13:20.250] in out/a 0/0/1/99/125 "
#define ENVOY "[2023-11-14T22:13:20.250Z] \"GET / HTTP/1.1\" "
#define JSON "{\"start\":1700000000.25,\"duration_ms\":125"

static void a_failed_request_is_never_an_answer(void)
{
    /* clang-format off */
    static const struct {
        const char *header, *answered, *failed, *fields;
    } logs[] = {
        {"", "0 1 125000 0 1700000000 375000\n", "0 1 skipped 0 1700000000 375000 9\n", "1,2"},
        {"start,duration_ms\n", "1700000000.25,125\n", "1700000000.25,-\n", "1,2"},
        {"success,start,duration_ms\n", "TRUE,1700000000.25,125\n", "FALSE,1700000000.25,0\n", "2,3"},
        {"start,duration_ms,Error\n", "1700000000.25,125,\n", "1700000000.25,0,refused, twice\n", "1,2"},
        {"start,duration_ms,status\n", "1700000000.25,125,OK\n", "1700000000.25,0,DeadlineExceeded\n", "1,2"},
        {"start,duration_ms,exit_code\n", "1700000000.25,125,0\n", "1700000000.25,0,7\n", "1,2"},
        {"start,duration_ms,http_code\n", "1700000000.25,125,404\n", "1700000000.25,0,000\n", "1,2"},
        {JMETER, "1700000000250,125,5\" disk,503,expected,t,true\n", "1700000000250,0,a,200,OK,t,false\n", "timeStamp,elapsed"},
        {JMETER, "1700000000250,125,a,200,OK,t,true\n", "1700000000250,0,a,500,\"no\n\n# room\",t,false\n", "1,2"},
        {"", "1700000000250|125|a|200|t|true\n", "1700000000250|0|a|200|t|false\n", "1,2"},
        {K6, "http_req_duration,1700000000375,125,1404,true,404\n", "http_req_duration,1700000000375,0,1404,false,404\n", "2,3"},
        {"", K6_POINT "{\"error_code\":\"1404\",\"expected_response\":\"true\"}}}\n", K6_POINT "{\"expected_response\":\"false\"}}}\n", "data.time,data.value"},
        {"", K6_POINT "{}}}\n", K6_POINT "{\"error_code\":\"1212\"}}}\n", "data.time,data.value"},
        {"", "\"GET / HTTP/1.1\" 404 1700000000.375 0.125\n", "\"GET / HTTP/1.1\" 503 1700000000.375 0.000\n", "msec,request_time"},
        {"", "1700000000.375 0.125 500 \"GET / HTTP/1.1\" 200\n", "1700000000.375 0.000 500 \"GET / HTTP/1.1\" 499\n", "1,2"},
        {"", "msec=1700000000.375 rt=0.125 status=200 upstream_status=502, 200\n", "msec=1700000000.375 rt=0.000 status=429\n", "msec,rt"},
        {"", "start=1700000000.25 took=125ms\n", "start=1700000000.25 err=\"no room\" took=0ms\n", "start,took"},
        {"", HAPROXY "302 75 - - LR-- 1/1/0/0/0 0/0\n", HAPROXY "200 75 - - SD-- 1/1/0/0/0 0/0\n", "2,5"},
        {"", HAPROXY "200 75 - - ---- 1/1/0/0/0 0/0\n", HAPROXY "503 75 - - ---- 1/1/0/0/0 0/0\n", "2,5"},
        {"", ENVOY "200 DI 0 75 125 9\n", ENVOY "0 - 0 0 0 -\n", "1,7"},
        {"", ENVOY "200 - 0 75 125 9\n", ENVOY "200 UC,URX 0 0 0 -\n", "1,7"},
        {"", "1700000000250000\t200\t125000\n", "1700000000250000\t-1\t0\n", "1,3"},
        {"", "1700000000250000000,200,125000000,0,2,,,,0\n", "1700000000250000000,0,9,0,0,\"dial: \"\"a\"\", refused\",,,1\n", "1,3"},
        {"", JSON ",\"error\":null,\"errors\":[]}\n", JSON ",\"error\":{\"message\":\"no room\"}}\n", "start,duration_ms"},
        {"", JSON "}\n", "{\"start\":1700000000.25,\"err\":\"refused\"}\n", "start,duration_ms"},
        {"", JSON ",\"DownstreamStatus\":200,\"OriginStatus\":0}\n", JSON ",\"DownstreamStatus\":502}\n", "start,duration_ms"},
        {"", JSON ",\"res\":{\"statusCode\":200}}\n", JSON ",\"res\":{\"statusCode\":500}}\n", "start,duration_ms"},
    };
    /* clang-format on */
    g_setenv("TZ", "UTC", true);
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(logs); i++) {
        const char *answered = logs[i / 2].answered;
        g_autofree char *text =
            g_strconcat(logs[i / 2].header, answered, logs[i / 2].failed, answered, NULL);
        struct log_options options = {.fields = i % 2 ? logs[i / 2].fields : NULL};
        check_last(text, check_counts(text, options, 3, 1, 0));
    }
    check_counts("start,duration_ms,fine\n1700000000.25,1,no\n1700000000.25,1,yes\n",
                 (struct log_options){.fields = "1,2,fine"}, 2, 1, 0);
    /* A status of 0 is no answer where the others are of HTTP, which the first line cannot know. */
    check_counts("start,duration_ms,status\n1700000000,1,0\n1700000000,1,200\n1700000000,1,0\n",
                 (struct log_options){0}, 3, 1, 1);
    check_counts("start,duration_ms,success\n1700000000,1,true\n1700000000,1,FALSCH\n",
                 (struct log_options){0}, 1, 0, 1);
}

static void fields_are_found_wherever_a_line_has_them(void)
{
    /* clang-format off */
    static const struct {
        const char *one, *other, *fields;
    } logs[] = {
        {"msec=1700000000.375 upstream_response_time=0.1 request_time=0.125\n", "msec=1700000000.375 upstream_response_time=0.100, 0.020 : - request_time=0.125\n"},
        {"1700000000.375 10.0.0.1:80 0.120 0.125\n", "1700000000.375 10.0.0.1:80, [::1]:80 0.100, 0.020 0.125\n", "1,4"},
        {"1700000000.375 0.125 0.126\n", "1700000000.375 0.100, 0.025 : - 0.126\n", "1,2"},
        {"::1 - - [14/Nov/2023:22:13:20 +0000] \"GET / HTTP/1.1\" 200 6 \"a\" 1700000000.375 0.125\n", "::1 - first last [14/Nov/2023:22:13:20 +0000] \"GET / HTTP/1.1\" 200 6 \"a \\\"b\\\" c\" 1700000000.375 0.125\n"},
        {"1700000000.375 - 0.125 200\n", "1700000000.375 first last 0.125 200\n"},
        {JSON "}\n", "{\"duration_ms\":125,\"user\":\"a\",\"start\":1700000000.25}\n"},
    };
    /* clang-format on */
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(logs); i++) {
        const char *lines[] = {logs[i / 2].one, logs[i / 2].other};
        g_autofree char *text = g_strconcat(lines[i % 2], lines[!(i % 2)], NULL);
        check_last(text,
                   check_counts(text, (struct log_options){.fields = logs[i / 2].fields}, 2, 0, 0));
    }
    check_counts("start,path,duration_ms\n1700000000,/a,125\n1700000000,/a,1,125\n",
                 (struct log_options){0}, 1, 0, 1);
}

static void other_lines_are_no_requests(void)
{
    /* clang-format off */
    static const char *const logs[] = {
        "Starting\n{\"start\":1700000000,\"msg\":\"ready\"}\n" JSON "}\n{\"start\":1700000001,\"msg\":\"cache refreshed\"}\n  at main\n",
        "start=1700000000.25 took=125ms\nstart=1700000001 msg=\"cache refreshed\"\n",
        "\"GET / HTTP/1.1\" 200 1700000000.375 0.125\n2023/11/14 22:13:21 [warn] 7#7: buffered, request: \"GET / HTTP/1.1\"\n",
        "start,duration_ms\n1700000000.25,125\nstart,duration_ms\n",
        JMETER "1700000000250,125,a,200,OK,t,true\n1700000000250,900,visit,200,\"Number of samples in transaction : 1, number of failing samples : 0\",t,true\n",
        JMETER "1700000000250,125,a,200,OK,t,true\n1700000000250,5,a-0,302,OK,t,true\n1700000000255,120,a-1,200,OK,t,true\n1700000000255,9,a-1-0,200,OK,t,true\n",
    };
    /* clang-format on */
    for (size_t i = 0; i < G_N_ELEMENTS(logs); i++)
        check_read(logs[i], (struct log_options){0});
    check_read(K6 "http_req_duration,1700000000375,125,,true,200\ndata_sent,1700000000375,900,,,\n",
               (struct log_options){.fields = "timestamp,metric_value"});
    check_counts(JMETER "1700000000250,9,a,200,OK,t,true\n1700000000259,9,a-1,200,OK,t,true\n"
                        "1700000000260,9,a-1-0,200,OK,u,true\n",
                 (struct log_options){0}, 3, 0, 0);
    check_counts(JMETER "0,0,a,500,no,t,false\n1700000000250,125,a,200,OK,t,true\n",
                 (struct log_options){0}, 1, 0, 1);
}

static void the_times_of_hey_count_from_the_clients_start(void)
{
    const char *text = "response-time,DNS+dialup,status-code,offset\n0.1250,0.0,200,0.2500\n";
    struct log_options options = {1, {scratch_file("log", text)}};
    struct found found = {0};
    GError *error = NULL;
    g_autoptr(GArray) starts = g_array_new(false, false, sizeof(int64_t));
    g_array_append_val(starts, (int64_t){BEGAN_NS - 250000000});
    read_logs(&(struct log_reading){&options, (double)BEGAN_NS, 0, keep, &found, starts},
              &found.summary, NULL);
    check_last(text, found);
    read_files(options, &error);
    CHECK_REFUSED(error, "--client");
}

static char *many_requests(unsigned count)
{
    GString *text = g_string_new("start,duration_ms,label\n");
    for (unsigned i = 0; i < count; i++)
        g_string_append_printf(text, "1700000000.%06u,125,\xf0\x9f\x8f\xb4\n", i);
    return g_string_free(text, false);
}

static void a_quote_that_is_never_closed_loses_no_line_in_silence(void)
{
    GError *error = NULL;
    g_autofree char *many = many_requests(5),
                    *text = g_strconcat(many, "1700000000,1,\"a\n", many, NULL);
    read_text(text, (struct log_options){0}, &error);
    CHECK_REFUSED(
        error, "7 lines cannot be read as a time, a duration and an outcome, the first at line 7;");
}

static void check_file(const char *path, unsigned requests)
{
    g_autoptr(GError) error = NULL;
    struct found found = read_files((struct log_options){1, {path}}, &error);
    CHECK_HAS(error ? error->message : "no error", "no error");
    CHECK_EQUAL(found.summary.requests, requests);
    CHECK_EQUAL(found.summary.malformed, 0);
}

static void files_are_read_as_they_are_left(void)
{
    enum { COUNT = 40000, HOLE_BYTES = 3 << 20 };
    g_autofree char *text = many_requests(COUNT), *plain = g_strdup(scratch_file("a", text));
    g_autofree char *packed = g_strdup(scratch_path("a.1.gz"));
    for (int i = 0; i < 2; i++) {
        gzFile file = gzopen(packed, "a1");
        gzputs(file, text);
        gzclose(file);
    }
    check_file(packed, 2 * COUNT);

    FILE *holed = fopen(scratch_path("holed"), "w");
    g_assert(holed);
    fseek(holed, HOLE_BYTES, SEEK_SET);
    fputs(text, holed);
    fclose(holed);
    check_file(scratch_path("holed"), COUNT);

    /* With one of these titles, some pair of surrogates lies across the end of a chunk. */
    for (int shift = 0; shift < 26; shift++) {
        size_t bytes;
        g_autofree char *some = many_requests(2000);
        g_autofree char *titled = g_strdup_printf("\xef\xbb\xbf#%*s\n%s", shift, "", some);
        g_autofree char *wide =
            g_convert(titled, -1, shift % 2 ? "UTF-16BE" : "UTF-16LE", "UTF-8", NULL, &bytes, NULL);
        g_file_set_contents_full(scratch_path("wide"), wide, (gssize)bytes, 0, 0600, NULL);
        check_file(scratch_path("wide"), 2000);
    }

    GError *error = NULL;
    read_files((struct log_options){2, {plain, packed}}, &error);
    CHECK_REFUSED(error, "a.1.gz is a copy of");
    CHECK_EQUAL(symlink(plain, scratch_path("link")), 0);
    CHECK_EQUAL(
        read_files((struct log_options){2, {plain, scratch_path("link")}}, NULL).summary.requests,
        COUNT);
}

static double hole_in(const char *picture, uint64_t requests)
{
    struct activity samples[32];
    size_t count = strlen(picture);
    for (size_t i = 0; i < count; i++)
        samples[i] = (struct activity){(int64_t)i, picture[i] != ' ', g_ascii_isalpha(picture[i]),
                                       picture[i] == 'L' ? 0 : (int64_t)i};
    return share_in_holes(samples, count, requests);
}

/* r has requests, L ends a long one, a dot is busy and silent, and a space is idle. */
static void a_hole_is_silence_that_nothing_explains(void)
{
    CHECK_EQUAL(hole_in("rrrr..rrrr", 1000), 0.2);
    CHECK_EQUAL(hole_in(".rrrrrrr..", 10), 0.3);
    CHECK_EQUAL(hole_in("rrrr  rrrr", 1000), 0);
    CHECK_EQUAL(hole_in("rrrr..Lrrr", 1000), 0);
    CHECK_EQUAL(hole_in("rrrr..rrrL", 1000), 0.2);
    CHECK_EQUAL(hole_in("r.r..rr.rr", 10), 0);
}

CU_TestInfo TESTS[] = {TEST(logs_that_say_what_they_mean),
                       TEST(what_is_ambiguous_names_the_option_that_settles_it),
                       TEST(a_failed_request_is_never_an_answer),
                       TEST(fields_are_found_wherever_a_line_has_them),
                       TEST(other_lines_are_no_requests),
                       TEST(the_times_of_hey_count_from_the_clients_start),
                       TEST(a_quote_that_is_never_closed_loses_no_line_in_silence),
                       TEST(files_are_read_as_they_are_left),
                       TEST(a_hole_is_silence_that_nothing_explains),
                       CU_TEST_INFO_NULL};
