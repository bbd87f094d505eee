#include "support/quote.h"

#include "support/random.h"

#include <criterion/criterion.h>
#include <iconv.h>
#include <string.h>

Test(quote, only_well_formed_characters_pass)
{
    static const char *const cases[][2] = {
        {"a\xc3\xa9\xe2\x82\xac\xf0\x9f\x9a\xa2", "a\xc3\xa9\xe2\x82\xac\xf0\x9f\x9a\xa2"},
        {"\x80\xbf", "\\x80\\xbf"},
        {"\xc0\xaf", "\\xc0\\xaf"},                   /* overlong */
        {"\xed\xa0\x80", "\\xed\\xa0\\x80"},          /* a surrogate */
        {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"}, /* beyond Unicode */
        {"\xe2\x82", "\\xe2\\x82"},
        {"\xc2\x9b\xe2\x80\xa8", "\\u009b\\u2028"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct quoted quoted = quote(cases[i][0], FOR_PEOPLE);
        cr_expect_str_eq(quoted.text, cases[i][1]);
    }
}

static bool is_utf8(char *text)
{
    char wide[4 * QUOTED_BYTES];
    char *to = wide;
    size_t left = strlen(text);
    size_t room = sizeof wide;
    iconv_t converter = iconv_open("UTF-32LE", "UTF-8");
    iconv(converter, &text, &left, &to, &room);
    iconv_close(converter);
    return left == 0;
}

Test(quote, any_bytes_become_text_that_stays_between_its_quotes)
{
    uint64_t random = 1;
    for (int round = 0; round < 3000; round++) {
        char bytes[600] = "";
        for (uint64_t i = random_below(&random, sizeof bytes); i-- > 0;)
            bytes[i] = (char)(1 + random_below(&random, 255));
        struct quoted quoted = quote(bytes, round % 2 ? FOR_JSON : FOR_DOT);
        cr_assert(is_utf8(quoted.text));
        bool escaped = false;
        bool stays = true;
        for (const char *at = quoted.text; *at; at++) {
            stays &= (unsigned char)*at >= ' ' && (escaped || *at != '"');
            escaped = !escaped && *at == '\\';
        }
        cr_assert(stays && !escaped);
    }
}

Test(quote, a_long_name_is_cut_and_says_so)
{
    char name[2 * QUOTED_BYTES] = "";
    memset(name, 'a', sizeof name - 1);
    struct quoted quoted = quote(name, FOR_JSON);
    cr_assert_str_eq(strrchr(quoted.text, 'a'), "a...");
}
