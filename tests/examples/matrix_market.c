#include "examples/matrix_market/matrix_market.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define BANNER "%%MatrixMarket matrix "
#define SYMMETRIC BANNER "coordinate real symmetric\n"
#define GENERAL BANNER "coordinate real general\n"
#define LOWER "1 1 4\n2 1 -1\n2 2 5\n3 2 2\n3 3 6\n"
#define PLAIN SYMMETRIC "3 3 5\n" LOWER

/* What every well-formed file here holds, unless its test says otherwise. */
static const double usual[3][3] = {{4}, {-1, 5}, {0, 2, 6}};

static bool read_bytes(const void *bytes, size_t size, const matrix_filter *filter,
                       sparse_matrix *matrix, failure *why)
{
    int file = memfd_create("matrix", 0);
    cr_assert_eq(write(file, bytes, size), (ssize_t)size);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    bool read = matrix_market_read(path, filter, matrix, why);
    close(file);
    return read;
}

static void expect_bytes_hold(const char *bytes, size_t size, const double expected[3][3])
{
    sparse_matrix matrix;
    failure why;
    cr_assert(read_bytes(bytes, size, NULL, &matrix, &why), "%s\n%s", why.message, bytes);
    cr_assert_eq(matrix.n, 3);
    double dense[3][3] = {{0}};
    uint64_t earliest = 0;
    for (const sparse_entry *entry = matrix.entries; entry < matrix.entries + matrix.count;
         entry++) {
        cr_assert(entry->column <= entry->row && entry->row < 3);
        cr_assert_geq(3 * entry->column + entry->row, earliest, "out of order, or repeated");
        earliest = 3 * entry->column + entry->row + 1;
        dense[entry->row][entry->column] = entry->value;
    }
    for (int i = 0; i < 3; i++)
        for (int j = 0; j <= i; j++)
            cr_assert_float_eq(dense[i][j], expected[i][j], 1e-14, "(%d, %d) of\n%s", i, j, bytes);
    sparse_matrix_destroy(&matrix);
}

static void expect_usual(const char *text)
{
    expect_bytes_hold(text, strlen(text), usual);
}

static void expect_bytes_refused(const char *bytes, size_t size, const char *phrase)
{
    sparse_matrix matrix = {.n = 77};
    failure why;
    cr_assert_not(read_bytes(bytes, size, NULL, &matrix, &why), "accepted:\n%s", bytes);
    cr_assert(strstr(why.message, phrase), "\"%s\" lacks \"%s\"", why.message, phrase);
    cr_assert_eq(matrix.n, 77, "a failure changed the output");
}

static void expect_refused(const char *text, const char *phrase)
{
    expect_bytes_refused(text, strlen(text), phrase);
}

Test(forms, either_triangle_or_both_in_any_order)
{
    expect_usual(PLAIN);
    expect_usual(SYMMETRIC "3 3 5\n3 3 6\n2 3 2\n2 2 5\n1 2 -1\n1 1 4\n");
    expect_usual(SYMMETRIC "3 3 5\n1 1 4\n1 2 -1\n2 2 5\n3 2 2\n3 3 6\n");
    expect_usual(SYMMETRIC "3 3 7\n" LOWER "1 2 -1\n2 3 2\n");
    expect_usual(GENERAL "3 3 7\n" LOWER "1 2 -1\n2 3 2\n");
}

Test(forms, arrays)
{
    expect_usual(BANNER "array real symmetric\n3 3\n4\n-1\n0\n5\n2\n6\n");
    expect_usual(BANNER "array integer general\n3 3\n4\n-1\n0\n-1\n5\n2\n0\n2\n6\n");
}

Test(forms, other_names_for_real_and_symmetric)
{
    expect_usual(BANNER "coordinate integer symmetric\n3 3 5\n" LOWER);
    expect_usual(BANNER "coordinate double hermitian\n3 3 5\n" LOWER);
}

Test(forms, a_pattern_holds_ones_even_where_it_repeats)
{
    const char text[] =
        BANNER "coordinate pattern symmetric\n3 3 6\n1 1\n2 2\n3 3\n3 1\n3 1\n1 3\n";
    expect_bytes_hold(text, strlen(text), (const double[3][3]){{1}, {0, 1}, {1, 0, 1}});
}

Test(forms, repeated_entries_are_summed)
{
    expect_usual(SYMMETRIC "3 3 7\n1 1 -3\n2 1 1\n2 2 5\n3 2 2\n3 3 6\n1 1 7\n2 1 -2\n");
    expect_usual(GENERAL "3 3 8\n" LOWER "1 2 -1\n2 3 0.5\n2 3 1.5\n");
}

Test(forms, symmetry_up_to_rounding)
{
    expect_usual(GENERAL "3 3 8\n" LOWER "1 2 -1.0000000000000002\n2 3 2\n1 3 1e-17\n");
}

Test(spelling, letter_case_and_a_single_percent_sign)
{
    expect_usual("%%MATRIXMARKET Matrix COORDINATE Real Symmetric\n3 3 5\n" LOWER);
    expect_usual("%matrixmarket matrix coordinate real symmetric\n3 3 5\n" LOWER);
}

Test(spelling, blanks_and_comments)
{
    expect_usual("\n " SYMMETRIC
                 "%\n\n % caf\xc3\xa9 \xe9\n\t3\t3  5 \n\n1 1 4 % first\n2 1 -1\n%\n"
                 "2 2 5%\n3 2 2\n \t\n3 3 6\n\n% the end");
    expect_usual(SYMMETRIC "3\u00a03\u00a05\n" LOWER);
    char text[9000];
    snprintf(text, sizeof text, "%s%%%04000d\n3 3%4000d\n%s", SYMMETRIC, 0, 5, LOWER);
    expect_usual(text);
}

Test(spelling, line_endings)
{
    expect_usual(BANNER "array real symmetric\r\n3 3\r\n4\r\n-1\r\n0\r\n\r\n5\r\n2\r\n6\r\n");
    expect_usual(BANNER "array real symmetric\r3 3\r4\r-1\r0\r5\r2\r6");
    expect_refused(BANNER "array real symmetric\r\n3 3\r\n\r\n4\r\rx\r\n", "line 6: 'x'");
}

Test(spelling, numbers)
{
    expect_usual(SYMMETRIC "3 3 6\n1 1 0.4D+01\n2 1 -10d-1\n+2 02 +5.\n3.0 2.000e+00 .2E1\n3 3 6\n"
                           "3 1 1e-999\n");
}

Test(spelling, byte_order_marks)
{
    expect_usual("\xef\xbb\xbf" PLAIN);
    /* One half of U+0A0A looks like a line feed, whichever comes first. */
    const uint16_t units[] = u"\ufeff" SYMMETRIC "% \u0a0a x\r\n3 3 5\r\n" LOWER;
    char swapped[sizeof units];
    swab(units, swapped, sizeof units);
    expect_bytes_hold((const char *)units, sizeof units - 2, usual);
    expect_bytes_hold(swapped, sizeof units - 2, usual);
    expect_bytes_refused((const char *)(units + 1), sizeof units - 4, "line 1: a zero byte");
}

Test(errors, files_that_cannot_be_read)
{
    sparse_matrix matrix;
    failure why;
    cr_assert_not(matrix_market_read("no/such.mtx", NULL, &matrix, &why));
    cr_assert_str_eq(why.message, "no/such.mtx: cannot open the file: No such file or directory");
    cr_assert_not(matrix_market_read(".", NULL, &matrix, &why));
    cr_assert_str_eq(why.message, ".: cannot read the file: Is a directory");
}

Test(errors, other_kinds_of_file)
{
    expect_refused("", "the file is empty");
    expect_refused("\x1f\x8b\x08", "compressed with gzip");
    expect_refused("3 3 5\n" LOWER, "line 1: not a Matrix Market file");
    char text[2000];
    snprintf(text, sizeof text, "%s3 3 %01019d\n%s", SYMMETRIC, 5, LOWER);
    expect_usual(text);
    snprintf(text, sizeof text, "%s3 3 %01020d\n%s", SYMMETRIC, 5, LOWER);
    expect_refused(text, "line 2: too long");
}

Test(errors, banners)
{
    expect_refused(BANNER "coordinate real\n", "line 1: the banner must be like");
    expect_refused("%%MatrixMarket vector array real general\n", "line 1: the banner must be like");
    expect_refused(BANNER "sparse real general\n", "line 1: the format is 'sparse'");
    expect_refused(BANNER "coordinate complex hermitian\n", "line 1: the values are 'complex'");
    expect_refused(BANNER "coordinate real skew-symmetric\n", "not symmetric");
    expect_refused(BANNER "coordinate real lower\n", "line 1: the symmetry is 'lower'");
    expect_refused(BANNER "array pattern general\n", "line 1: an 'array' file cannot be");
}

Test(errors, sizes)
{
    expect_refused(GENERAL "3 4 5\n", "line 2: the matrix is not square");
    expect_refused(GENERAL "0 0 0\n", "line 2: the matrix is empty");
    expect_refused(GENERAL "3 3\n", "line 2: expected 'ROWS COLUMNS ENTRIES'");
    expect_refused(GENERAL "3 3 -1\n", "line 2: '-1' is out of range");
    expect_refused(GENERAL "3 3 999999999999999\n", "line 2: the list of entries is too big");
    expect_refused(GENERAL "18446744073709551619 18446744073709551619 5\n", "too big for memory");
    expect_refused(BANNER "array real general\n4294967296 4294967296\n", "too big for memory");
}

static bool refuse_every_order(uint64_t n, const void *user, failure *why)
{
    return FAIL(why, "%s %d", (const char *)user, (int)n);
}

Test(errors, a_filter_refuses_before_the_entries_are_read)
{
    const char text[] = SYMMETRIC "%\n3 3 5\nnonsense\n";
    sparse_matrix matrix;
    failure why;
    const matrix_filter filter = {.accepts = refuse_every_order, .user = "no room for"};
    cr_assert_not(read_bytes(text, strlen(text), &filter, &matrix, &why));
    cr_assert(strstr(why.message, "line 3: no room for 3"), "%s", why.message);
}

Test(errors, a_file_cut_anywhere_after_its_banner_says_so)
{
    const char text[] = SYMMETRIC "2 2 3\n1 1 4.5e+00\n2 1 -1\n2 2 5";
    for (size_t size = strlen(SYMMETRIC); size < strlen(text); size++)
        expect_bytes_refused(text, size, "cut off");
    expect_refused(SYMMETRIC "3 3 6\n" LOWER, "line 7: the file is cut off: it ends after 5 of 6");
    expect_refused(BANNER "array real general\n2 2\n1\n0\n1\n", "it ends after 3 of 4");
}

Test(errors, more_than_the_header_promises)
{
    expect_refused(SYMMETRIC "3 3 4\n" LOWER, "line 7: the file goes on after the 4 entries");
    expect_refused(SYMMETRIC "1 1 1\n1 1 1 0 0 0 0\n", "line 3: expected 'ROW COLUMN VALUE'");
    expect_refused(BANNER "coordinate pattern general\n1 1 1\n1 1 9\n", "expected 'ROW COLUMN',");
    expect_refused(BANNER "array real symmetric\n2 2\n1\n0 1\n", "line 4: expected one value");
}

Test(errors, indices)
{
    expect_refused(SYMMETRIC "3 3 1\n4 1 1\n", "line 3: row index 4 is out of range");
    expect_refused(SYMMETRIC "3 3 1\n1 0 1\n", "line 3: column index 0 is out of range");
    expect_refused(SYMMETRIC "3 3 1\n-1 1 1\n", "line 3: '-1' is out of range");
    expect_refused(SYMMETRIC "3 3 1\n4294967297 1 1\n", "line 3: row index 4294967297 is out");
    expect_refused(SYMMETRIC "3 3 1\n1.5 1 1\n", "line 3: '1.5' is not a whole number");
}

Test(errors, values)
{
    expect_refused(SYMMETRIC "1 1 1\n1 1 NaN\n", "line 3: 'NaN' is a NaN");
    expect_refused(SYMMETRIC "1 1 1\n1 1 -Inf\n", "line 3: '-Inf' is infinite");
    expect_refused(SYMMETRIC "1 1 1\n1 1 1D999\n", "line 3: '1D999' is infinite");
    expect_refused(SYMMETRIC "1 1 1\n1 1 1,5\n", "line 3: '1,5' is not a number; write decimals");
    expect_refused(SYMMETRIC "1 1 1\n1 1 \u22121\n", "line 3: '???1' is not a number");
    expect_refused(SYMMETRIC "1 1 1\n1 1 0x1d\n", "line 3: '0x1d' is not a number");
    expect_refused(SYMMETRIC "1 1 2\n1 1 1e308\n1 1 1e308\n", "line 4: this entry repeats");
}

Test(errors, asymmetry)
{
    expect_refused(GENERAL "3 3 7\n" LOWER "1 2 -1\n2 3 2.000001\n",
                   "line 6: the matrix is not symmetric: entry (3, 2) is 2, but entry (2, 3) on "
                   "line 9 is 2.000001");
    expect_refused(GENERAL "3 3 5\n" LOWER, "line 4: the matrix is not symmetric: entry (2, 1) is "
                                            "-1, but entry (1, 2) is not listed");
    expect_refused(SYMMETRIC "3 3 6\n" LOWER "1 2 1\n", "line 4: the matrix is not symmetric");
    expect_refused(BANNER "array real general\n2 2\n4e-30\n1e-30\n2e-30\n4e-30\n", "not symmetric");
    /* One large entry must not excuse the small ones. */
    expect_refused(GENERAL "3 3 5\n1 1 1e20\n2 2 4\n3 3 4\n3 2 1\n2 3 2\n", "not symmetric");
}

Test(errors, diagonals)
{
    expect_refused(SYMMETRIC "2 2 2\n1 1 1\n2 2 -3\n",
                   "line 4: the matrix is not positive definite: diagonal entry 2 is -3");
    expect_refused(SYMMETRIC "3 3 2\n1 1 1\n3 3 1\n", "definite: diagonal entry 2 is not listed");
    expect_refused(SYMMETRIC "3 3 0\n", "definite: diagonal entry 1 is not listed");
}
