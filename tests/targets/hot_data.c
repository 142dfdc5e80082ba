/* hot-data MODE SECONDS: uses 4 MiB over and over, and makes those hard to find. */
#include "target/include/pirate.h"

#include <stdio.h>
#include <sys/wait.h>

#define KIB ((size_t)1 << 10)
#define MIB (KIB << 10)
#define HOT_BYTES (4 * MIB)
#define LINE_BYTES 64

/* So many pieces of hot data, so far apart. */
struct layout {
    const char *start;
    size_t pieces, stride_bytes;
};

static uint64_t began_ns, length_ns, random_state = 1;
static volatile uint64_t result;

static double share_done(void)
{
    return (double)(pirate_now_ns_() - began_ns) / (double)length_ns;
}

static size_t pick(size_t count)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (random_state >> 32) * count >> 32;
}

static char *written(size_t bytes, int value, int advice)
{
    char *memory = aligned_alloc(2 * MIB, bytes);
    if (!memory)
        exit(1);
    madvise(memory, bytes, advice);
    for (volatile char *line = memory; line < memory + bytes; line += LINE_BYTES)
        *line = (char)value;
    return memory;
}

static void read_a_unit(struct layout layout, size_t bytes)
{
    size_t piece_lines = bytes / layout.pieces / LINE_BYTES;
    uint64_t sum = 0;
    for (int read = 0; read < 4096; read++)
        sum +=
            layout
                .start[pick(layout.pieces) * layout.stride_bytes + pick(piece_lines) * LINE_BYTES];
    result = sum;
    PIRATE_PROGRESS();
}

static void read_to_the_end(struct layout layout)
{
    for (began_ns = pirate_now_ns_(); share_done() < 1;)
        read_a_unit(layout, HOT_BYTES);
}

static struct layout one_piece(int value)
{
    return (struct layout){written(HOT_BYTES, value, MADV_NORMAL), 1};
}

static void plain(void)
{
    read_to_the_end(one_piece(1));
}

static void haystack(void)
{
    read_to_the_end((struct layout){written(2048 * MIB, 1, MADV_HUGEPAGE), 1});
}

static void vast(void)
{
    read_to_the_end((struct layout){written(16384 * MIB, 1, MADV_HUGEPAGE), 1});
}

static void scattered(void)
{
    read_to_the_end(
        (struct layout){written(1056 * MIB, 1, MADV_HUGEPAGE), HOT_BYTES / KIB, 257 * KIB});
}

/* The last quarter of each page. */
static void field(void)
{
    read_to_the_end((struct layout){written(4 * HOT_BYTES, 1, MADV_HUGEPAGE) + 3 * KIB,
                                    HOT_BYTES / KIB, 4 * KIB});
}

/* A child reads what its parent wrote. */
static void zeros(void)
{
    struct layout layout = one_piece(0);
    if (fork() == 0)
        read_to_the_end(layout);
    wait(NULL);
}

static void children(void)
{
    while (share_done() < 1 && fork() > 0)
        wait(NULL);
    struct layout layout = one_piece(1);
    for (int unit = 0; unit < 1000 && share_done() < 1; unit++)
        read_a_unit(layout, HOT_BYTES);
}

static void file(void)
{
    char page[4 * KIB];
    int fd = open(".", O_TMPFILE | O_RDWR, 0600);
    if (write(fd, one_piece(1).start, HOT_BYTES) != HOT_BYTES)
        exit(1);
    while (share_done() < 1) {
        for (int read = 0; read < 64; read++)
            result = pread(fd, page, sizeof page, pick(HOT_BYTES / sizeof page) * sizeof page);
        PIRATE_PROGRESS();
    }
}

/* No hot data: it only maps and unmaps. */
static void mapping(void)
{
    for (written(256 * MIB, 1, MADV_NORMAL); share_done() < 1;) {
        char *brief = mmap(NULL, 64 * KIB, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        *brief = 1;
        munmap(brief, 64 * KIB);
        PIRATE_PROGRESS();
    }
}

/* A set amount of work, of which a twentieth needs all the data. */
static void work_in_phases(long phases)
{
    const long UNIT_NS = 10000, units = (long)length_ns / UNIT_NS / phases;
    struct layout layout = one_piece(1);
    for (long unit = 0; unit < phases * units; unit++)
        read_a_unit(layout, unit % units * 20 / units == 10 ? HOT_BYTES : 64 * KIB);
}

static void once(void)
{
    work_in_phases(1);
}

static void bursts(void)
{
    work_in_phases(6);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {{"plain", plain},         {"haystack", haystack}, {"vast", vast},
                 {"scattered", scattered}, {"field", field},       {"zeros", zeros},
                 {"children", children},   {"file", file},         {"mapping", mapping},
                 {"once", once},           {"bursts", bursts}};
    for (size_t i = 0; argc == 3 && i < sizeof modes / sizeof *modes; i++)
        if (strcmp(argv[1], modes[i].name) == 0) {
            began_ns = pirate_now_ns_();
            length_ns = (uint64_t)(strtod(argv[2], NULL) * 1e9);
            modes[i].run();
            return 0;
        }
    fputs("usage: hot-data MODE SECONDS\n", stderr);
    return 2;
}
