/* Each unit test program lists its tests, and check.c runs them under CUnit. */
#pragma once

#include "proto/stream.h"

#include <CUnit/Basic.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* Ends with CU_TEST_INFO_NULL. */
extern CU_TestInfo TESTS[];

#define TEST(function)                                                                             \
    {                                                                                              \
#function, function                                                                        \
    }

/* Declares fake_FUNCTION, which the product calls in its place where tests/meson.build says so. */
#define FAKES(function) __typeof__(function) fake_##function __asm__("__wrap_" #function)

/* These show the values when they fail. */
#define CHECK_BETWEEN(value, least, most)                                                          \
    check_between(value, least, most, #value, __FILE__, __LINE__)
#define CHECK_NEAR(value, expected, margin)                                                        \
    CHECK_BETWEEN(value, (expected) - (margin), (expected) + (margin))
#define CHECK_EQUAL(value, expected) CHECK_NEAR((double)(value), (double)(expected), 0)
#define CHECK_HAS(text, part) check_has(text, part, __FILE__, __LINE__)

/* Checks and clears the error. */
#define CHECK_REFUSED(error, part)                                                                 \
    (CHECK_HAS((error) ? (error)->message : NULL, part), g_clear_error(&(error)))

void check_between(double value, double least, double most, const char *what, const char *file,
                   int line);
void check_has(const char *text, const char *part, const char *file, int line);

/* A path in a folder that is removed after the tests. Writing makes the folders on the way. */
const char *scratch_path(const char *name);
const char *scratch_file(const char *name, const char *text);
