/* Reads a symmetric matrix with a positive diagonal from a Matrix Market file.
 *
 * It takes coordinate and array files; real, integer and pattern values; symmetric and general
 * storage; any letter case, line ending and spacing; UTF-8, and UTF-16 with a byte order mark; and
 * Fortran's D exponents. An entry that is listed twice is summed, except in a pattern. A symmetric
 * file may give either triangle, or both if they agree. */
#ifndef EXAMPLES_MATRIX_MARKET_MATRIX_MARKET_H
#define EXAMPLES_MATRIX_MARKET_MATRIX_MARKET_H

#include "examples/common/failure.h"

typedef struct sparse_entry {
    uint64_t row, column; /* from 0 */
    double value;
    uint64_t line; /* of the file, for messages */
} sparse_entry;

/* The lower triangle, ordered by column and then by row, with no position twice. */
typedef struct sparse_matrix {
    uint64_t n;
    uint64_t count;
    sparse_entry *entries;
} sparse_matrix;

typedef struct matrix_filter {
    /* Lets the caller refuse a matrix by its order, before any entry is read. */
    bool (*accepts)(uint64_t n, const void *user, failure *why);
    const void *user;
    /* Whether to keep a position below the diagonal, and so check its symmetry. Null keeps all. */
    bool (*wants)(uint64_t n, uint64_t row, uint64_t column, const void *user);
} matrix_filter;

/* `filter` may be null. A failure names the file, the line and the cause. The file is read once,
 * from start to end, so it may be a pipe. */
bool matrix_market_read(const char *path, const matrix_filter *filter, sparse_matrix *matrix,
                        failure *why);

void sparse_matrix_destroy(sparse_matrix *matrix);

#endif
