/* A number of bytes as a person reads it, such as "1.5 GiB". */
#ifndef EXAMPLES_COMMON_SIZE_TEXT_H
#define EXAMPLES_COMMON_SIZE_TEXT_H

#include <stdio.h>

typedef struct size_text {
    char text[32];
} size_text;

/* Takes a double, since a size that is refused may not fit 64 bits. */
static inline size_text size_text_of(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < sizeof units / sizeof *units; unit++)
        bytes /= 1024;
    size_text size;
    (void)snprintf(size.text, sizeof size.text, "%.4g %s", bytes, units[unit]);
    return size;
}

#endif
