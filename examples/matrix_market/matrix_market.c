#include "examples/matrix_market/matrix_market.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "examples/common/memory_limit.h"
#include "examples/matrix_market/assemble.h"
#include "examples/matrix_market/lines.h"

typedef struct parser {
    line_reader lines;
    const matrix_filter *filter;
    matrix_format format;
    sparse_matrix matrix;
    uint64_t promised; /* entries, by the size line */
    failure *why;
} parser;

#define REFUSE(in, ...) FAIL_AT((in)->lines.number, (in)->why, __VA_ARGS__)

static bool is(const char *word, const char *keyword)
{
    return strcasecmp(word, keyword) == 0;
}

static bool parse_format(parser *in, const char *layout, const char *field, const char *symmetry)
{
    in->format.array = is(layout, "array");
    in->format.pattern = is(field, "pattern");
    /* For real numbers the two are the same. */
    in->format.symmetric = is(symmetry, "symmetric") || is(symmetry, "hermitian");

    if (!in->format.array && !is(layout, "coordinate"))
        return REFUSE(in, "the format is '%.40s', not 'coordinate' or 'array'", layout);
    if (!in->format.pattern && !is(field, "real") && !is(field, "double") && !is(field, "integer"))
        return REFUSE(in,
                      "the values are '%.40s'; only 'real', 'integer' and 'pattern' are supported",
                      field);
    if (is(symmetry, "skew-symmetric"))
        return REFUSE(in, "the matrix is skew-symmetric, so it is not symmetric positive definite");
    if (!in->format.symmetric && !is(symmetry, "general"))
        return REFUSE(in, "the symmetry is '%.40s', not 'symmetric' or 'general'", symmetry);
    if (in->format.array && in->format.pattern)
        return REFUSE(in, "an 'array' file cannot be a 'pattern'");
    return true;
}

static bool parse_banner(parser *in)
{
    if (!lines_next(&in->lines, in->why))
        return false;
    const char *const *words = in->lines.words;
    if (in->lines.word_count == 0)
        return FAIL(in->why, "the file is empty");
    /* A careless printf leaves one percent sign of the two. */
    if (!is(words[0] + strspn(words[0], "%"), "MatrixMarket"))
        return REFUSE(in, "not a Matrix Market file: it begins '%.40s', not '%%%%MatrixMarket'",
                      words[0]);
    if (in->lines.word_count != 5 || !is(words[1], "matrix"))
        return REFUSE(
            in, "the banner must be like '%%%%MatrixMarket matrix coordinate real symmetric'");
    in->lines.has_comments = true;
    return parse_format(in, words[2], words[3], words[4]);
}

static bool expect_words(parser *in, size_t count, const char *what)
{
    size_t found = in->lines.word_count;
    return found == count ||
           REFUSE(in, "expected %s, but found %zu word%s from '%.40s'%s", what, found,
                  found == 1 ? "" : "s", in->lines.words[0],
                  found < count && in->lines.unterminated ? "; the file is cut off" : "");
}

static bool parse_size(parser *in)
{
    if (!lines_next(&in->lines, in->why))
        return false;
    if (in->lines.word_count == 0)
        return REFUSE(in, "the file is cut off before the matrix's size");
    bool array = in->format.array;
    uint64_t rows = 0, columns = 0;
    if (!expect_words(in, array ? 2 : 3, array ? "'ROWS COLUMNS'" : "'ROWS COLUMNS ENTRIES'") ||
        !lines_whole(&in->lines, 0, &rows, in->why) ||
        !lines_whole(&in->lines, 1, &columns, in->why) ||
        (!array && !lines_whole(&in->lines, 2, &in->promised, in->why)))
        return false;
    if (rows != columns)
        return REFUSE(in,
                      "the matrix is not square, so not symmetric: it is %" PRIu64 " by %" PRIu64,
                      rows, columns);
    in->matrix.n = rows;
    return rows > 0 || REFUSE(in, "the matrix is empty: it has no rows");
}

static bool reserve_entries(parser *in)
{
    const matrix_filter *filter = in->filter;
    double n = (double)in->matrix.n;
    double count = (double)in->promised;
    if (in->format.array)
        count = in->format.symmetric ? n * (n + 1) / 2 : n * n;
    /* Sorting takes a second array, and assembly the diagonal. */
    double bytes = 2 * count * sizeof(sparse_entry) + n * sizeof(double);
    if ((filter && !filter->accepts(in->matrix.n, filter->user, in->why)) ||
        !fits_in_memory(bytes, "the list of entries", in->why))
        return REFUSE(in, "%s", in->why->message);

    in->promised = (uint64_t)count;
    in->matrix.entries = calloc(in->promised + 1, sizeof(sparse_entry));
    return in->matrix.entries ||
           REFUSE(in, "the list of %" PRIu64 " entries is too big for memory", in->promised);
}

static bool parse_index(parser *in, size_t word, const char *axis, uint64_t *index)
{
    uint64_t from_one = 0;
    if (!lines_whole(&in->lines, word, &from_one, in->why))
        return false;
    if (from_one < 1 || from_one > in->matrix.n)
        return REFUSE(in, "%s index %" PRIu64 " is out of range: indices run from 1 to %" PRIu64,
                      axis, from_one, in->matrix.n);
    *index = from_one - 1;
    return true;
}

static bool parse_coordinate_entry(parser *in, sparse_entry *entry)
{
    bool pattern = in->format.pattern;
    entry->value = 1;
    return expect_words(in, pattern ? 2 : 3, pattern ? "'ROW COLUMN'" : "'ROW COLUMN VALUE'") &&
           parse_index(in, 0, "row", &entry->row) && parse_index(in, 1, "column", &entry->column) &&
           (pattern || lines_real(&in->lines, 2, &entry->value, in->why));
}

/* Values run down each column: from the top, or in a symmetric file from the diagonal. */
static bool parse_array_entry(parser *in, bool is_first, sparse_entry *entry)
{
    if (!is_first)
        entry->row++;
    if (entry->row == in->matrix.n) {
        entry->column++;
        entry->row = in->format.symmetric ? entry->column : 0;
    }
    return expect_words(in, 1, "one value") && lines_real(&in->lines, 0, &entry->value, in->why);
}

static bool is_wanted(const parser *in, sparse_entry entry)
{
    if (!in->filter || !in->filter->wants || entry.row == entry.column)
        return true;
    entry = in_lower_triangle(entry);
    return in->filter->wants(in->matrix.n, entry.row, entry.column, in->filter->user);
}

static bool parse_entries(parser *in)
{
    sparse_entry entry = {0};
    for (uint64_t parsed = 0; parsed < in->promised; parsed++) {
        if (!lines_next(&in->lines, in->why))
            return false;
        if (in->lines.word_count == 0)
            return REFUSE(in,
                          "the file is cut off: it ends after %" PRIu64 " of %" PRIu64 " entries",
                          parsed, in->promised);
        entry.line = in->lines.number;
        if (!(in->format.array ? parse_array_entry(in, parsed == 0, &entry)
                               : parse_coordinate_entry(in, &entry)))
            return false;
        if (is_wanted(in, entry))
            in->matrix.entries[in->matrix.count++] = entry;
    }
    if (!lines_next(&in->lines, in->why))
        return false;
    return in->lines.word_count == 0 ||
           REFUSE(in, "the file goes on after the %" PRIu64 " entries that its header promises",
                  in->promised);
}

bool matrix_market_read(const char *path, const matrix_filter *filter, sparse_matrix *matrix,
                        failure *why)
{
    parser in = {.filter = filter, .why = why};
    if (!lines_open(path, &in.lines, why))
        return FAIL(why, "%s: %s", path, why->message);
    bool parsed =
        parse_banner(&in) && parse_size(&in) && reserve_entries(&in) && parse_entries(&in);
    lines_close(&in.lines);
    if (parsed && assemble_lower_triangle(&in.matrix, in.format, why)) {
        *matrix = in.matrix;
        return true;
    }
    sparse_matrix_destroy(&in.matrix);
    return FAIL(why, "%s: %s", path, why->message);
}

void sparse_matrix_destroy(sparse_matrix *matrix)
{
    free(matrix->entries);
    *matrix = (sparse_matrix){0};
}
