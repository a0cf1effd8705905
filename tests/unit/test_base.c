#include "support/unit.h"

#include "base/text.h"
#include "base/version.h"

TEST(versions_compare_as_numbers)
{
    assert_true(gr_version_compare("12.10", "12.8") > 0);
    assert_true(gr_version_compare("525.60.13", "525.105.17") < 0);
    assert_int_equal(gr_version_compare("580", "580.0.0"), 0);
    assert_int_equal(gr_version_compare("2.5.1+cu121", "2.5.1"), 0);
    assert_int_equal(gr_version_of("99999999999999999999.1").count, 0);
    assert_true(gr_is_version("580.95.05"));
    assert_false(gr_is_version("580."));
    assert_false(gr_is_version("580.x"));
    assert_false(gr_is_version(NULL));
}

TEST(fields_keep_their_empty_ones)
{
    gr_arena arena = {0};
    gr_text seen = {&arena};
    gr_span rest = gr_span_of("a,,b,"), field;
    while (gr_span_take_field(&rest, ',', &field))
        gr_text_format(&seen, "[%.*s]", GR_SPAN_ARGS(field));
    assert_string_equal(gr_text_string(&seen), "[a][][b][]");
    gr_arena_release(&arena);
}

TEST(only_harmless_text_is_printable)
{
    static const char *const cases[][2] = {
        {"caf\xc3\xa9 \xf0\x9f\x9a\x80", "caf\xc3\xa9 \xf0\x9f\x9a\x80"},
        {"\033[2Jgone\n", "\\x1b[2Jgone\\x0a"},
        {"caf\xe9", "caf\\xe9"},
        {"\xc2\x9b", "\\xc2\\x9b"},                  /* a one-character escape sequence */
        {"\xe2\x80\xa8", "\\xe2\\x80\\xa8"},         /* a line separator */
        {"\xc0\xaf", "\\xc0\\xaf"},                  /* an overlong slash */
        {"\xed\xa0\x80", "\\xed\\xa0\\x80"},         /* a surrogate */
        {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"} /* past the last character */
    };
    gr_arena arena = {0};
    for (size_t i = 0; i < GR_COUNT(cases); i++)
        assert_string_equal(gr_printable(&arena, cases[i][0]), cases[i][1]);
    gr_arena_release(&arena);
}

TEST(an_arena_remembers_running_out)
{
    gr_arena arena = {0};
    GR_LIST(int) numbers = {0};
    for (int i = 0; i < 50000; i++)
        gr_list_push(&arena, &numbers, i);
    assert_false(arena.exhausted);

    assert_null(gr_arena_alloc(&arena, SIZE_MAX - 8));
    assert_true(arena.exhausted);
    int expected = 0;
    GR_EACH (const int, number, numbers)
        assert_int_equal(*number, expected++);
    assert_int_equal(expected, 50000);
    gr_arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(versions_compare_as_numbers),
        cmocka_unit_test(fields_keep_their_empty_ones),
        cmocka_unit_test(only_harmless_text_is_printable),
        cmocka_unit_test(an_arena_remembers_running_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
