/* pirate.h: tell pirate how much work a program does. C and C++; nothing to link.
 *
 *   PIRATE_PROGRESS();              one unit of work is done
 *   PIRATE_PROGRESS_NAMED("row");   the same, for --work=progress:row
 *   PIRATE_PROGRESS_ADD("row", n);  n units at once
 *   PIRATE_BEGIN("query");          only time inside regions counts; they nest, per thread
 *   PIRATE_END("query");
 *   PIRATE_MARK(text);              a moment for the timeline, with up to 111 bytes of text
 *   PIRATE_DATA("index", p, bytes); names a range of memory, for `report --data`
 *
 * Names are string literals of up to 103 bytes. When the program is not being measured, each
 * macro costs a load and a branch. Define PIRATE_DISABLE to compile them away.
 *
 * SPDX-License-Identifier: BSD-2-Clause
 */
#ifndef PIRATE_H
#define PIRATE_H

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The progress file, version 1. The manual's page on progress has the rules for other languages. */
#define PIRATE_FILE_VARIABLE "PIRATE_PROGRESS"
/* The same file by a descriptor that was inherited, for another user or PID namespace. */
#define PIRATE_INHERITED_VARIABLE "PIRATE_PROGRESS_INHERITED"
#define PIRATE_FILE_MAGIC "PIRATEp1"

enum { PIRATE_SLOTS = 256, PIRATE_MARKS = 1024, PIRATE_DEPTH = 64, PIRATE_OPEN_BITS = 16 };
enum { PIRATE_DATA_SLOTS = 192 /* the rest are kept for points and regions */ };
enum { PIRATE_KIND_PROGRESS = 1, PIRATE_KIND_REGION = 2 };

/* A slot with a count and no kind names data: so many bytes, at the address in its clock. */
struct pirate_slot {
    uint64_t count; /* units of work, or ends of a region */
    uint64_t clock; /* (sum of end times - sum of begin times) << 16, plus the regions now open */
    uint64_t kind;  /* written last */
    char name[104];
};

struct pirate_mark {
    uint64_t sequence; /* its number plus one; written last */
    uint64_t monotonic_ns;
    char text[112];
};

struct pirate_file {
    char magic[8];
    uint64_t slots_claimed, marks_claimed, unbalanced_ends, unnamed_data;
    uint64_t reserved[11];
    struct pirate_slot progress, any_region;
    struct pirate_slot slots[PIRATE_SLOTS];
    struct pirate_mark marks[PIRATE_MARKS];
};

/* Everything from here to the macros is private. Weak definitions give a program one copy. */

struct pirate_process_ {
    struct pirate_file *file;
    int looked;
};

struct pirate_thread_ {
    unsigned depth;
    struct pirate_slot *open[PIRATE_DEPTH];
};

struct pirate_site_ {
    struct pirate_slot *slot;
    int looked;
};

extern struct pirate_process_ pirate_process_1_;
extern __thread struct pirate_thread_ pirate_thread_1_;
__attribute__((weak)) struct pirate_process_ pirate_process_1_;
__attribute__((weak)) __thread struct pirate_thread_ pirate_thread_1_;

/* Strict ISO modes hide clock_gettime, so it is declared under a name of our own. */
extern int pirate_clock_gettime_(int clock, long *time) __asm__("clock_gettime");

static inline uint64_t pirate_now_ns_(void)
{
    enum { MONOTONIC = 1 };
    long now[2];
    pirate_clock_gettime_(MONOTONIC, now);
    return (uint64_t)now[0] * 1000000000U + (uint64_t)now[1];
}

/* A child of fork is in none of its parent's regions. */
static inline void pirate_forget_regions_(void)
{
    pirate_thread_1_.depth = 0;
}

static inline struct pirate_file *pirate_map_(void)
{
    const off_t bytes = sizeof(struct pirate_file);
    const char *path = getenv(PIRATE_FILE_VARIABLE);
    int fd = path ? open(path, O_RDWR | O_CREAT, 0600) : -1;
    const char *inherited = path && fd < 0 ? getenv(PIRATE_INHERITED_VARIABLE) : NULL;
    if (inherited)
        fd = open(inherited, O_RDWR | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return NULL;
    /* An empty file is ours to shape. Any other size is some other file, and is left alone. */
    off_t size = lseek(fd, 0, SEEK_END);
    if (size == 0 && !inherited && lseek(fd, bytes - 1, SEEK_SET) >= 0 && write(fd, "", 1) == 1)
        size = bytes;
    void *memory = size == bytes
                       ? mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                       : MAP_FAILED;
    close(fd);
    if (memory == MAP_FAILED)
        return NULL;
    struct pirate_file *file = (struct pirate_file *)memory;
    if (!file->magic[0])
        memcpy(file->magic, PIRATE_FILE_MAGIC, sizeof file->magic);
    pthread_atfork(NULL, NULL, pirate_forget_regions_);
    return file;
}

static inline struct pirate_file *pirate_file_(void)
{
    struct pirate_process_ *process = &pirate_process_1_;
    if (!__atomic_load_n(&process->looked, __ATOMIC_ACQUIRE)) {
        int programs_errno = errno;
        struct pirate_file *none = NULL, *mapped = pirate_map_();
        if (mapped && !__atomic_compare_exchange_n(&process->file, &none, mapped, 0,
                                                   __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
            munmap(mapped, sizeof *mapped);
        errno = programs_errno;
        __atomic_store_n(&process->looked, 1, __ATOMIC_RELEASE);
    }
    return __atomic_load_n(&process->file, __ATOMIC_ACQUIRE);
}

static inline void pirate_copy_text_(char *to, size_t room, const char *text)
{
    size_t length = 0;
    for (; text && length + 1 < room && text[length]; length++)
        to[length] = text[length];
    to[length] = '\0';
}

/* Two threads may claim a slot each for one name; pirate adds them up. */
static inline struct pirate_slot *pirate_find_slot_(uint64_t kind, const char *name)
{
    struct pirate_file *file = pirate_file_();
    if (!file || !name)
        return file ? &file->progress : NULL;
    uint64_t claimed = __atomic_load_n(&file->slots_claimed, __ATOMIC_ACQUIRE);
    for (uint64_t i = 0; i < claimed && i < PIRATE_SLOTS; i++) {
        struct pirate_slot *slot = &file->slots[i];
        if (__atomic_load_n(&slot->kind, __ATOMIC_ACQUIRE) == kind &&
            strncmp(slot->name, name, sizeof slot->name - 1) == 0)
            return slot;
    }
    claimed = __atomic_fetch_add(&file->slots_claimed, 1, __ATOMIC_ACQ_REL);
    if (claimed >= PIRATE_SLOTS)
        return NULL;
    pirate_copy_text_(file->slots[claimed].name, sizeof file->slots[claimed].name, name);
    __atomic_store_n(&file->slots[claimed].kind, kind, __ATOMIC_RELEASE);
    return &file->slots[claimed];
}

static inline struct pirate_slot *pirate_slot_(struct pirate_site_ *site, uint64_t kind,
                                               const char *name)
{
    if (__builtin_expect(!__atomic_load_n(&site->looked, __ATOMIC_ACQUIRE), 0)) {
        __atomic_store_n(&site->slot, pirate_find_slot_(kind, name), __ATOMIC_RELEASE);
        __atomic_store_n(&site->looked, 1, __ATOMIC_RELEASE);
    }
    return __atomic_load_n(&site->slot, __ATOMIC_ACQUIRE);
}

static inline void pirate_add_(struct pirate_slot *slot, uint64_t units)
{
    __atomic_fetch_add(&slot->count, units, __ATOMIC_RELAXED);
}

/* One past the innermost place of this region among the thread's open ones, or 0. */
static inline unsigned pirate_open_at_(const struct pirate_slot *slot)
{
    const struct pirate_thread_ *thread = &pirate_thread_1_;
    unsigned at = thread->depth < PIRATE_DEPTH ? thread->depth : (unsigned)PIRATE_DEPTH;
    while (at > 0 && thread->open[at - 1] != slot &&
           strncmp(thread->open[at - 1]->name, slot->name, sizeof slot->name) != 0)
        at--;
    return at;
}

static inline void pirate_begin_(struct pirate_slot *slot)
{
    struct pirate_thread_ *thread = &pirate_thread_1_;
    if (thread->depth < PIRATE_DEPTH) {
        uint64_t step = 1 - (pirate_now_ns_() << PIRATE_OPEN_BITS);
        if (!pirate_open_at_(slot))
            __atomic_fetch_add(&slot->clock, step, __ATOMIC_RELAXED);
        if (thread->depth == 0)
            __atomic_fetch_add(&pirate_file_()->any_region.clock, step, __ATOMIC_RELAXED);
        thread->open[thread->depth] = slot;
    }
    thread->depth++;
}

static inline void pirate_close_(struct pirate_slot *slot, uint64_t step)
{
    __atomic_fetch_add(&slot->clock, step, __ATOMIC_RELAXED);
    pirate_add_(slot, 1);
}

static inline void pirate_end_(struct pirate_slot *slot)
{
    struct pirate_thread_ *thread = &pirate_thread_1_;
    unsigned at = pirate_open_at_(slot);
    if (thread->depth > PIRATE_DEPTH) {
        thread->depth--;
    } else if (at == 0) {
        __atomic_fetch_add(&pirate_file_()->unbalanced_ends, 1, __ATOMIC_RELAXED);
    } else {
        uint64_t step = (pirate_now_ns_() << PIRATE_OPEN_BITS) - 1;
        struct pirate_slot *begun = thread->open[at - 1];
        for (; at < thread->depth; at++)
            thread->open[at - 1] = thread->open[at];
        thread->depth--;
        if (!pirate_open_at_(slot))
            pirate_close_(begun, step);
        if (thread->depth == 0)
            pirate_close_(&pirate_file_()->any_region, step);
    }
}

static inline void pirate_mark_(const char *text)
{
    struct pirate_file *file = pirate_file_();
    if (!file)
        return;
    uint64_t number = __atomic_fetch_add(&file->marks_claimed, 1, __ATOMIC_RELAXED);
    struct pirate_mark *mark = &file->marks[number % PIRATE_MARKS];
    mark->monotonic_ns = pirate_now_ns_();
    pirate_copy_text_(mark->text, sizeof mark->text, text);
    __atomic_store_n(&mark->sequence, number + 1, __ATOMIC_RELEASE);
}

static inline void pirate_data_(const char *name, uint64_t address, uint64_t bytes)
{
    struct pirate_file *file = pirate_file_();
    if (!file)
        return;
    uint64_t claimed = __atomic_load_n(&file->slots_claimed, __ATOMIC_ACQUIRE), i = 0;
    for (; i < claimed && i < PIRATE_SLOTS; i++) {
        struct pirate_slot *slot = &file->slots[i];
        if (__atomic_load_n(&slot->count, __ATOMIC_ACQUIRE) && !slot->kind &&
            slot->clock == address)
            break;
    }
    if (i == claimed && claimed < PIRATE_DATA_SLOTS)
        i = __atomic_fetch_add(&file->slots_claimed, 1, __ATOMIC_ACQ_REL);
    else if (i == claimed || i == PIRATE_SLOTS)
        i = PIRATE_SLOTS;
    if (i >= PIRATE_SLOTS) {
        __atomic_fetch_add(&file->unnamed_data, 1, __ATOMIC_RELAXED);
        return;
    }
    pirate_copy_text_(file->slots[i].name, sizeof file->slots[i].name, name);
    file->slots[i].clock = address;
    __atomic_store_n(&file->slots[i].count, bytes, __ATOMIC_RELEASE);
}

#ifdef __cplusplus
}
#endif

#ifdef PIRATE_DISABLE
#define PIRATE_AT_SITE_(kind, name, action) ((void)0)
#define PIRATE_MARK(text) ((void)sizeof(text))
#define PIRATE_DATA(name, pointer, bytes)                                                          \
    ((void)sizeof(name), (void)sizeof((pointer) == 0), (void)sizeof(bytes))
#else
#define PIRATE_AT_SITE_(kind, name, action)                                                        \
    do {                                                                                           \
        static struct pirate_site_ pirate_this_site_;                                              \
        struct pirate_slot *pirate_found_ = pirate_slot_(&pirate_this_site_, kind, name);          \
        if (pirate_found_)                                                                         \
            (action);                                                                              \
    } while (0)
#define PIRATE_MARK(text) pirate_mark_(text)
#define PIRATE_DATA(name, pointer, bytes)                                                          \
    pirate_data_(name, (uintptr_t)(pointer), (uint64_t)(bytes))
#endif

#define PIRATE_PROGRESS() PIRATE_AT_SITE_(PIRATE_KIND_PROGRESS, NULL, pirate_add_(pirate_found_, 1))
#define PIRATE_PROGRESS_NAMED(name) PIRATE_PROGRESS_ADD(name, 1)
#define PIRATE_PROGRESS_ADD(name, units)                                                           \
    do {                                                                                           \
        uint64_t pirate_units_ = (uint64_t)(units);                                                \
        (void)pirate_units_;                                                                       \
        PIRATE_AT_SITE_(PIRATE_KIND_PROGRESS, "" name, pirate_add_(pirate_found_, pirate_units_)); \
    } while (0)
#define PIRATE_BEGIN(name)                                                                         \
    PIRATE_AT_SITE_(PIRATE_KIND_REGION, "" name, pirate_begin_(pirate_found_))
#define PIRATE_END(name) PIRATE_AT_SITE_(PIRATE_KIND_REGION, "" name, pirate_end_(pirate_found_))

#endif
