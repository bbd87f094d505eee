#include "support/quote.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum {
    LONGEST_SPELLING = 12,
    NO_CHARACTER = -1
};

/* Decodes the first character, and gives its length; or one, if there is none. */
static int32_t decode(const unsigned char *bytes, size_t *length)
{
    static const int32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    *length = 1;
    if (bytes[0] < 0x80)
        return bytes[0];
    size_t count = bytes[0] >= 0xF0 ? 4 : bytes[0] >= 0xE0 ? 3 : 2;
    int32_t character = bytes[0] & (0x7F >> count);
    for (size_t index = 1; index < count; index++) {
        if ((bytes[index] & 0xC0) != 0x80)
            return NO_CHARACTER;
        character = character << 6 | (bytes[index] & 0x3F);
    }
    bool surrogate = character >= 0xD800 && character <= 0xDFFF;
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4 || character < least[count] || character > 0x10FFFF ||
        surrogate)
        return NO_CHARACTER;
    *length = count;
    return character;
}

/* Besides the controls, some that end a line or that XML forbids. Graphviz writes XML. */
static bool is_unprintable(int32_t character)
{
    return character < 0x20 || (character >= 0x7F && character < 0xA0) || character == 0x2028 ||
           character == 0x2029 || character == 0xFFFE || character == 0xFFFF;
}

/* Returns the length of what stands for the character, or zero if it may stand for itself. */
static int spell(char *to, int32_t character, unsigned char first_byte, enum quoting quoting)
{
    const char *backslash = quoting == FOR_PEOPLE ? "\\" : "\\\\";
    if (character == NO_CHARACTER)
        return snprintf(to, LONGEST_SPELLING, "%sx%02x", backslash, first_byte);
    if (character == '\n' && quoting != FOR_JSON)
        return snprintf(to, LONGEST_SPELLING, "%sn", backslash);
    if (is_unprintable(character))
        return snprintf(to, LONGEST_SPELLING, "%su%04x", quoting == FOR_JSON ? "\\" : backslash,
                        (uint16_t)character);
    if ((character == '"' || character == '\\') && quoting != FOR_PEOPLE)
        return snprintf(to, LONGEST_SPELLING, "\\%c", character);
    if (character == '&' && quoting == FOR_DOT)
        return snprintf(to, LONGEST_SPELLING, "&amp;");
    return 0;
}

struct quoted quote(const char *bytes, enum quoting quoting)
{
    static const char ellipsis[] = "...";
    struct quoted quoted;
    char *to = quoted.text;
    const char *last_start = quoted.text + QUOTED_BYTES - LONGEST_SPELLING - sizeof ellipsis;
    for (size_t length; *bytes && to <= last_start; bytes += length) {
        int32_t character = decode((const unsigned char *)bytes, &length);
        int spelled = spell(to, character, (unsigned char)*bytes, quoting);
        to = spelled ? to + spelled : mempcpy(to, bytes, length);
    }
    stpcpy(to, *bytes ? ellipsis : "");
    return quoted;
}
