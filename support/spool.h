/* A text file that is written record by record, through a buffer of a fixed size. It has an ending,
 * such as a closing bracket, that later records overwrite. So the file is well formed at all times,
 * even after a write fails, unless it is a pipe, which gets the ending last. */
#ifndef BERTH_SUPPORT_SPOOL_H
#define BERTH_SUPPORT_SPOOL_H

#include <berth/base.h>

struct spool;

/* Creates the file if need be, but leaves what it holds until the first flush. `ending` is not
 * copied. */
berth_status spool_open(const char *path, const char *ending, struct spool **spool);

bool spools_share_a_file(const struct spool *a, const struct spool *b);

/* Adds to the present record, which may have up to 8 KiB. */
void spool_print(struct spool *spool, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The same, several times quicker. A number comes after its label, as in spool_number(s, "n=", 3).
 */
void spool_text(struct spool *spool, const char *text);
void spool_number(struct spool *spool, const char *label, uint64_t number);

void spool_end_record(struct spool *spool);

/* Between records. */
void spool_flush(struct spool *spool);

/* Frees the spool, and returns the first error of any write. Null is ignored. */
berth_status spool_close(struct spool *spool);

#endif
