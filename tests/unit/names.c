/* The names that code and memory get. */
#include "analysis/data/wrappers.h"
#include "analysis/samples/counters.h"
#include "base/code_name.h"
#include "target/memory/pieces.h"
#include "target/symbols/demangle.h"
#include "target/symbols/unwind_table.h"
#include "tests/support/check.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MIB = 1 << 20 };

static void long_names_keep_their_method(void)
{
    static const char *const cases[][2] = {
        {"short(int)", "short(int)"},
        {"org.h2.value.Value org.h2.mvstore.db.MVPrimaryIndex.getRow(org.h2.engine.Session, long)",
         "…h2.mvstore.db.MVPrimaryIndex.getRow(…)"},
        {"<hashbrown::raw::RawTable<T, A> as core::clone::Clone>::clone_from", "<…>::clone_from"},
        {"std::map<std::pair<long, long>, std::vector<int> >::operator<<",
         "std::map<…>::operator<<"},
        {"Table<std::basic_string<char, traits> >::find", "Table<std::basic_string<…> >::find"},
        {"JS:*lookUp /srv/application/node_modules/index/tree.js:10:3", "JS:*lookUp tree.js:10:3"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *shown = code_name_shortened(cases[i][0], 40);
        CHECK_HAS(shown, cases[i][1]);
        CHECK_BETWEEN((double)g_utf8_strlen(shown, -1), 1, 40);
    }
    g_autofree char *filler = g_strnfill(5000, 'x');
    g_autofree char *huge = g_strdup_printf("Table<%s>::probe", filler), *stored = demangle(huge);
    CU_ASSERT_STRING_EQUAL(stored, "Table<…>::probe");
}

static void wrappers_are_told_from_sites(void)
{
    static const char *const wrappers[] = {
        "xmalloc",
        "xrealloc.part.0",
        "sqlite3MemMalloc",
        "g_strndup",
        "palloc0",
        "operator new[](unsigned long)",
        "Node::operator new",
        "void std::vector<Node, std::allocator<Node> >::_M_realloc_insert<Node>(Node&&)",
        "std::pair<int, bool> std::_Hashtable<int, int>::_M_emplace<int>(int&) const",
        "PoolAllocator<Node>::grow",
        "alloc::raw_vec::finish_grow",
        "<alloc::vec::Vec<T> as core::clone::Clone>::clone"};
    static const char *const sites[] = {"build_index",
                                        "alloc_node",
                                        "[unnamed 0x1200]",
                                        "Index<std::allocator<int> >::build",
                                        "std::vector<int> make_table<int>(std::string const&)",
                                        "(anonymous namespace)::load",
                                        "<app::Index as core::default::Default>::default",
                                        ""};
    for (size_t i = 0; i < G_N_ELEMENTS(wrappers); i++)
        CHECK_HAS(is_allocation_wrapper(wrappers[i], NULL, NULL) ? wrappers[i] : "", wrappers[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(sites); i++)
        CHECK_HAS(is_allocation_wrapper(sites[i], "/src/a.c", "/bin/a") ? NULL : sites[i],
                  sites[i]);
    CU_ASSERT(is_allocation_wrapper("push_back", "/usr/include/c++/12/bits/stl_vector.h", NULL));
    CU_ASSERT(is_allocation_wrapper("getdelim", NULL, "/usr/lib/libc.so.6"));
}

static void counters_have_plain_names(void)
{
    g_autofree char *ours = counter_in_words("PERF_COUNT_SW_PAGE_FAULTS");
    g_autofree char *theirs = counter_in_words("L2_RQSTS:MISS");
    CU_ASSERT_STRING_EQUAL(ours, "page faults");
    CU_ASSERT_STRING_EQUAL(theirs, "L2_RQSTS:MISS");
}

static void an_unwind_table_is_read_whole_or_not_at_all(void)
{
    const int32_t table[] = {0x3b031b01, 0, 2, -0x800, 0, 0x10, 0};
    g_autoptr(GArray) starts = g_array_new(false, false, sizeof(uint64_t));
    read_function_starts((const uint8_t *)table, sizeof table - 1, 0x2000, starts);
    CHECK_EQUAL(starts->len, 0);
    read_function_starts((const uint8_t *)table, sizeof table, 0x2000, starts);
    CU_ASSERT_FATAL(starts->len == 2);
    CHECK_EQUAL(g_array_index(starts, uint64_t, 0), 0x1800);
    CHECK_EQUAL(g_array_index(starts, uint64_t, 1), 0x2010);
}

/* Of the pieces that go by that name, or lie in that place. */
static double bytes_named(pid_t pid, const char *name)
{
    g_autoptr(GArray) no_ranges = g_array_new(false, false, sizeof(struct named_range));
    Symbols *symbols = symbols_new();
    GStringChunk *texts = g_string_chunk_new(256);
    g_autoptr(GArray) pieces = read_pieces(pid, no_ranges, symbols, texts);
    uint64_t bytes = 0;
    for (size_t i = 0; i < pieces->len; i++) {
        const struct piece *piece = &g_array_index(pieces, struct piece, i);
        if (g_str_equal(piece->name ? piece->name : piece->place, name))
            bytes += piece->mapping.end - piece->mapping.start;
    }
    g_string_chunk_free(texts);
    symbols_free(symbols);
    return (double)bytes;
}

/* The command prints a byte when it is ready, and then reads its input. NAN if it never does. */
static double bytes_named_in(const char *command, const char *name)
{
    g_autofree char *folder = g_path_get_dirname(scratch_path("any"));
    int input, output;
    char byte;
    GPid pid;
    CU_ASSERT_FATAL(g_spawn_async_with_pipes(
        folder, (char *[]){"/bin/sh", "-c", (char *)command, NULL}, NULL, G_SPAWN_DO_NOT_REAP_CHILD,
        NULL, NULL, &pid, &input, &output, NULL, NULL));
    double bytes = read(output, &byte, 1) == 1 ? bytes_named(pid, name) : NAN;
    close(input);
    waitpid(pid, NULL, 0);
    close(output);
    return bytes;
}

static bool can_try(const char *program)
{
    g_autofree char *path = g_find_program_in_path(program);
    if (!path || !HAVE_ELFUTILS)
        printf("skipped: it needs %s and elfutils\n", program);
    return path && HAVE_ELFUTILS;
}

static void a_constant_table_is_named_whatever_the_linker(void)
{
    static const char *const linkers[][2] = {
        {"ld", ""}, {"ld", "-Wl,-z,noseparate-code"}, {"ld.lld", "-fuse-ld=lld"}};
    scratch_file("table.c", "#include <unistd.h>\nconst char table[1 << 20] = {1};\n"
                            "int main(void) { char c; write(1, table, 1); read(0, &c, 1); }\n");
    for (size_t i = 0; i < G_N_ELEMENTS(linkers) && can_try(linkers[i][0]); i++) {
        g_autofree char *command =
            g_strdup_printf("cc -w %s table.c && exec ./a.out", linkers[i][1]);
        CHECK_NEAR(bytes_named_in(command, "table"), MIB, getpagesize());
    }
}

static void a_jvm_has_a_heap(void)
{
    scratch_file("Wait.java", "class Wait { public static void main(String[] words) throws "
                              "Exception { System.out.println(); System.in.read(); } }\n");
    if (can_try("javac"))
        CHECK_EQUAL(bytes_named_in("exec java -Xms64m -Xmx64m Wait.java", "[Java heap]"), 64 * MIB);
}

static void shared_memory_is_called_so(void)
{
    char own_name[16];
    void *area = mmap(NULL, (size_t)3 * MIB, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK_EQUAL(bytes_named(getpid(), "[shared memory, 3 MiB]"), 3 * MIB);
    prctl(PR_GET_NAME, own_name);
    prctl(PR_SET_NAME, "postgres");
    CHECK_EQUAL(bytes_named(getpid(), "[PostgreSQL shared_buffers, 3 MiB]"), 3 * MIB);
    prctl(PR_SET_NAME, own_name);
    munmap(area, (size_t)3 * MIB);
}

CU_TestInfo TESTS[] = {
    TEST(long_names_keep_their_method),
    TEST(wrappers_are_told_from_sites),
    TEST(counters_have_plain_names),
    TEST(an_unwind_table_is_read_whole_or_not_at_all),
    TEST(a_constant_table_is_named_whatever_the_linker),
    TEST(a_jvm_has_a_heap),
    TEST(shared_memory_is_called_so),
    CU_TEST_INFO_NULL,
};
