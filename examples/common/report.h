/* A program's results on stdout: one JSON object, or an indented list for a person. */
#ifndef EXAMPLES_COMMON_REPORT_H
#define EXAMPLES_COMMON_REPORT_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct report {
    bool json;
    bool empty; /* the innermost object has no member yet */
    int depth;
} report;

report report_begin(bool json);

/* Exits with an error if the output could not be written. */
void report_end(report *out);

void report_text(report *out, const char *key, const char *text);
void report_flag(report *out, const char *key, bool flag);
void report_count(report *out, const char *key, uint64_t count);

/* A person sees eight to a line. */
void report_counts(report *out, const char *key, const uint64_t *counts, uint64_t length);

/* A person sees the size in KiB, MiB and so on. */
void report_bytes(report *out, const char *key, uint64_t bytes);

/* A person sees `digits` significant digits and the unit, which may be null. JSON has all digits,
 * and null for a number that is not finite. */
void report_number(report *out, const char *key, double number, int digits, const char *unit);

/* What is reported between these two goes into a nested object. */
void report_open(report *out, const char *key);
void report_close(report *out);

/* The same for a list, whose members have null for a key. It is for JSON only. */
void report_open_list(report *out, const char *key);
void report_close_list(report *out);

#ifdef __cplusplus
}
#endif

#endif
