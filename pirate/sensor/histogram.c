#include "pirate/sensor/histogram.h"

#include <math.h>

Times *histogram_store(const struct histogram *histogram, double byte_scale,
                       struct stored_times *stored)
{
    size_t count = 0;
    for (unsigned step = 0; step < TIME_STEPS; step++) {
        if (!histogram->counts[step])
            continue;
        stored->steps[count] = step;
        stored->counts[count] = histogram->counts[step];
        stored->bytes[count++] = llround(fmax(histogram->bytes[step] * byte_scale, 0));
    }
    times__init(&stored->times);
    stored->times.steps = stored->steps;
    stored->times.counts = stored->counts;
    stored->times.bytes = stored->bytes;
    stored->times.n_steps = stored->times.n_counts = count;
    stored->times.n_bytes = isnan(byte_scale) ? 0 : count;
    return &stored->times;
}
