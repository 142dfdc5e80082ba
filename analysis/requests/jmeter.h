/* The rows of JMeter's log that are no requests: totals of transactions, and sub-samples. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

bool is_jmeter_transaction(const char *response_message);

/* Keeps each thread's latest sample. */
GHashTable *jmeter_threads_new(void);

/* A sub-sample, such as a redirect or an image of a page, is already part of its parent's time. */
bool is_jmeter_sub_sample(GHashTable *threads, const char *thread, const char *label,
                          int64_t start_ns, int64_t end_ns);
