#include "support/unit.h"

#include <stdlib.h>

#include "base/text.h"
#include "formats/toml.h"

static void assert_reads_as(const char *toml, const char *json)
{
    gr_arena arena = {0};
    const char *problem = NULL;
    json_t *read = gr_toml_parse(&arena, gr_span_of(toml), &problem);
    json_t *expected = json_loads(json, 0, NULL);
    if (!json_equal(read, expected))
        fail_msg("%s gave %s", toml, read ? json_dumps(read, 0) : problem);
    json_decref(read);
    json_decref(expected);
    gr_arena_release(&arena);
}

static void assert_refused(const char *toml, const char *words)
{
    gr_arena arena = {0};
    const char *problem = "";
    assert_null(gr_toml_parse(&arena, gr_span_of(toml), &problem));
    assert_contains(problem, words);
    assert_false(arena.exhausted);
    gr_arena_release(&arena);
}

static const char *repeated(gr_arena *arena, const char *piece, int count)
{
    gr_text text = {arena};
    while (count--)
        gr_text_add(&text, piece);
    return gr_text_string(&text);
}

TEST(every_spelling_of_a_table_gives_the_same_value)
{
    const char *spellings[] = {
        "[pip]\ntarget = \"x\"",         "pip.target = 'x' # why\r\n",
        "pip = { target = \"x\" }",      "pip = {\n target = 'x',\n}",
        "[ \"pip\" ]\n'target'='''x'''", "\xef\xbb\xbfpip.target=\"\\u0078\""};
    for (size_t i = 0; i < GR_COUNT(spellings); i++)
        assert_reads_as(spellings[i], "{\"pip\": {\"target\": \"x\"}}");
}

TEST(each_kind_of_value_has_its_counterpart)
{
    assert_reads_as("", "{}");
    assert_reads_as("a = [0x10, -1_0.5e1, true, inf, 1979-05-27]\n[[b]]\n[[b]]\nc = 'é'",
                    "{\"a\": [16, -105.0, true, null, null], \"b\": [{}, {\"c\": \"é\"}]}");
    assert_reads_as("a = '''\n[pip]\ntarget = 1'''", "{\"a\": \"[pip]\\ntarget = 1\"}");
}

TEST(text_that_is_not_toml_is_refused)
{
    assert_refused("a = 1\nb 2\n", "line 2: ");
    assert_refused("a = 1\na = 2\n", "line 2: ");
    assert_refused("a = '\xff'", "utf-8");
    /* These reach an assertion, or code marked unreachable, in toml++ 3.3. */
    assert_refused("[[", "");
    assert_refused("a = [}", "");
    assert_refused("a = 1é", "");
}

TEST(deep_nesting_is_refused_and_many_dots_in_text_are_not)
{
    gr_arena arena = {0};
    const char *key = repeated(&arena, "a.", 400000), *quoted = repeated(&arena, "'='.", 200000);
    assert_refused(gr_format(&arena, "%sa = 1", key), "64 levels");
    assert_refused(gr_format(&arena, "b = '''#''''\n[%sa]", quoted), "64 levels");
    assert_refused(gr_format(&arena, "a = %s", repeated(&arena, "[", 400000)), "64");
    assert_refused(
        gr_format(&arena, "a=%s1%s", repeated(&arena, "{a.a.a=", 30), repeated(&arena, "}", 30)),
        "64 levels");
    assert_reads_as(gr_format(&arena, "a = \"\\\"%s\" # %s", key, key),
                    gr_format(&arena, "{\"a\": \"\\\"%s\"}", key));
    gr_arena_release(&arena);
}

TEST(a_value_is_found_by_its_keys)
{
    json_t *document = json_pack("{s:{s:i}}", "tool", "uv", 7);
    assert_int_equal(json_integer_value(gr_toml_find(document, "tool.uv")), 7);
    assert_null(gr_toml_find(document, "tool.uv.pip"));
    assert_null(gr_toml_find(document, "to"));
    assert_null(gr_toml_find(NULL, "tool"));
    json_decref(document);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_of_a_table_gives_the_same_value),
        cmocka_unit_test(each_kind_of_value_has_its_counterpart),
        cmocka_unit_test(text_that_is_not_toml_is_refused),
        cmocka_unit_test(deep_nesting_is_refused_and_many_dots_in_text_are_not),
        cmocka_unit_test(a_value_is_found_by_its_keys),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
