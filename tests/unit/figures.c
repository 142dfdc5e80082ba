#include "analysis/samples/work.h"
#include "pirate/figures/capture.h"
#include "pirate/figures/numbers.h"
#include "tests/support/check.h"

#include <fcntl.h>
#include <unistd.h>

static double figure_in(const char *pattern, const char *output, GError **error)
{
    g_autoptr(GRegex) compiled = figure_pattern(pattern, NULL);
    struct printed_number number;
    bool matched;
    return find_figure(compiled, output, &matched, &number, error) ? number.value : NAN;
}

static void numbers_are_read_as_programs_print_them(void)
{
    static const struct {
        const char *pattern, *output;
        double value;
    } cases[] = {
        {"got (.*)", "got 1,234,567", 1234567},
        {"got (.*)", "got 1,234.5\r\n", 1234.5},
        {"got (.*)", "got 1_000_000", 1e6},
        {"got (.*)", "got 1.2e6", 1.2e6},
        {"got (.*)", "got 1.2E-03 s", 1.2e6},
        {"got (.*)", "got 3.4M", 3.4e6},
        {"got (.*)", "got 12 kops/s", 12e3},
        {"got (.*)", "got 2 MiB/sec", 0x1p21},
        {"got (.*)", "got 12 Messages", 12},
        {"got (.*)", "got 5 ops/ms", 5000},
        {"got (.*)", "got 12 us", 12e3},
        {"got (.*)", "got 12µs", 12e3},
        {"got (.*)", "got 1.1 ms", 1.1e6},
        {"got (.*)", "got 1.1 msec per loop", 1.1e6},
        {"got (.*)", "got 2 seconds", 2e9},
        {"got (.*)", "got 7 samples", 7},
        {"got (.*)", "got 1m30.5s", 90.5e9},
        {"got (.*)", "got 1h2m3s", 3723e9},
        {"got (.*)", "got 1:02.5", 62.5e9},
        {"got (.*)", "got 1:02:03", 3723e9},
        {"got (.*)", "got .5", 0.5},
        {"got (.*)", "got 1.02 Mpps", 1.02e6},
        {"got (.*)", "got 870 Kkeys/s", 870e3},
        {"avg (\\d+)", "avg 1234 min 1100", 1234},
        {"\\d+ (\\d+) ops", "4 567 ops", 567},
        {"got (.*)", "got 42.", 42},
        {"got ([0-9.]+)", "got 1.1 ms", 1.1e6},
        {"got (\\d+)", "got 1,234", 1234},
        {"(\\d+) ops", "1,234,567 ops", 1234567},
        {"([\\d.]+) ops", "1.5e+06 ops", 1.5e6},
        {"^x,(\\d+),", "x,100,200", 100},
        {"^x,\\d+,(\\d+)", "x,100,200", 200},
        {"\\d+ ops", "3 ops\n4 ops\n", 4},
        {"(\\d+)$", "first 1\r\nlast 2\r\n", 2},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        check_between(figure_in(cases[i].pattern, cases[i].output, NULL), cases[i].value * 0.999999,
                      cases[i].value * 1.000001, cases[i].output, __FILE__, __LINE__);
}

static void what_is_ambiguous_is_refused(void)
{
    static const char *const cases[][2] = {{"got 1,5", "LC_ALL=C"},
                                           {"got 0,123", "LC_ALL=C"},
                                           {"got 1.234,5", "LC_ALL=C"},
                                           {"got 1.234.567", "LC_ALL=C"},
                                           {"got 3m", "milli, million or minutes"},
                                           {"got 1 234 567", "more than one number"},
                                           {"got 2 min 30 s", "two parts"},
                                           {"1 234 567 ops", "last group"},
                                           {"got 0.000", "above zero"},
                                           {"got -4", "above zero"},
                                           {"got nan", "no number"},
                                           {"nothing", "nothing matches"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = NULL;
        CU_ASSERT(isnan(figure_in("(?|got (.*)|(\\d+) ops)", cases[i][0], &error)));
        CHECK_REFUSED(error, cases[i][1]);
    }
}

static void a_capture_passes_all_on_and_keeps_the_end(void)
{
    const char *path = scratch_path("onward");
    Capture *capture = capture_open(open(path, O_WRONLY | O_CREAT, 0600), NULL);
    for (int i = 0; i < 20000; i++) {
        dprintf(capture_fd(capture), "line \033[1m%05d\033[0m\n", i);
        if (i % 7000 == 0)
            capture_drain(capture);
    }
    g_autofree char *text = capture_text(capture), *passed = NULL;
    size_t length = 0;
    CU_ASSERT(g_str_has_suffix(text, "line 19998\nline 19999\n") && strlen(text) < CAPTURED_BYTES);
    CU_ASSERT(g_file_get_contents(path, &passed, &length, NULL) &&
              length == 20000 * strlen("line \033[1m00000\033[0m\n"));
    capture_free(capture);
}

CU_TestInfo TESTS[] = {TEST(numbers_are_read_as_programs_print_them),
                       TEST(what_is_ambiguous_is_refused),
                       TEST(a_capture_passes_all_on_and_keeps_the_end), CU_TEST_INFO_NULL};
