#include "examples/krylov/csr.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "examples/common/memory_limit.h"
#include "examples/matrix_market/matrix_market.h"

/* What a solver adds for each row: a few vectors, in each of a few memories. */
static const double solver_bytes_per_row = 20 * sizeof(double);

/* The sizes are in floating point, because they may have overflowed. */
static bool allocate(double n, double nonzeros, csr_matrix *matrix, failure *why)
{
    /* A simulated device keeps a second copy. */
    double bytes = 2 * nonzeros * (sizeof(double) + sizeof(uint32_t)) + n * solver_bytes_per_row;
    if (!fits_in_memory(bytes, "the sparse matrix", why))
        return false;
    if (nonzeros > INT32_MAX)
        return FAIL(why, "the matrix has %.0f nonzeros, and the most is %d", nonzeros, INT32_MAX);
    *matrix = (csr_matrix){
        .n = (uint32_t)n,
        .nonzeros = (uint32_t)nonzeros,
        .row_starts = calloc((size_t)n + 1, sizeof(uint32_t)),
        .columns = calloc((size_t)nonzeros, sizeof(uint32_t)),
        .values = calloc((size_t)nonzeros, sizeof(double)),
    };
    if (matrix->row_starts && matrix->columns && matrix->values)
        return true;
    csr_destroy(matrix);
    return FAIL(why, "the sparse matrix is too big for memory");
}

void csr_destroy(csr_matrix *matrix)
{
    free(matrix->row_starts);
    free(matrix->columns);
    free(matrix->values);
    *matrix = (csr_matrix){0};
}

/* While a matrix is filled, the start of the next row is where this row's next entry goes. */
static void append(csr_matrix *matrix, uint64_t row, uint64_t column, double value)
{
    uint32_t at = matrix->row_starts[row + 1]++;
    matrix->columns[at] = (uint32_t)column;
    matrix->values[at] = value;
}

bool csr_laplacian(uint64_t side, csr_matrix *matrix, failure *why)
{
    double n = (double)side * (double)side;
    if (!allocate(n, 5 * n - 4 * (double)side, matrix, why))
        return false;
    for (uint64_t y = 0; y < side; y++) {
        for (uint64_t x = 0; x < side; x++) {
            uint64_t row = y * side + x;
            matrix->row_starts[row + 1] = matrix->row_starts[row];
            if (y > 0)
                append(matrix, row, row - side, -1);
            if (x > 0)
                append(matrix, row, row - 1, -1);
            append(matrix, row, row, 4);
            if (x + 1 < side)
                append(matrix, row, row + 1, -1);
            if (y + 1 < side)
                append(matrix, row, row + side, -1);
        }
    }
    return true;
}

static bool check_minors(const sparse_matrix *lower, failure *why)
{
    double *diagonal = calloc(lower->n, sizeof *diagonal);
    if (!diagonal)
        return FAIL(why, "no memory for the matrix's diagonal");
    const sparse_entry *entry, *end = lower->entries + lower->count;
    for (entry = lower->entries; entry < end; entry++)
        if (entry->row == entry->column)
            diagonal[entry->row] = entry->value;
    for (entry = lower->entries; entry < end; entry++)
        if (entry->row != entry->column &&
            entry->value / diagonal[entry->row] * (entry->value / diagonal[entry->column]) >= 1)
            break;
    free(diagonal);
    return entry == end ||
           FAIL(why,
                "line %" PRIu64 ": the matrix is not positive definite: the minor of rows %" PRIu64
                " and %" PRIu64 " is not positive",
                entry->line, entry->column + 1, entry->row + 1);
}

static void mirror(const sparse_matrix *lower, csr_matrix *matrix)
{
    const sparse_entry *end = lower->entries + lower->count;
    double largest = 0;
    for (const sparse_entry *entry = lower->entries; entry < end; entry++) {
        largest = fmax(largest, fabs(entry->value));
        matrix->row_starts[entry->row + 1]++;
        matrix->row_starts[entry->column + 1] += entry->row != entry->column;
    }
    for (uint32_t row = 0, start = 0; row < matrix->n; row++) {
        uint32_t length = matrix->row_starts[row + 1];
        matrix->row_starts[row + 1] = start;
        start += length;
    }
    for (const sparse_entry *entry = lower->entries; entry < end; entry++) {
        double value = scalbn(entry->value, -ilogb(largest));
        append(matrix, entry->row, entry->column, value);
        if (entry->row != entry->column)
            append(matrix, entry->column, entry->row, value);
    }
}

bool csr_read(const char *path, csr_matrix *matrix, failure *why)
{
    sparse_matrix lower;
    if (!matrix_market_read(path, NULL, &lower, why))
        return false;
    /* The reader has seen to it that all of the diagonal is there. */
    bool made = check_minors(&lower, why) &&
                allocate((double)lower.n, (double)(2 * lower.count - lower.n), matrix, why);
    if (made)
        mirror(&lower, matrix);
    sparse_matrix_destroy(&lower);
    return made || FAIL(why, "%s: %s", path, why->message);
}
