/* A text file that is written record by record, through a buffer of a fixed size. It has an ending,
 * such as a closing bracket, that later records overwrite. So the file is well formed at all times,
 * even after a write fails, unless it is a pipe, which gets the ending last. */
#ifndef BERTH_SUPPORT_JOURNAL_H
#define BERTH_SUPPORT_JOURNAL_H

#include <berth/base.h>

struct journal;

/* Creates the file if need be, but leaves what it holds until the first flush. `ending` is not
 * copied. */
berth_status journal_open(const char *path, const char *ending, struct journal **journal);

bool journals_share_a_file(const struct journal *a, const struct journal *b);

/* Adds to the present record, which may have up to 8 KiB. */
void journal_print(struct journal *journal, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

void journal_end_record(struct journal *journal);

/* Between records. */
void journal_flush(struct journal *journal);

/* Frees the journal, and returns the first error of any write. Null is ignored. */
berth_status journal_close(struct journal *journal);

#endif
