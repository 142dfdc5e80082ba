#include "analysis/data/wrappers.h"

#include "base/code_name.h"

#include <string.h>

/* Runtimes and container libraries. A function that was inlined may be known only by its file. */
static const char *const OBJECTS[] = {"*/libc.so*",     "*/libc-2.*",      "*/ld-linux*",
                                      "*/libstdc++.*",  "*/libc++*",       "*/libglib-2.0.*",
                                      "*/libjemalloc*", "*/libgfortran.*", NULL};
static const char *const FILES[] = {"*/include/c++/*", "/rustc/*", "*/hashbrown-*", NULL};
static const char *const NAMESPACES[] = {"std::*",
                                         "__gnu_cxx::*",
                                         "boost::*",
                                         "absl::*",
                                         "llvm::smallvector*",
                                         "alloc::*",
                                         "core::*",
                                         "hashbrown::*",
                                         "*allocator*::*",
                                         "__rust_*",
                                         "__rdl_*",
                                         NULL};

/* In small letters, and without its class. One like alloc_node makes one thing, and is a site. */
static const char *const FUNCTIONS[] = {"operator new*",  "*malloc*",  "*calloc*", "*realloc*",
                                        "*memalign*",     "*alloc",    "*alloc0",  "*alloc_zero",
                                        "*alloc_aligned", "*allocate", "*strdup*", "*strndup*",
                                        "*memdup*",       "*mmap",     NULL};

static bool matches(const char *const *patterns, const char *text)
{
    while (text && *patterns && !g_pattern_match_simple(*patterns, text))
        patterns++;
    return text && *patterns;
}

bool is_allocation_wrapper(const char *function, const char *file, const char *object)
{
    /* Rust writes a trait's method as <Type as Trait>::method, and the type says whose it is. */
    g_autofree char *type = *function == '<' ? g_ascii_strdown(function + 1, -1) : NULL;
    g_autofree char *bare = code_name_bare(function), *name = g_ascii_strdown(bare, -1);
    name[strcspn(name, ".")] = '\0'; /* the compiler's copies end in .part.0 or .constprop.0 */
    const char *scope = g_strrstr(name, "::");
    return matches(OBJECTS, object) || matches(FILES, file) ||
           matches(NAMESPACES, type ? type : name) || matches(FUNCTIONS, scope ? scope + 2 : name);
}
