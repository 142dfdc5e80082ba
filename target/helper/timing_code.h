/* The machine code that times loads. It runs in the recorder, and a copy of it in each helper. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A request, whose second half is then replaced by the answer. */
struct timed_line {
    uint64_t inverted_line; /* so that no prefetcher takes it for a pointer */
    union {
        uint64_t inverted_other; /* another line of its page, flushed first to fill the TLB */
        struct {
            uint32_t ticks, began_ticks;
        };
    };
};

/* As many as a pipe passes in one piece. */
enum { MOST_TIMED_LINES = 4096 / sizeof(struct timed_line) };

/* Of a line that could not be read. */
#define NO_TICKS UINT32_MAX

/* A miss may have the CPU fetch the next line, or the other of its pair. Left in the cache, those
 * would pass for the target's; `tidies` flushes them too. */
static inline struct timed_line line_to_time(uint64_t line, uint64_t other, bool tidies)
{
    return (struct timed_line){~line, {~(other | tidies)}};
}

/* Its `ticks` will be 31 bits that depend on all of the line's content. No load waits for another,
 * so this is far quicker than timing. The line that is flushed may be any other. */
static inline struct timed_line line_to_digest(uint64_t line, uint64_t flushed, bool tidies)
{
    return (struct timed_line){~line, {~(flushed | 2 | tidies)}};
}

static inline uint64_t line_asked_for(const struct timed_line *request)
{
    return ~request->inverted_line;
}

/* Times one load of each line, and flushes it. There must be at least one. */
void time_lines(struct timed_line *lines, size_t bytes);

/* The code lies between the first two. The third takes a buffer, and serves requests until its pipe
 * closes or the watched process ends. Its handler for faults gives the line NO_TICKS, and returns
 * to the last. */
extern const char timing_code[], timing_code_end[], serve_requests[], skip_faulting_line[],
    end_handler[];

enum { REQUESTS_FD = 0, WATCHED_FD = 1, ANSWERS_FD = 3 };
