// Dependent lookups in a table of 2 MiB, for Google Benchmark.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

static void lookup(benchmark::State &state)
{
    std::vector<unsigned> next((2 << 20) / sizeof(unsigned));
    std::iota(next.begin(), next.end(), 0);
    std::mt19937 random(1);
    for (size_t i = next.size() - 1; i > 0; i--)
        std::swap(next[i], next[random() % i]); // one cycle through all of them
    unsigned at = 0;
    for (auto _ : state)
        benchmark::DoNotOptimize(at = next[at]);
}

BENCHMARK(lookup);
BENCHMARK_MAIN();
