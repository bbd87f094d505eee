#ifndef EXAMPLES_MATRIX_MARKET_ASSEMBLE_H
#define EXAMPLES_MATRIX_MARKET_ASSEMBLE_H

#include "examples/matrix_market/matrix_market.h"

/* What a file's banner says. */
typedef struct matrix_format {
    bool array;     /* every value in turn, with no indices */
    bool pattern;   /* no values; each entry is 1 */
    bool symmetric; /* an entry stands for its mirror image too */
} matrix_format;

static inline sparse_entry mirrored(sparse_entry entry)
{
    return (sparse_entry){entry.column, entry.row, entry.value, entry.line};
}

static inline sparse_entry in_lower_triangle(sparse_entry entry)
{
    return entry.row >= entry.column ? entry : mirrored(entry);
}

/* Turns entries as the file lists them into the ordered lower triangle, in place. Fails if the
 * matrix is not symmetric or its diagonal is not positive. */
bool assemble_lower_triangle(sparse_matrix *matrix, matrix_format format, failure *why);

#endif
