/* Stands in for jemalloc's own functions, whose blocks may also come from malloc or go to free.
 * Some programs call these wherever they find them, so they also work without jemalloc. */
#include "target/preload/allocator.h"

#include <malloc.h>
#include <string.h>

/* From jemalloc(3): MALLOCX_LG_ALIGN and MALLOCX_ZERO. */
enum { ALIGNMENT_BITS = 0x3f, ZEROED = 0x40 };

static struct {
    void *(*mallocx)(size_t, int);
    void *(*rallocx)(void *, size_t, int);
    void (*dallocx)(void *, int);
    void (*sdallocx)(void *, size_t, int);
    atomic_bool was_sought;
} jemalloc;

static bool has_jemalloc(void)
{
    if (UNLIKELY(!jemalloc.was_sought) && find_allocator()) {
        find_next(&jemalloc.mallocx, "mallocx");
        find_next(&jemalloc.rallocx, "rallocx");
        find_next(&jemalloc.dallocx, "dallocx");
        find_next(&jemalloc.sdallocx, "sdallocx");
        jemalloc.was_sought = true;
    }
    return jemalloc.sdallocx;
}

static void *plain_rallocx(void *old, size_t bytes, int flags)
{
    void *block = next.memalign((size_t)1 << (flags & ALIGNMENT_BITS), bytes);
    if (block && flags & ZEROED)
        memset(block, 0, bytes);
    if (block && old) {
        size_t old_bytes = malloc_usable_size(old);
        memcpy(block, old, old_bytes < bytes ? old_bytes : bytes);
        next.free(old);
    }
    return block;
}

STAND_IN(void *, mallocx, size_t bytes, int flags)
{
    return count_block(
        has_jemalloc() ? jemalloc.mallocx(bytes, flags) : plain_rallocx(NULL, bytes, flags), bytes);
}

STAND_IN(void *, rallocx, void *block, size_t bytes, int flags)
{
    forget_block(block);
    return count_block((has_jemalloc() ? jemalloc.rallocx : plain_rallocx)(block, bytes, flags),
                       bytes);
}

STAND_IN(void, dallocx, void *block, int flags)
{
    forget_block(block);
    if (has_jemalloc())
        jemalloc.dallocx(block, flags);
    else
        next.free(block);
}

STAND_IN(void, sdallocx, void *block, size_t bytes, int flags)
{
    forget_block(block);
    if (has_jemalloc())
        jemalloc.sdallocx(block, bytes, flags);
    else
        next.free(block);
}
