// churn KIND ROUNDS: allocates and frees all the time, for the benchmark of --allocations' cost.
#include <cstdio>
#include <cstdlib>
#include <map>
#include <random>
#include <string>

struct Tree {
    Tree *left, *right;
};

static Tree *grow(int depth)
{
    auto *tree = static_cast<Tree *>(malloc(sizeof(Tree)));
    *tree = depth ? Tree{grow(depth - 1), grow(depth - 1)} : Tree{};
    return tree;
}

static long fell(Tree *tree)
{
    long nodes = 1 + (tree->left ? fell(tree->left) + fell(tree->right) : 0);
    free(tree);
    return nodes;
}

static long trees(long rounds)
{
    long nodes = 0;
    for (long round = 0; round < rounds; round++)
        nodes += fell(grow(14));
    return nodes;
}

static long strings(long rounds)
{
    std::minstd_rand random(1);
    std::map<unsigned, std::string> texts;
    for (long step = 0; step < rounds * 4000; step++) {
        texts.erase(random() % 4096);
        texts[random() % 4096] = std::string(20 + random() % 200, 'x');
    }
    return static_cast<long>(texts.size());
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    printf("%ld\n", (std::string(argv[1]) == "trees" ? trees : strings)(atol(argv[2])));
}
