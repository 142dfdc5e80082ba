#include "analysis/show/draw/ticks.h"

#include <math.h>
#include <stdio.h>

static const double ROUNDING = 1e-9;

static double round_step(double least, bool binary)
{
    if (binary)
        return exp2(ceil(log2(least) - ROUNDING));
    double decade = pow(10, floor(log10(least))), digits = least / decade - ROUNDING;
    return decade * (digits <= 1 ? 1 : digits <= 2 ? 2 : digits <= 5 ? 5 : 10);
}

struct ticks round_ticks(double low, double high, size_t most, bool binary)
{
    if (!isfinite(high - low)) {
        low = 0;
        high = 1;
    }
    if (!(high - low > 1e-6 * fmax(fabs(high), 1e-30)))
        high = low + (low == 0 ? 1 : fabs(low) / 10);
    double step = round_step((high - low) / (double)MAX(most, 1), binary);
    double first = floor(low / step + ROUNDING), last = ceil(high / step - ROUNDING);
    return (struct ticks){first * step, step, (size_t)fmax(last - first, 1) + 1};
}

struct ticks doubling_ticks(double low, double high, size_t most)
{
    double first = floor(low + ROUNDING), span = fmax(ceil(high - ROUNDING) - first, 1),
           step = ceil(span / (double)MAX(most, 1));
    return (struct ticks){first, step, (size_t)ceil(span / step) + 1, true};
}

struct short_text tick_label(const struct ticks *ticks, size_t index)
{
    static const char *const suffixes[] = {"", "k", "M", "G", "T", "P"};
    double value = tick_at(ticks, index), step = ticks->step;
    double largest = fmax(fabs(ticks->first), fabs(tick_at(ticks, ticks->count - 1)));
    size_t suffix = 0;
    for (; largest >= (suffix ? 1e3 : 1e4) && suffix + 1 < G_N_ELEMENTS(suffixes); suffix++) {
        largest /= 1e3;
        value /= 1e3;
        step /= 1e3;
    }
    int decimals = 0;
    while (decimals < 7 &&
           fabs(remainder(step * pow(10, decimals), 1)) > ROUNDING * step * pow(10, decimals))
        decimals++;
    struct short_text label = {"0"};
    if (ticks->doubles) {
        snprintf(label.text, sizeof label.text, "%g", exp2(tick_at(ticks, index)));
        return label;
    }
    if (fabs(value) < step / 2)
        return label;
    if (decimals == 7 || largest > 1e6)
        snprintf(label.text, sizeof label.text, "%.3g%s", value, suffixes[suffix]);
    else
        snprintf(label.text, sizeof label.text, "%.*f%s", decimals, value, suffixes[suffix]);
    return label;
}
