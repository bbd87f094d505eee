/* Options whose value is a list of names, such as "--peers raw,cudastf". */
#ifndef BENCHMARKS_HARNESS_CHOICE_H
#define BENCHMARKS_HARNESS_CHOICE_H

#include <stdbool.h>

/* Whether the name is in the list. A null list holds every name. */
bool is_chosen(const char *list, const char *name);

/* Exits as for bad usage unless every name in the list is one of those in `known`. */
void check_choice(const char *option, const char *list, const char *known);

#endif
