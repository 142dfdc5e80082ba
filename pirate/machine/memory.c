#include "pirate/machine/memory.h"

#include "base/clock.h"
#include "base/text.h"

#include <sys/mman.h>

enum { PAGE_BYTES = 4096, HUGE_SHIFT = 21, HUGE_BYTES = 1 << HUGE_SHIFT };

bool memory_map(struct memory *memory, size_t bytes, GError **error)
{
    const int access = PROT_READ | PROT_WRITE, flags = MAP_PRIVATE | MAP_ANONYMOUS;
    bytes += -bytes % HUGE_BYTES;
    *memory = (struct memory){.bytes = bytes, .mapped_bytes = bytes, .reserved = true};
    char *mapping =
        mmap(NULL, bytes, access, flags | MAP_HUGETLB | HUGE_SHIFT << MAP_HUGE_SHIFT, -1, 0);
    /* Under a cgroup's limit on such pages the mapping succeeds, and a touch would be a SIGBUS. */
    if (mapping != MAP_FAILED && madvise(mapping, bytes, MADV_POPULATE_WRITE) != 0) {
        munmap(mapping, bytes);
        mapping = MAP_FAILED;
    }
    if (mapping == MAP_FAILED) {
        memory->reserved = false;
        memory->mapped_bytes += HUGE_BYTES;
        mapping = mmap(NULL, memory->mapped_bytes, access, flags, -1, 0);
    }
    if (mapping == MAP_FAILED)
        return system_error(error, "cannot get %s for a pirate", text_bytes((double)bytes).text);
    memory->mapping = mapping;
    memory->data = mapping + -(uintptr_t)mapping % HUGE_BYTES;
    madvise(memory->data, bytes, MADV_HUGEPAGE);
    madvise(mapping, memory->mapped_bytes, MADV_DONTFORK);
    return true;
}

void memory_unmap(struct memory *memory)
{
    if (memory->mapping)
        munmap(memory->mapping, memory->mapped_bytes);
    *memory = (struct memory){0};
}

void memory_touch(struct memory *memory, size_t bytes)
{
    /* Pages that are unwritten, or alike, may all be one page to the kernel or the host. */
    for (; memory->touched_bytes < bytes; memory->touched_bytes += PAGE_BYTES) {
        char *page = memory->data + memory->touched_bytes;
        *(volatile uintptr_t *)page = (uintptr_t)page;
    }
}

void memory_help_touch(const struct memory *memory, size_t bytes)
{
    /* Backwards, to meet the owner wherever it has got to. Before Linux 5.14 it does nothing. */
    for (size_t page = (MAX(bytes, 1) - 1) / HUGE_BYTES; page > bytes / HUGE_BYTES / 2; page--)
        madvise(memory->data + page * HUGE_BYTES, HUGE_BYTES, MADV_POPULATE_WRITE);
}

uint64_t transparent_huge_bytes(void)
{
    char text[2048];
    read_small_file(text, sizeof text, "/proc/self/smaps_rollup");
    return number_after(text, "AnonHugePages:") * 1024;
}
