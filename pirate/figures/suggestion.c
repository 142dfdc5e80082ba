#include "pirate/figures/suggestion.h"

#include "base/statistics.h"
#include "pirate/figures/numbers.h"

#include <math.h>
#include <string.h>

/* A report comes at the end of the output, in lines that a person reads. */
enum { LAST_LINES = 60, LONGEST_LINE = 200, MAX_CANDIDATES = 512 };
enum { AT_BASELINE, WITH_CACHE_TAKEN, WITH_CPU_TAKEN, PLACES };

struct candidate {
    char *pattern;
    double latest; /* in the run that is being read; 0 for none */
    uint64_t largest_bytes;
    struct moments logs[PLACES];
};

struct printed_numbers {
    size_t count;
    struct candidate candidates[MAX_CANDIDATES];
};

PrintedNumbers *printed_numbers_new(void)
{
    return g_new0(PrintedNumbers, 1);
}

void printed_numbers_free(PrintedNumbers *numbers)
{
    for (size_t i = 0; numbers && i < numbers->count; i++)
        g_free(numbers->candidates[i].pattern);
    g_free(numbers);
}

static void append_literal(GString *pattern, const char *from, const char *to)
{
    for (const char *at = from; at < to; at++) {
        if (g_ascii_isspace(*at))
            g_string_append(pattern,
                            g_str_has_suffix(pattern->str, "\\s*") || !pattern->len ? "" : "\\s*");
        else
            g_string_append_printf(pattern, "%s%c", strchr("\\^$.|?*+()[]{}", *at) ? "\\" : "",
                                   *at);
    }
}

static void note_number(PrintedNumbers *numbers, const char *pattern, double value)
{
    size_t i = 0;
    while (i < numbers->count && strcmp(numbers->candidates[i].pattern, pattern) != 0)
        i++;
    if (i == numbers->count && i < MAX_CANDIDATES)
        numbers->candidates[numbers->count++].pattern = g_strdup(pattern);
    if (i < numbers->count)
        numbers->candidates[i].latest = value;
}

/* A number is known by the words before it or, where there are none, by the word after it. */
static void read_line(PrintedNumbers *numbers, const char *line)
{
    g_autoptr(GString) before = g_string_new(NULL);
    for (const char *at = line, *digit; *(digit = at + strcspn(at, G_CSET_DIGITS));) {
        struct printed_number number;
        bool in_a_name = digit > line && (g_ascii_isalpha(digit[-1]) || strchr("_/", digit[-1]));
        if (in_a_name || !read_printed_number(digit, &number, NULL)) {
            append_literal(before, at, digit + strspn(digit, G_CSET_DIGITS));
            at = digit + strspn(digit, G_CSET_DIGITS);
            continue;
        }
        append_literal(before, at, digit);
        g_autoptr(GString) pattern = g_string_new(before->str);
        g_string_append(pattern, "([0-9.,]+)");
        if (!before->len) {
            const char *word = number.end + strspn(number.end, " \t");
            g_string_append(pattern, *word && number.end > number.digits_end ? " ?[^\\s/]+?" : "");
            append_literal(pattern, number.end, word + strcspn(word, " \t" G_CSET_DIGITS));
        }
        note_number(numbers, pattern->str, number.value);
        g_string_append(before,
                        number.end == number.digits_end ? "[0-9.,e+]+" : "[0-9.,e+]+ ?[^\\s/]+");
        at = number.end;
    }
}

void printed_numbers_add(PrintedNumbers *numbers, struct condition condition, const char *output)
{
    g_auto(GStrv) lines = g_strsplit_set(output, "\r\n", -1);
    size_t count = g_strv_length(lines);
    for (size_t i = count - MIN(count, LAST_LINES); i < count; i++)
        if (strlen(lines[i]) <= LONGEST_LINE)
            read_line(numbers, lines[i]);
    size_t place = is_baseline(condition)             ? AT_BASELINE
                   : condition.kind == PRESSURE_CACHE ? WITH_CACHE_TAKEN
                                                      : WITH_CPU_TAKEN;
    for (struct candidate *candidate = numbers->candidates;
         candidate < numbers->candidates + numbers->count; candidate++) {
        if (place == WITH_CACHE_TAKEN && condition.level > candidate->largest_bytes) {
            candidate->largest_bytes = condition.level;
            candidate->logs[place] = (struct moments){0};
        }
        if (candidate->latest > 0 &&
            (place != WITH_CACHE_TAKEN || condition.level == candidate->largest_bytes))
            moments_add(&candidate->logs[place], log(candidate->latest));
        candidate->latest = 0;
    }
}

/* The step in its logarithm from the baseline, where that is sure and large enough; else 0. */
static double sure_step(const struct candidate *candidate, size_t place, double least_step,
                        double by_chance)
{
    const struct moments *base = &candidate->logs[AT_BASELINE], *other = &candidate->logs[place];
    double degrees = base->count + other->count - 2, step = other->mean - base->mean;
    if (base->count == 0 || other->count == 0 || degrees < 2)
        return 0;
    double error =
        sqrt((base->squares + other->squares) / degrees * (1 / base->count + 1 / other->count));
    return fabs(step) > fmax(least_step, student_t(by_chance, (size_t)degrees) * error) ? step : 0;
}

char *suggest_figure(const PrintedNumbers *numbers)
{
    /* Steps are in logarithms: a noticeable slowdown, and half of what losing a third of the CPU
     * does. On a noisy host a likely number must serve, since the next clock test will check it. */
    static const struct {
        size_t place;
        double least_step, by_chance;
    } tests[] = {
        {WITH_CACHE_TAKEN, 0.05, 0.02}, {WITH_CPU_TAKEN, 0.2, 0.02}, {WITH_CPU_TAKEN, 0.2, 0.3}};
    for (size_t i = 0; i < G_N_ELEMENTS(tests); i++)
        for (const struct candidate *candidate = numbers->candidates;
             candidate < numbers->candidates + numbers->count; candidate++) {
            double step =
                sure_step(candidate, tests[i].place, tests[i].least_step, tests[i].by_chance);
            if (step != 0)
                return g_strconcat(step < 0 ? "rate:" : "time:", candidate->pattern, NULL);
        }
    return NULL;
}
