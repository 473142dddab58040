/* Text in a caller's buffer, and strings as JSON. */
#include "runtime/base/text.h"
#include "tests/support/harness.h"

#include <string.h>

static bool quotes_as(const char *string, const char *expected)
{
    char buffer[128];
    rn_text text = rn_text_over(buffer, sizeof buffer);
    rn_text_append_json(&text, string);
    return text.length == strlen(expected) && strcmp(buffer, expected) == 0;
}

static void what_does_not_fit_is_dropped_but_counted(void)
{
    const char whole[] = "size 12, \"x\"";

    for (size_t capacity = 0; capacity <= sizeof whole; capacity++) {
        char buffer[sizeof whole + 1];
        memset(buffer, '#', sizeof buffer);

        rn_text text = rn_text_over(buffer, capacity);
        rn_text_append(&text, "size %d, ", 12);
        rn_text_append_json(&text, "x");

        CU_ASSERT(text.length == strlen(whole) && buffer[capacity] == '#');
        CU_ASSERT(capacity == 0 ||
                  (buffer[capacity - 1] == '\0' && memcmp(buffer, whole, capacity - 1) == 0));
    }
}

static void quotes_and_controls_are_escaped(void)
{
    CU_ASSERT(quotes_as("", "\"\""));
    CU_ASSERT(quotes_as("a\"b\\c", "\"a\\u0022b\\u005cc\""));
    CU_ASSERT(quotes_as("\n\x1b%s", "\"\\u000a\\u001b%s\""));
}

static void utf8_is_kept_and_all_else_replaced(void)
{
    CU_ASSERT(quotes_as("\xc3\xa9\xe2\x82\xac\xf0\x9f\x8c\x8a",
                        "\"\xc3\xa9\xe2\x82\xac\xf0\x9f\x8c\x8a\""));

    /* Latin-1, cut short, overlong, a surrogate, and past the last code point. */
    CU_ASSERT(quotes_as("\xe9t", "\"\\ufffdt\""));
    CU_ASSERT(quotes_as("\xe2\x82", "\"\\ufffd\\ufffd\""));
    CU_ASSERT(quotes_as("\xc0\xa2", "\"\\ufffd\\ufffd\""));
    CU_ASSERT(quotes_as("\xed\xa0\x80", "\"\\ufffd\\ufffd\\ufffd\""));
    CU_ASSERT(quotes_as("\xf4\x90\x80\x80", "\"\\ufffd\\ufffd\\ufffd\\ufffd\""));
}

const test_case test_cases[] = {
    TEST(what_does_not_fit_is_dropped_but_counted),
    TEST(quotes_and_controls_are_escaped),
    TEST(utf8_is_kept_and_all_else_replaced),
    {0},
};
