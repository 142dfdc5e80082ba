/* Stands in for malloc and its kin, and for mmap. The C library's other functions call these. */
#include "target/preload/allocator.h"

#include <errno.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

STAND_IN(void *, malloc, size_t bytes)
{
    return counted_malloc(bytes);
}

STAND_IN(void, free, void *block)
{
    counted_free(block);
}

STAND_IN(void *, calloc, size_t count, size_t each)
{
    return find_allocator() ? count_block(next.calloc(count, each), count * each) : NULL;
}

STAND_IN(void *, realloc, void *block, size_t bytes)
{
    forget_block(block);
    return find_allocator() ? count_block(next.realloc(block, bytes), bytes) : NULL;
}

STAND_IN(void *, memalign, size_t alignment, size_t bytes)
{
    return find_allocator() ? count_block(next.memalign(alignment, bytes), bytes) : NULL;
}

STAND_IN(void *, aligned_alloc, size_t alignment, size_t bytes)
{
    return find_allocator() ? count_block(next.aligned_alloc(alignment, bytes), bytes) : NULL;
}

STAND_IN(void *, valloc, size_t bytes)
{
    return find_allocator() ? count_block(next.valloc(bytes), bytes) : NULL;
}

STAND_IN(int, posix_memalign, void **block, size_t alignment, size_t bytes)
{
    int error = find_allocator() ? next.posix_memalign(block, alignment, bytes) : ENOMEM;
    count_block(error ? NULL : *block, bytes);
    return error;
}

static size_t in_whole_pages(size_t bytes)
{
    size_t page = getpagesize();
    return (bytes + page - 1) / page * page;
}

/* What the allocator maps is counted as it hands it out, and a mapped file has a name already. */
static void *note_mapping(void *start, size_t bytes, bool is_anonymous, const void *caller)
{
    if (start == MAP_FAILED || is_allocator_code(caller))
        return start;
    bytes = in_whole_pages(bytes);
    blocks_unmap((uintptr_t)start, bytes);
    return is_anonymous && reaches_mark(bytes) ? sample_block(start, bytes, true) : start;
}

STAND_IN(void *, mmap, void *wanted, size_t bytes, int protection, int flags, int fd, off_t offset)
{
    return note_mapping(find_allocator() ? next.mmap(wanted, bytes, protection, flags, fd, offset)
                                         : MAP_FAILED,
                        bytes, flags & MAP_ANONYMOUS, __builtin_return_address(0));
}

EXPORTED __typeof__(stand_in_mmap) stand_in_mmap64 __asm__("mmap64") __attribute__((alias("mmap")));

STAND_IN(int, munmap, void *start, size_t bytes)
{
    if ((uintptr_t)start % getpagesize() == 0)
        blocks_unmap((uintptr_t)start, in_whole_pages(bytes));
    return find_allocator() ? next.munmap(start, bytes) : -1;
}

STAND_IN(void *, mremap, void *start, size_t old_bytes, size_t bytes, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *wanted = flags & ~MREMAP_MAYMOVE ? va_arg(rest, void *) : NULL;
    va_end(rest);
    void *moved =
        find_allocator() ? next.mremap(start, old_bytes, bytes, flags, wanted) : MAP_FAILED;
    if (moved != MAP_FAILED)
        blocks_move((uintptr_t)start, in_whole_pages(old_bytes), (uintptr_t)moved,
                    in_whole_pages(bytes));
    return moved;
}
