/* Stands in for C++'s new and delete, which jemalloc serves without a call of malloc. */
#include "target/preload/allocator.h"
#include "target/preload/stacks.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* By mangled name: whether it takes an alignment, and whether it throws. */
#define EACH_NEW(DO)                                                                               \
    DO(_Znwm, false, true)                                                                         \
    DO(_Znam, false, true)                                                                         \
    DO(_ZnwmRKSt9nothrow_t, false, false)                                                          \
    DO(_ZnamRKSt9nothrow_t, false, false)                                                          \
    DO(_ZnwmSt11align_val_t, true, true)                                                           \
    DO(_ZnamSt11align_val_t, true, true)                                                           \
    DO(_ZnwmSt11align_val_tRKSt9nothrow_t, true, false)                                            \
    DO(_ZnamSt11align_val_tRKSt9nothrow_t, true, false)

#define EACH_DELETE(DO)                                                                            \
    DO(_ZdlPv, ~)                                                                                  \
    DO(_ZdaPv, ~)                                                                                  \
    DO(_ZdlPvm, ~)                                                                                 \
    DO(_ZdaPvm, ~)                                                                                 \
    DO(_ZdlPvRKSt9nothrow_t, ~)                                                                    \
    DO(_ZdaPvRKSt9nothrow_t, ~)                                                                    \
    DO(_ZdlPvSt11align_val_t, ~)                                                                   \
    DO(_ZdaPvSt11align_val_t, ~)                                                                   \
    DO(_ZdlPvmSt11align_val_t, ~)                                                                  \
    DO(_ZdaPvmSt11align_val_t, ~)                                                                  \
    DO(_ZdlPvSt11align_val_tRKSt9nothrow_t, ~)                                                     \
    DO(_ZdaPvSt11align_val_tRKSt9nothrow_t, ~)

#define AS_INDEX(name, ...) INDEX##name,
#define AS_TEXT(name, ...) #name,
enum form { EACH_NEW(AS_INDEX) EACH_DELETE(AS_INDEX) FORMS };
static const char *const NAMES[FORMS] = {EACH_NEW(AS_TEXT) EACH_DELETE(AS_TEXT)};

/* Every form takes up to three words, in registers, so one type passes any of them on. */
typedef void *New(size_t bytes, size_t second, size_t third);
typedef void Delete(void *block, size_t second, size_t third);

static union function {
    void *address;
    New *new;
    Delete *delete;
} next_forms[FORMS];

/* Where they are not NULL, these serve a form without coming back to this library. The standard
 * library's forms only call malloc and free, so those take their place. That also serves a C
 * program's plug-ins, whose standard library we cannot see. */
static union function direct_forms[FORMS];
static bool is_replaced; /* by the program, or by its allocator */
static atomic_bool forms_are_found;

static const char *const STANDARD_LIBRARIES[] = {"libstdc++.so.6", "libc++.so.1", "libc++abi.so.1"};
enum { STANDARD_LIBRARY_COUNT = sizeof STANDARD_LIBRARIES / sizeof *STANDARD_LIBRARIES };

static bool is_standard(void *function)
{
    Dl_info found;
    for (size_t i = 0; i < STANDARD_LIBRARY_COUNT; i++)
        if (dladdr(function, &found) && strstr(found.dli_fname, STANDARD_LIBRARIES[i]))
            return true;
    return false;
}

static bool is_ours(const char *name)
{
    return is_own_code((uintptr_t)dlsym(RTLD_DEFAULT, name));
}

static void try_directly(enum form new, enum form delete)
{
    if (!is_allocator_code(next_forms[new].address) || !next_forms[delete].address)
        return;
    uint64_t saved = bytes_to_mark;
    bytes_to_mark = UINT64_MAX;
    next_forms[delete].delete(next_forms[new].new(1, 0, 0), 0, 0);
    if (bytes_to_mark == UINT64_MAX)
        direct_forms[new] = next_forms[new];
    bytes_to_mark = saved;
}

__attribute__((constructor)) static void find_forms(void)
{
    if (forms_are_found)
        return;
    find_allocator();
    bool replaced = !is_ours("malloc");
    for (enum form form = 0; form < FORMS; form++) {
        find_next(&next_forms[form], NAMES[form]);
        replaced |= !is_ours(NAMES[form]) ||
                    (next_forms[form].address && !is_standard(next_forms[form].address));
    }
    is_replaced = replaced;
    for (enum form form = INDEX_ZdlPv; form < FORMS; form++)
        if (replaced && next_forms[form].address)
            direct_forms[form] = next_forms[form];
        else
            memcpy(&direct_forms[form], &next.free, sizeof next.free);
    for (enum form form = 0; form < INDEX_ZnwmSt11align_val_t && !replaced; form++)
        memcpy(&direct_forms[form], &next.malloc, sizeof next.malloc);
    forms_are_found = true;
    try_directly(INDEX_Znwm, INDEX_ZdlPv);
    try_directly(INDEX_Znam, INDEX_ZdaPv);
}

/* With no memory left, the standard library calls the program's handler, or throws. */
static void *fail_as_standard(enum form form, bool throws, size_t bytes, size_t second,
                              size_t third)
{
    union function standard = next_forms[form];
    for (size_t i = 0; i < STANDARD_LIBRARY_COUNT && !standard.address; i++) {
        void *library = dlopen(STANDARD_LIBRARIES[i], RTLD_LAZY | RTLD_NOLOAD);
        standard.address = library ? dlsym(library, NAMES[form]) : NULL;
    }
    if (!standard.address && throws)
        abort();
    return standard.address ? standard.new(bytes, second, third) : NULL;
}

static void *any_new(size_t bytes, size_t second, size_t third, enum form form, bool is_aligned,
                     bool throws)
{
    find_forms();
    if (is_replaced && next_forms[form].new) {
        uint64_t before = bytes_to_mark;
        void *block = next_forms[form].new(bytes, second, third);
        /* If it called malloc, or another form, the block has been counted. */
        return bytes_to_mark == before ? count_block(block, bytes) : block;
    }
    void *block =
        is_aligned ? count_block(next.memalign(second, bytes), bytes) : counted_malloc(bytes);
    return block ? block : fail_as_standard(form, throws, bytes, second, third);
}

__attribute__((noinline)) static void any_delete(void *block, size_t second, size_t third,
                                                 enum form form)
{
    find_forms();
    forget_block(block);
    direct_forms[form].delete(block, second, third);
}

#define DEFINE_NEW(name, is_aligned, throws)                                                       \
    EXPORTED New stand_in##name __asm__(#name);                                                    \
    void *stand_in##name(size_t bytes, size_t second, size_t third)                                \
    {                                                                                              \
        if (UNLIKELY(!direct_forms[INDEX##name].new))                                              \
            return any_new(bytes, second, third, INDEX##name, is_aligned, throws);                 \
        void *block = count_block(direct_forms[INDEX##name].new(bytes, second, third), bytes);     \
        return block ? block : fail_as_standard(INDEX##name, throws, bytes, 0, 0);                 \
    }

#define DEFINE_DELETE(name, ...)                                                                   \
    EXPORTED Delete stand_in##name __asm__(#name);                                                 \
    void stand_in##name(void *block, size_t second, size_t third)                                  \
    {                                                                                              \
        if (UNLIKELY(!direct_forms[INDEX##name].delete) || may_be_sampled(block))                  \
            any_delete(block, second, third, INDEX##name);                                         \
        else                                                                                       \
            direct_forms[INDEX##name].delete(block, second, third);                                \
    }

EACH_NEW(DEFINE_NEW)
EACH_DELETE(DEFINE_DELETE)
