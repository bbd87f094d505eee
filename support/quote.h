/* Turning any bytes into valid UTF-8 that cannot break out of where it is put. A byte that is no
 * part of a character becomes the four characters \xNN. */
#ifndef BERTH_SUPPORT_QUOTE_H
#define BERTH_SUPPORT_QUOTE_H

enum quoting {
    FOR_PEOPLE, /* on one line: control characters are spelled out too */
    FOR_JSON,   /* between double quotes, where they are kept */
    FOR_DOT     /* between double quotes, to be drawn as FOR_PEOPLE gives it */
};

enum {
    QUOTED_BYTES = 768
};

struct quoted {
    char text[QUOTED_BYTES];
};

/* What does not fit is cut between characters, and ends in "...". */
struct quoted quote(const char *bytes, enum quoting quoting);

#endif
