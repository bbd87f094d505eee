#include "examples/common/report.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "examples/common/command.h"
#include "examples/common/size_text.h"

enum {
    VALUE_COLUMN = 20
};

static void print_quoted(const char *text)
{
    putchar('"');
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            printf("\\%c", *text);
        else if ((unsigned char)*text < ' ')
            printf("\\u%04x", (unsigned)*text);
        else
            putchar(*text);
    }
    putchar('"');
}

static void begin_member(report *out, const char *key)
{
    if (out->json) {
        printf("%s", out->empty ? "" : ", ");
        if (key) {
            print_quoted(key);
            printf(": ");
        }
    } else {
        printf("%*s%-*s ", 2 * out->depth, "", VALUE_COLUMN - 2 * out->depth, key);
    }
    out->empty = false;
}

static void print_member(report *out, const char *key, const char *value, const char *unit)
{
    begin_member(out, key);
    if (out->json)
        printf("%s", value);
    else if (unit)
        printf("%s %s\n", value, unit);
    else
        puts(value);
}

report report_begin(bool json)
{
    if (json)
        putchar('{');
    return (report){.json = json, .empty = true};
}

void report_end(report *out)
{
    if (out->json)
        puts("}");
    if (fflush(stdout) != 0 || ferror(stdout))
        command_fail("cannot write the results: %s", strerror(errno));
}

void report_text(report *out, const char *key, const char *text)
{
    begin_member(out, key);
    if (out->json)
        print_quoted(text);
    else
        puts(text);
}

void report_flag(report *out, const char *key, bool flag)
{
    if (out->json)
        print_member(out, key, flag ? "true" : "false", NULL);
    else
        print_member(out, key, flag ? "yes" : "no", NULL);
}

void report_count(report *out, const char *key, uint64_t count)
{
    char value[32];
    (void)snprintf(value, sizeof value, "%" PRIu64, count);
    print_member(out, key, value, NULL);
}

void report_counts(report *out, const char *key, const uint64_t *counts, uint64_t length)
{
    begin_member(out, key);
    printf("%s", out->json ? "[" : "");
    for (uint64_t i = 0; i < length; i++) {
        if (out->json)
            printf("%s%" PRIu64, i ? ", " : "", counts[i]);
        else if (i % 8 == 0)
            printf("\n%5" PRIu64 ": %10" PRIu64, i, counts[i]);
        else
            printf(" %10" PRIu64, counts[i]);
    }
    putchar(out->json ? ']' : '\n');
}

void report_bytes(report *out, const char *key, uint64_t bytes)
{
    if (out->json)
        report_count(out, key, bytes);
    else
        report_text(out, key, size_text_of((double)bytes).text);
}

void report_number(report *out, const char *key, double number, int digits, const char *unit)
{
    char value[32] = "null";
    if (!out->json || isfinite(number))
        (void)snprintf(value, sizeof value, "%.*g", out->json ? 17 : digits, number);
    print_member(out, key, value, unit);
}

void report_open(report *out, const char *key)
{
    if (out->json)
        print_member(out, key, "{", NULL);
    else
        printf("%*s%s\n", 2 * out->depth, "", key);
    out->depth++;
    out->empty = true;
}

void report_close(report *out)
{
    if (out->json)
        putchar('}');
    out->depth--;
    out->empty = false;
}

void report_open_list(report *out, const char *key)
{
    print_member(out, key, "[", NULL);
    out->empty = true;
}

void report_close_list(report *out)
{
    putchar(']');
    out->empty = false;
}
