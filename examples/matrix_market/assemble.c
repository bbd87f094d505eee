#include "examples/matrix_market/assemble.h"

#include <math.h>
#include <stdlib.h>

#include "examples/matrix_market/lines.h"

/* How far apart a(i,j) and a(j,i) may be, relative to the root of a(i,i) a(j,j). That bounds both
 * in a definite matrix, and still gives a scale where one of them has cancelled to nothing. */
static const double symmetry_tolerance = 1e-12;

static bool same_position(sparse_entry a, sparse_entry b)
{
    return a.row == b.row && a.column == b.column;
}

static int compare(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

/* By position in the lower triangle; there, those listed below the diagonal first; then by line. */
static int compare_entries(const void *left, const void *right)
{
    const sparse_entry *a = left, *b = right;
    sparse_entry low_a = in_lower_triangle(*a), low_b = in_lower_triangle(*b);
    int order = compare(low_a.column, low_b.column);
    order = order ? order : compare(low_a.row, low_b.row);
    order = order ? order : compare(a->column, b->column);
    return order ? order : compare(a->line, b->line);
}

static bool merge_repeats(sparse_matrix *matrix, matrix_format format, failure *why)
{
    uint64_t kept = 0;
    for (uint64_t i = 0; i < matrix->count; i++) {
        sparse_entry entry = matrix->entries[i];
        if (kept == 0 || !same_position(entry, matrix->entries[kept - 1]))
            matrix->entries[kept++] = entry;
        else if (!format.pattern)
            matrix->entries[kept - 1].value += entry.value;
        if (isinf(matrix->entries[kept - 1].value))
            return FAIL_AT(entry.line, why, "this entry repeats another, and their sum overflows");
    }
    matrix->count = kept;
    return true;
}

/* A mirror image on line 0 is one that the file does not list. */
static bool refuse_asymmetry(sparse_entry entry, sparse_entry mirror, failure *why)
{
    char other[96] = "is not listed; a file of one triangle must say 'symmetric' in its banner";
    if (mirror.line != 0)
        (void)snprintf(other, sizeof other, "on line %" PRIu64 " is %.15g", mirror.line,
                       mirror.value);
    return FAIL_AT(entry.line, why,
                   "the matrix is not symmetric: entry (%" PRIu64 ", %" PRIu64
                   ") is %.15g, but entry (%" PRIu64 ", %" PRIu64 ") %s",
                   entry.row + 1, entry.column + 1, entry.value, entry.column + 1, entry.row + 1,
                   other);
}

static bool merge_mirror_images(sparse_matrix *matrix, matrix_format format, const double *diagonal,
                                failure *why)
{
    uint64_t kept = 0;
    for (uint64_t i = 0; i < matrix->count; i++) {
        sparse_entry entry = matrix->entries[i];
        sparse_entry mirror = {0};
        if (i + 1 < matrix->count && same_position(mirrored(entry), matrix->entries[i + 1]))
            mirror = matrix->entries[++i];
        else if (format.symmetric || entry.row == entry.column)
            mirror = entry;

        double scale = sqrt(fabs(diagonal[entry.row])) * sqrt(fabs(diagonal[entry.column]));
        if (fabs(entry.value - mirror.value) > symmetry_tolerance * fmax(scale, fabs(entry.value)))
            return refuse_asymmetry(entry, mirror, why);
        entry.value += (mirror.value - entry.value) / 2;
        matrix->entries[kept++] = in_lower_triangle(entry);
    }
    matrix->count = kept;
    return true;
}

static bool check_diagonal(const sparse_matrix *matrix, failure *why)
{
    uint64_t next = 0;
    for (uint64_t i = 0; i < matrix->count; i++) {
        sparse_entry entry = matrix->entries[i];
        if (entry.row != next || entry.column != next)
            continue;
        next++;
        if (entry.value <= 0)
            return FAIL_AT(entry.line, why,
                           "the matrix is not positive definite: diagonal entry %" PRIu64 " is %g",
                           next, entry.value);
    }
    return next == matrix->n || FAIL(why,
                                     "the matrix is not positive definite: diagonal entry %" PRIu64
                                     " is not listed, so it is 0",
                                     next + 1);
}

bool assemble_lower_triangle(sparse_matrix *matrix, matrix_format format, failure *why)
{
    qsort(matrix->entries, matrix->count, sizeof *matrix->entries, compare_entries);
    if (!merge_repeats(matrix, format, why))
        return false;

    double *diagonal = calloc(matrix->n, sizeof *diagonal);
    if (!diagonal)
        return FAIL(why, "no memory for the matrix's diagonal");
    for (uint64_t i = 0; i < matrix->count; i++)
        if (matrix->entries[i].row == matrix->entries[i].column)
            diagonal[matrix->entries[i].row] = matrix->entries[i].value;
    bool symmetric = merge_mirror_images(matrix, format, diagonal, why);
    free(diagonal);
    return symmetric && check_diagonal(matrix, why);
}
