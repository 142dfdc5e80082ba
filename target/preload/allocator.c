#include "target/preload/allocator.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

static void *first_malloc(size_t bytes)
{
    return find_allocator() ? next.malloc(bytes) : NULL;
}

static void first_free(void *block)
{
    if (find_allocator())
        next.free(block);
}

struct allocator next = {first_malloc, first_free};
atomic_bool allocator_is_found;
static uintptr_t allocator_start, allocator_bytes;

void find_next(void *pointer, const char *name)
{
    void *function = dlsym(RTLD_NEXT, name);
    memcpy(pointer, &function, sizeof function);
    if (!function)
        dlerror(); /* or the program would take the error for its own */
}

static int note_if_allocator(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (uintptr_t)next.malloc - start < segment->p_memsz) {
            allocator_start = start;
            allocator_bytes = segment->p_memsz;
        }
    }
    return allocator_bytes != 0;
}

bool is_allocator_code(const void *address)
{
    return (uintptr_t)address - allocator_start < allocator_bytes;
}

bool search_for_allocator(void)
{
    static PER_THREAD volatile bool is_searching;
    if (is_searching)
        return false;
    is_searching = true;
#define FIND_NEXT(name) find_next(&next.name, #name)
    FIND_NEXT(malloc);
    FIND_NEXT(free);
    FIND_NEXT(calloc);
    FIND_NEXT(realloc);
    FIND_NEXT(memalign);
    FIND_NEXT(aligned_alloc);
    FIND_NEXT(posix_memalign);
    FIND_NEXT(valloc);
    FIND_NEXT(mmap);
    FIND_NEXT(mremap);
    FIND_NEXT(munmap);
    dl_iterate_phdr(note_if_allocator, NULL);
    is_searching = false;
    allocator_is_found = true;
    return true;
}

void *malloc_and_sample(size_t bytes)
{
    return sample_block(next.malloc(bytes), bytes, false);
}

void forget_and_free(void *block)
{
    blocks_remove(block);
    next.free(block);
}

/* Addresses do not tell: a program that takes malloc's has a stub of its own for it. */
static bool malloc_comes_here(void)
{
    void *(*programs_malloc)(size_t), (*programs_free)(void *);
    void *found[] = {dlsym(RTLD_DEFAULT, "malloc"), dlsym(RTLD_DEFAULT, "free")};
    memcpy(&programs_malloc, &found[0], sizeof *found);
    memcpy(&programs_free, &found[1], sizeof *found);
    uint64_t saved = bytes_to_mark;
    bytes_to_mark = UINT64_MAX;
    programs_free(programs_malloc(1));
    bool comes = bytes_to_mark == UINT64_MAX - 1;
    bytes_to_mark = saved;
    return comes;
}

__attribute__((constructor)) static void start(void)
{
    find_allocator();
    sampling_start();
    table.head.has_own_malloc = !malloc_comes_here();
    table.head.version = ALLOCATION_TABLE_VERSION;
}
