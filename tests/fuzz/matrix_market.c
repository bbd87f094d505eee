/* A file is refused in printable words, or gives what matrix_market.h promises. That, written out
 * in the plainest form, is read back the same. */
#include "examples/matrix_market/matrix_market.h"
#include "examples/common/memory_limit.h"
#include "tests/fuzz/target.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

/* In place of the examples' own, so that a verdict does not depend on what else is running. */
bool fits_in_memory(double bytes, const char *what, failure *why)
{
    return bytes < 1e6 || FAIL(why, "%s is too big for memory", what);
}

static void check_refusal(const char *path, const char *message)
{
    HOLDS(strncmp(message, path, strlen(path)) == 0 && strlen(message) > strlen(path) + 2);
    for (; *message; message++)
        HOLDS(isprint((unsigned char)*message));
}

static void check_form(const sparse_matrix *matrix)
{
    uint64_t diagonal = 0, earliest = 0;
    for (uint64_t i = 0; i < matrix->count; i++) {
        sparse_entry entry = matrix->entries[i];
        HOLDS(entry.column <= entry.row && entry.row < matrix->n && isfinite(entry.value));
        HOLDS(entry.column * matrix->n + entry.row >= earliest);
        earliest = entry.column * matrix->n + entry.row + 1;
        diagonal += entry.row == entry.column && entry.value > 0;
    }
    HOLDS(matrix->n > 0 && diagonal == matrix->n);
}

/* By its upper triangle, and backwards. */
static const char *file_of(const sparse_matrix *matrix)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    fputs("%%MatrixMarket matrix coordinate real symmetric\n", out);
    fprintf(out, "%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", matrix->n, matrix->n, matrix->count);
    for (uint64_t i = matrix->count; i--;)
        fprintf(out, "%" PRIu64 " %" PRIu64 " %.17g\n", matrix->entries[i].column + 1,
                matrix->entries[i].row + 1, matrix->entries[i].value);
    fclose(out);
    const char *path = file_with(text, size);
    free(text);
    return path;
}

static void check_round_trip(const sparse_matrix *matrix)
{
    sparse_matrix again;
    failure why;
    HOLDS(matrix_market_read(file_of(matrix), NULL, &again, &why));
    HOLDS(again.n == matrix->n && again.count == matrix->count);
    for (uint64_t i = 0; i < matrix->count; i++) {
        sparse_entry a = matrix->entries[i], b = again.entries[i];
        HOLDS(a.row == b.row && a.column == b.column && a.value == b.value);
    }
    sparse_matrix_destroy(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *path = file_with(bytes, size);
    sparse_matrix matrix = {0};
    failure why;
    if (!matrix_market_read(path, NULL, &matrix, &why)) {
        HOLDS(!matrix.n && !matrix.count && !matrix.entries);
        check_refusal(path, why.message);
        return 0;
    }
    check_form(&matrix);
    check_round_trip(&matrix);
    sparse_matrix_destroy(&matrix);
    return 0;
}
