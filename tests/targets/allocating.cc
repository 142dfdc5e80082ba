// allocating STEP...: takes those steps, prints its pid, and waits until its input ends.
// Tests know each site by its function's name and its size.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <malloc.h>
#include <map>
#include <new>
#include <string>
#include <sys/mman.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

#define SITE extern "C" __attribute__((noinline))

static const size_t MIB = 1 << 20;
static void *volatile kept;

static void keep(void *block, size_t bytes)
{
    kept = memset(block, 1, bytes);
}

SITE void *xmalloc(size_t bytes)
{
    void *block = malloc(bytes);
    if (!block)
        abort();
    return block;
}

SITE void even_node()
{
    keep(xmalloc(48), 48); // the line of even_node
}

SITE void odd_node()
{
    keep(new char[16], 16);
}

static void nodes()
{
    for (size_t i = 0; i < 8 * MIB / 64; i++) {
        even_node();
        odd_node();
    }
}

SITE void numbers()
{
    auto *list = new std::vector<long>;
    while (list->size() < 32 * MIB / sizeof(long))
        list->push_back(1); // the line of numbers
    kept = list;
}

SITE void zeroed()
{
    keep(calloc(33, MIB), 1);
}

SITE void resized()
{
    keep(realloc(xmalloc(64 * MIB), 34 * MIB), 1);
}

SITE void on_a_page()
{
    void *block;
    if (posix_memalign(&block, 4096, 35 * MIB) == 0)
        keep(block, 1);
}

SITE void aligned()
{
    keep(operator new(36 * MIB, std::align_val_t(256), std::nothrow), 1);
}

// 48 MiB in the end, in two parts.
SITE void mapped()
{
    void *first =
        mmap(nullptr, 32 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    auto *grown = static_cast<char *>(mremap(first, 32 * MIB, 64 * MIB, MREMAP_MAYMOVE));
    munmap(grown + MIB, 16 * MIB);
}

SITE void with_flags()
{
    auto mallocx = reinterpret_cast<void *(*)(size_t, int)>(dlsym(RTLD_DEFAULT, "mallocx"));
    keep(mallocx(37 * MIB, 0), 1);
}

SITE void all_freed()
{
    std::map<int, std::string> texts;
    for (int i = 0; i < 100000; i++)
        texts[i] = std::string(100, 'x');
    free(kept = xmalloc(64 * MIB));
    delete[] static_cast<char *>(kept = new char[64 * MIB]);
}

static void forms()
{
    for (auto site : {numbers, zeroed, resized, on_a_page, aligned, mapped, with_flags, all_freed})
        site();
    try {
        kept = new char[SIZE_MAX / 4];
        abort();
    } catch (const std::bad_alloc &) {
    }
}

SITE void in_thread()
{
    keep(malloc(32 * MIB), 1);
    all_freed();
}

// Forks while they allocate, which would leave a lock held if there were one.
static void threads()
{
    std::vector<std::thread> all;
    for (int i = 0; i < 4; i++)
        all.emplace_back(in_thread);
    for (int i = 0; i < 4; i++) {
        if (fork() == 0) {
            all_freed();
            _exit(0);
        }
        wait(nullptr);
    }
    for (auto &thread : all)
        thread.join();
}

static void go_on_in_child()
{
    if (fork() != 0)
        _exit(wait(nullptr) < 0);
}

int main(int argc, char **argv)
{
    const std::map<std::string, void (*)()> steps = {
        {"nodes", nodes}, {"forms", forms}, {"threads", threads}, {"fork", go_on_in_child}};
    for (int i = 1; i < argc; i++)
        steps.at(argv[i])();
    printf("%d\n", getpid());
    fflush(stdout);
    getchar();
}
