#include "analysis/assess/pairs.h"

#include <math.h>
#include <string.h>

const struct point *pair_point(const struct pairs *pairs, size_t target, size_t neighbour)
{
    return curve_point_under(curve_in(pairs->assessments, target), beside_neighbour(neighbour));
}

char *paired_command(const struct pairs *pairs, size_t program)
{
    return neighbour_command(curve_in(pairs->assessments, 0)->header, beside_neighbour(program));
}

/* A figure that may be understated would make a pairing look better than it is. */
static double trusted_slowdown(const struct pairs *pairs, size_t target, size_t neighbour)
{
    const Assessment *assessment = pairs->assessments->pdata[target];
    const struct point *point = pair_point(pairs, target, neighbour);
    const Finding *doubt = first_doubt(assessment);
    return assessment->usable && point && point_counts(point) &&
                   (!doubt || doubt->withholds == WITHHOLDS_ALL_CLEAR)
               ? fmax(point->slowdown.value, 1)
               : NAN;
}

/* 0 unless the target is surely slowed. */
static double harm(const struct pairs *pairs, size_t target, size_t neighbour)
{
    const struct point *point = pair_point(pairs, target, neighbour);
    bool slowed = point && verdict_on(pairs->assessments->pdata[target],
                                      (struct points){point, point + 1}) == VERDICT_SENSITIVE;
    return slowed && (target != neighbour || pairs->count == 1) ? log(point->slowdown.value) : 0;
}

static size_t rank(double scores[MAX_PAIRED], size_t ranked[MAX_PAIRED])
{
    for (size_t count = 0;; count++) {
        size_t worst = 0;
        for (size_t i = 1; i < MAX_PAIRED; i++)
            worst = scores[i] > scores[worst] ? i : worst;
        if (scores[worst] == 0)
            return count;
        ranked[count] = worst;
        scores[worst] = 0;
    }
}

/* For each set of programs, by its bits: the least sum of slowdowns, and how it is reached. */
struct best {
    double sum;
    size_t partner_of_first;
};

static struct best pair_off_first(const struct pairs *pairs, const struct best *smaller,
                                  unsigned set)
{
    size_t first = __builtin_ctz(set);
    unsigned rest = set & (set - 1);
    struct best best = {__builtin_popcount(set) % 2 ? 1 + smaller[rest].sum : INFINITY, ALONE};
    for (size_t other = first + 1; other < pairs->count; other++) {
        if (!(rest >> other & 1))
            continue;
        double sum = trusted_slowdown(pairs, first, other) + trusted_slowdown(pairs, other, first) +
                     smaller[rest & ~(1U << other)].sum;
        if (sum < best.sum)
            best = (struct best){sum, other};
    }
    return best;
}

static void find_pairing(struct pairs *pairs)
{
    struct best best[1 << MAX_PAIRED] = {{0}};
    unsigned all = (1U << pairs->count) - 1;
    for (unsigned set = 1; set <= all; set++)
        best[set] = pair_off_first(pairs, best, set);
    pairs->mean_slowdown =
        isfinite(best[all].sum) && pairs->count > 1 ? best[all].sum / (double)pairs->count : NAN;
    for (unsigned set = all; set;) {
        size_t first = __builtin_ctz(set), other = best[set].partner_of_first;
        pairs->partner[first] = other;
        if (other != ALONE)
            pairs->partner[other] = first;
        set &= ~(1U << first | 1U << other);
    }
}

struct pairs find_pairs(const GPtrArray *assessments)
{
    struct pairs pairs = {assessments, assessments->len};
    double done[MAX_PAIRED] = {0}, suffered[MAX_PAIRED] = {0};
    g_assert(pairs.count <= MAX_PAIRED);
    for (size_t target = 0; target < pairs.count; target++)
        for (size_t neighbour = 0; neighbour < pairs.count; neighbour++) {
            done[neighbour] += harm(&pairs, target, neighbour);
            suffered[target] += harm(&pairs, target, neighbour);
        }
    pairs.bully_count = rank(done, pairs.bullies);
    pairs.victim_count = rank(suffered, pairs.victims);
    find_pairing(&pairs);
    return pairs;
}
