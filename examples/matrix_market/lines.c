#include "examples/matrix_market/lines.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A file that begins like a mark or like gzip but is neither has no banner either, so the bytes
 * taken here never need putting back. */
static bool read_byte_order_mark(line_reader *lines, failure *why)
{
    int first = getc(lines->file);
    if (first == 0x1f && getc(lines->file) == 0x8b)
        return FAIL(why, "the file is compressed with gzip; unpack it first");
    if (first == 0xef && getc(lines->file) == 0xbb && getc(lines->file) == 0xbf)
        lines->encoding = TEXT_UTF8;
    else if (first == 0xff && getc(lines->file) == 0xfe)
        lines->encoding = TEXT_UTF16_LITTLE;
    else if (first == 0xfe && getc(lines->file) == 0xff)
        lines->encoding = TEXT_UTF16_BIG;
    else
        (void)ungetc(first, lines->file);
    return true;
}

bool lines_open(const char *path, line_reader *lines, failure *why)
{
    *lines = (line_reader){.file = fopen(path, "rb")};
    if (!lines->file)
        return FAIL(why, "cannot open the file: %s", strerror(errno));
    if (read_byte_order_mark(lines, why))
        return true;
    lines_close(lines);
    return false;
}

void lines_close(line_reader *lines)
{
    (void)fclose(lines->file);
}

/* Only comments and the no-break space may go beyond ASCII, so no real decoding is needed. */
static int read_unit(line_reader *lines)
{
    int first = getc_unlocked(lines->file);
    if (first == EOF || (lines->encoding == TEXT_UTF8 && first != 0xc2))
        return first;
    int second = getc_unlocked(lines->file);
    if (second == EOF)
        return EOF;
    if (lines->encoding == TEXT_UTF8) /* 0xc2 leads a character that equals its second byte */
        return second;
    int unit = lines->encoding == TEXT_UTF16_BIG ? first << 8 | second : second << 8 | first;
    return unit <= UCHAR_MAX ? unit : '?';
}

/* Gives '\n' for each LF, CR or CRLF, and ' ' for the no-break spaces of text from a web page. */
static int read_character(line_reader *lines)
{
    int unit = read_unit(lines);
    if (unit == '\n' && lines->after_return)
        unit = read_unit(lines);
    lines->after_return = unit == '\r';
    if (unit == 0xa0)
        return ' ';
    return unit == '\r' ? '\n' : unit;
}

static bool read_line(line_reader *lines, failure *why)
{
    uint64_t number = lines->number + 1;
    size_t length = 0;
    bool in_word = false, in_comment = false;
    int c = 0;
    while ((c = read_character(lines)) != EOF) {
        lines->number = number;
        if (c == '\n')
            break;
        if (c == '\0')
            return FAIL_AT(number, why,
                           "a zero byte: the file is binary, damaged, or UTF-16 with "
                           "no byte order mark");
        in_comment = in_comment || (c == '%' && lines->has_comments);
        if (in_comment || isspace(c)) {
            length += in_word;
            in_word = false;
            continue;
        }
        if (length + 2 > LINE_BYTES)
            return FAIL_AT(number, why, "too long for a line of a Matrix Market file");
        if (!in_word && lines->word_count++ < LINE_WORDS)
            lines->words[lines->word_count - 1] = lines->text + length;
        in_word = true;
        lines->text[length++] = isprint(c) ? (char)c : '?';
        lines->text[length] = '\0';
    }
    lines->unterminated = c == EOF;
    return c != EOF || !ferror(lines->file) ||
           FAIL(why, "cannot read the file: %s", strerror(errno));
}

bool lines_next(line_reader *lines, failure *why)
{
    lines->word_count = 0;
    while (lines->word_count == 0 && !lines->unterminated)
        if (!read_line(lines, why))
            return false;
    return true;
}

bool lines_real(const line_reader *lines, size_t word, double *value, failure *why)
{
    const char *text = lines->words[word];
    char spelled_for_c[LINE_BYTES];
    memcpy(spelled_for_c, text, strlen(text) + 1);
    char *exponent = strpbrk(spelled_for_c, "dD");
    if (exponent)
        *exponent = 'e';

    char *end = NULL;
    double number = strtod(spelled_for_c, &end);
    if (*end != '\0' || strpbrk(text, "xX"))
        return FAIL_AT(lines->number, why, "'%.40s' is not a number%s", text,
                       strchr(text, ',')
                           ? "; write decimals with a point, and part numbers with spaces"
                       : lines->unterminated ? "; the file may be cut off"
                                             : "");
    if (!isfinite(number))
        return FAIL_AT(lines->number, why, "'%.40s' is %s; every number must be finite", text,
                       isnan(number) ? "a NaN" : "infinite in double precision");
    *value = number;
    return true;
}

/* By way of a double, because tools that print a table of reals write an index as 3.000e+00. */
bool lines_whole(const line_reader *lines, size_t word, uint64_t *value, failure *why)
{
    double number = 0;
    if (!lines_real(lines, word, &number, why))
        return false;
    if (number != floor(number))
        return FAIL_AT(lines->number, why, "'%.40s' is not a whole number", lines->words[word]);
    if (number < 0 || number >= 0x1p53)
        return FAIL_AT(lines->number, why, "'%.40s' is out of range: it is %s", lines->words[word],
                       number < 0 ? "negative" : "too big for memory");
    *value = (uint64_t)number;
    return true;
}
