/* toml++ behind a C interface.
 *
 * gpuready must not need libstdc++.so: the command is copied to other machines, and a framework
 * that the worker loads may need a newer copy than the system's. Linking exceptions in statically
 * would raise the oldest glibc that it runs on. So this file is compiled without exceptions.
 * toml++ allocates from an arena, and where C++ would throw, the parse is abandoned with longjmp.
 * That skips destructors, which have nothing to release but memory. CMakeLists.txt keeps the
 * replaced operators private to this file. */
#include <charconv>
#include <cmath>
#include <csetjmp>

#include <jansson.h>

extern "C" {
#include "base/json.h"
#include "formats/toml.h"
}

namespace
{

constexpr int deepest = 64;

struct parse_state {
    gr_arena memory;
    std::jmp_buf escape;
};

thread_local parse_state *current;

[[noreturn]] void abandon()
{
    std::longjmp(current->escape, 1);
}

} // namespace

/* Stands in for std::from_chars, whose version for floats brings in exceptions. toml++ has taken
 * off the sign and the underscores, which leaves a number as JSON writes it. */
namespace std
{
static from_chars_result read_number(const char *first, const char *last, double &value)
{
    json_t *json = gr_json_parse(&current->memory, {first, static_cast<size_t>(last - first)},
                                 JSON_DECODE_ANY, nullptr);
    errc outcome = json ? errc() : errc::invalid_argument;
    value = json_number_value(json);
    json_decref(json);
    return {last, outcome};
}

static from_chars_result read_number(const char *first, const char *last, size_t &value)
{
    return from_chars(first, last, value);
}
} // namespace std
#define from_chars read_number
#define TOML_FLOAT_CHARCONV 1

/* Some text breaks what toml++ 3.3 asserts or marks as unreachable, so both are always checked. */
#undef NDEBUG
#define TOML_ASSERT(condition) ((condition) ? void() : abandon())
#define __builtin_unreachable() abandon()

#define TOML_EXCEPTIONS 0
#define TOML_ENABLE_FORMATTERS 0
#define TOML_ENABLE_UNRELEASED_FEATURES 1 /* TOML 1.1, which uv reads */
#define TOML_ENABLE_WINDOWS_COMPAT 0
#define TOML_MAX_NESTED_VALUES deepest
#include <toml++/toml.h>

void *operator new(size_t size)
{
    void *block = gr_arena_alloc(&current->memory, size);
    if (!block)
        abandon();
    return block;
}

/* These free nothing, but must use their argument. Otherwise clang 14 passes an undefined one,
 * takes deleting that for impossible, and drops the rest of the caller. */
/* clang-format off */
void operator delete(void *block) noexcept { __asm__ volatile("" : : "r"(block)); }
void operator delete(void *block, size_t) noexcept { operator delete(block); }

/* libstdc++'s own definitions of these bring in exceptions too. */
template class std::basic_string<char>;
bool std::_Sp_make_shared_tag::_S_eq(const type_info &) noexcept { return false; }
extern "C" void __cxa_pure_virtual() { abandon(); }
namespace std {
void __throw_bad_alloc() { abandon(); }
void __throw_bad_array_new_length() { abandon(); }
void __throw_length_error(const char *) { abandon(); }
void __throw_logic_error(const char *) { abandon(); }
void __throw_out_of_range_fmt(const char *, ...) { abandon(); }
} // namespace std
/* clang-format on */

namespace
{

/* Where the string that opens at `at` ends. */
size_t skip_string(std::string_view text, size_t at)
{
    char quote = text[at];
    std::string_view triple = quote == '"' ? R"(""")" : "'''";
    bool is_long = text.substr(at, 3) == triple;
    std::string_view mark = triple.substr(0, is_long ? 3 : 1);
    for (at += mark.size(); at < text.size(); at += quote == '"' && text[at] == '\\' ? 2 : 1)
        if (text.substr(at, mark.size()) == mark)
            return is_long ? text.find_first_not_of(quote, at) : at + 1;
    return text.size();
}

/* toml++ limits how deep brackets nest, but not a key such as a.b.c, whose tables it then destroys
 * by recursion. A long enough key would overflow the stack. */
bool has_too_long_a_key(std::string_view text)
{
    int dots = 0;
    for (size_t at = 0; at < text.size() && dots < deepest;) {
        char next = text[at];
        dots = next == '\n' || next == '=' || next == ',' ? 0 : dots + (next == '.');
        at = next == '"' || next == '\'' ? skip_string(text, at)
             : next == '#'               ? text.find('\n', at)
                                         : at + 1;
    }
    return dots == deepest;
}

/* NULL if it is too deep or memory ran out. Nothing here can abandon, which would leak. */
json_t *to_json(const toml::node &node, int depth, bool *too_deep)
{
    if (depth > deepest) {
        *too_deep = true;
        return nullptr;
    }
    if (auto *text = node.as_string())
        return json_stringn_nocheck(text->get().data(), text->get().size());
    if (auto *integer = node.as_integer())
        return json_integer(integer->get());
    if (auto *flag = node.as_boolean())
        return json_boolean(flag->get());
    if (auto *real = node.as_floating_point(); real && std::isfinite(real->get()))
        return json_real(real->get());

    json_t *json = node.is_table() ? json_object() : node.is_array() ? json_array() : json_null();
    bool failed = !json;
    if (auto *table = node.as_table())
        for (auto &&[key, value] : *table)
            if (!failed &&
                key.str().find('\0') == std::string_view::npos) /* Jansson's keys end there */
                failed = json_object_set_new_nocheck(json, key.data(),
                                                     to_json(value, depth + 1, too_deep));
    if (auto *array = node.as_array())
        for (auto &value : *array)
            failed = failed || json_array_append_new(json, to_json(value, depth + 1, too_deep));
    if (failed)
        json_decref(json);
    return failed ? nullptr : json;
}

json_t *parse(gr_arena *arena, std::string_view text, const char **problem)
{
    bool too_deep = has_too_long_a_key(text);
    json_t *json = nullptr;
    if (!too_deep) {
        toml::parse_result result = toml::parse(text);
        if (!result) {
            std::string_view words = result.error().description();
            *problem = gr_format(arena, "line %u: %.*s", result.error().source().begin.line,
                                 static_cast<int>(words.size()), words.data());
            return nullptr;
        }
        json = to_json(result.table(), 0, &too_deep);
    }
    if (too_deep)
        *problem = gr_format(arena, "it nests more than %d levels deep", deepest);
    arena->exhausted |= !json && !too_deep;
    return json;
}

json_t *try_to_parse(gr_arena *arena, gr_span text, const char **problem)
{
    if (setjmp(current->escape))
        return nullptr;
    return parse(arena, {text.data, text.length}, problem);
}

} // namespace

json_t *gr_toml_parse(gr_arena *arena, gr_span text, const char **problem)
{
    const char *words = "it cannot be read as TOML";
    parse_state state = {};
    current = &state;
    json_t *json = try_to_parse(arena, text, &words);
    current = nullptr;
    gr_arena_end_scratch(arena, &state.memory);
    if (!json && problem)
        *problem = words;
    return json;
}

json_t *gr_toml_find(json_t *table, const char *keys)
{
    gr_span rest = gr_span_of(keys), key;
    while (gr_span_take_field(&rest, '.', &key)) {
        void *member = json_object_iter(table);
        while (member && !gr_span_equals(key, json_object_iter_key(member)))
            member = json_object_iter_next(table, member);
        table = json_object_iter_value(member);
    }
    return table;
}
