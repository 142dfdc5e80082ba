#include "target/symbols/unwind_table.h"

#include <string.h>

/* DWARF's codes for how a pointer is stored. */
enum { FORMAT_MASK = 0x0f, UNSIGNED_32 = 0x03, SIGNED_32 = 0x0b, FROM_SECTION_START = 0x30 };

void read_function_starts(const uint8_t *section, size_t bytes, uint64_t address, GArray *starts)
{
    struct {
        uint8_t version, pointer_form, count_form, entry_form;
        uint32_t pointer, count;
    } head;
    struct {
        int32_t start, description;
    } entry;
    if (bytes < sizeof head)
        return;
    memcpy(&head, section, sizeof head);
    uint8_t pointer_format = head.pointer_form & FORMAT_MASK;
    if (head.version != 1 || (pointer_format != SIGNED_32 && pointer_format != UNSIGNED_32) ||
        head.count_form != UNSIGNED_32 || head.entry_form != (FROM_SECTION_START | SIGNED_32) ||
        head.count > (bytes - sizeof head) / sizeof entry)
        return;
    for (size_t i = 0; i < head.count; i++) {
        memcpy(&entry, section + sizeof head + i * sizeof entry, sizeof entry);
        uint64_t start = address + (uint64_t)(int64_t)entry.start;
        g_array_append_val(starts, start);
    }
}
