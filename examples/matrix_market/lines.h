/* A text file as lines of words. */
#ifndef EXAMPLES_MATRIX_MARKET_LINES_H
#define EXAMPLES_MATRIX_MARKET_LINES_H

#include <inttypes.h>
#include <stdio.h>

#include "examples/common/failure.h"

enum {
    LINE_WORDS = 5,   /* as many as the banner has */
    LINE_BYTES = 1024 /* the format's limit; here blanks and comments are free */
};

typedef enum text_encoding {
    TEXT_UTF8,
    TEXT_UTF16_LITTLE,
    TEXT_UTF16_BIG
} text_encoding;

typedef struct line_reader {
    FILE *file;
    text_encoding encoding;
    bool has_comments; /* whether '%' hides the rest of a line */
    bool after_return; /* the last character was a CR, so an LF ends no further line */

    uint64_t number;   /* of the current line, from 1 */
    bool unterminated; /* the file ends within it */
    size_t word_count; /* zero at the end of the file; words past LINE_WORDS are only counted */
    const char *words[LINE_WORDS];
    char text[LINE_BYTES];
} line_reader;

bool lines_open(const char *path, line_reader *lines, failure *why);
void lines_close(line_reader *lines);

/* Moves to the next line that has a word. */
bool lines_next(line_reader *lines, failure *why);

/* A word of the current line as a finite number, or as a whole one from 0 up. */
bool lines_real(const line_reader *lines, size_t word, double *value, failure *why);
bool lines_whole(const line_reader *lines, size_t word, uint64_t *value, failure *why);

#define FAIL_AT(line, why, ...) \
    (failure_set(why, __VA_ARGS__), FAIL(why, "line %" PRIu64 ": %s", line, (why)->message))

#endif
