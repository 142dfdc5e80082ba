#include "pirate/sensor/timers.h"

#include "base/clock.h"
#include "pirate/machine/cpu.h"

#include <setjmp.h>
#include <signal.h>

static const int FAULTS[] = {SIGBUS, SIGSEGV};
static _Thread_local sigjmp_buf *escape;

static void on_fault(int number)
{
    if (escape)
        siglongjmp(*escape, 1);
    signal(number, SIG_DFL); /* it is another thread's, and will come again */
}

bool time_own_lines(struct timed_line *lines, size_t count)
{
    struct sigaction handling = {.sa_handler = on_fault, .sa_flags = SA_NODEFER},
                     before[G_N_ELEMENTS(FAULTS)];
    sigjmp_buf here;
    for (size_t i = 0; i < G_N_ELEMENTS(FAULTS); i++)
        sigaction(FAULTS[i], &handling, &before[i]);
    escape = &here;
    if (sigsetjmp(here, false) == 0)
        time_lines(lines, count * sizeof *lines);
    else
        escape = NULL;
    bool whole = escape != NULL;
    escape = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(FAULTS); i++)
        sigaction(FAULTS[i], &before[i], NULL);
    return whole;
}

static uint64_t time_read(const struct memory_files *memory_files, uint64_t line)
{
    char scratch[sizeof(uint64_t)];
    uint64_t began = fenced_ticks();
    return memory_files_touch(memory_files, line, scratch, sizeof scratch) ? fenced_ticks() - began
                                                                           : UINT64_MAX;
}

static uint32_t added_ticks(const struct memory_files *memory_files, uint64_t line, uint64_t other)
{
    uint64_t entry;
    /* The other line brings in all that the kernel needs to reach the page. */
    if (!memory_files_pages(memory_files, line, &entry, 1) || !(entry & PAGE_PRESENT) ||
        time_read(memory_files, other) == UINT64_MAX)
        return NO_TICKS;
    uint64_t before = time_read(memory_files, other), first = time_read(memory_files, line),
             again = time_read(memory_files, line);
    return MIN(excess(first, MIN(before, again)), NO_TICKS);
}

void time_from_outside(const struct memory_files *memory_files, struct timed_line *lines,
                       size_t count)
{
    for (struct timed_line *line = lines; line < lines + count; line++) {
        line->ticks = added_ticks(memory_files, line_asked_for(line), ~line->inverted_other);
        line->began_ticks = 0;
    }
}
