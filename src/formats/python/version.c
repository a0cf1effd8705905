#include "formats/python/version.h"

#include <stdio.h>
#include <string.h>

#include "base/macros.h"

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_letter_or_digit(char c)
{
    return is_digit(c) || (gr_lower(c) >= 'a' && gr_lower(c) <= 'z');
}

static gr_span take_while(gr_span *rest, bool (*accept)(char))
{
    gr_span run = {rest->data, 0};
    while (run.length < rest->length && accept(rest->data[run.length]))
        run.length++;
    *rest = gr_span_skip(*rest, run.length);
    return run;
}

static bool take_separator(gr_span *rest)
{
    return gr_span_take_prefix(rest, ".") || gr_span_take_prefix(rest, "-") ||
           gr_span_take_prefix(rest, "_");
}

/* Takes a suffix such as ".post2" or "RC-1". `labels` is spaced, with longer spellings first. */
static bool take_suffix(gr_span *rest, const char *labels, gr_span *number)
{
    gr_span after = *rest, remaining_labels = gr_span_of(labels), label;
    take_separator(&after);
    while (gr_span_take_word(&remaining_labels, &label)) {
        size_t same = 0;
        while (same < GR_MIN(label.length, after.length) &&
               gr_lower(after.data[same]) == label.data[same])
            same++;
        if (same < label.length)
            continue;
        *rest = gr_span_skip(after, same);
        take_separator(rest);
        *number = take_while(rest, is_digit);
        return true;
    }
    return false;
}

/* Takes `separator` and the digits after it, or nothing if no digit follows. */
static bool take_number_after(gr_span *rest, char separator, gr_span *number)
{
    if (rest->length < 2 || rest->data[0] != separator || !is_digit(rest->data[1]))
        return false;
    *rest = gr_span_skip(*rest, 1);
    *number = take_while(rest, is_digit);
    return true;
}

static bool is_local_label(gr_span rest)
{
    do {
        if (!take_while(&rest, is_letter_or_digit).length)
            return false;
    } while (take_separator(&rest));
    return !rest.length;
}

bool gr_parse_package_version(gr_span text, gr_package_version *version)
{
    *version = (gr_package_version){0};
    gr_span rest = gr_span_trim(text), part;
    if (rest.length && gr_lower(rest.data[0]) == 'v')
        rest = gr_span_skip(rest, 1);
    version->release = take_while(&rest, is_digit);
    if (!version->release.length)
        return false;
    if (take_number_after(&rest, '!', &part)) {
        version->epoch = version->release;
        version->release = part;
    }
    while (take_number_after(&rest, '.', &part))
        version->release.length += 1 + part.length;

    if (take_suffix(&rest, "alpha a", &version->pre))
        version->pre_kind = 'a';
    else if (take_suffix(&rest, "beta b", &version->pre))
        version->pre_kind = 'b';
    else if (take_suffix(&rest, "preview pre rc c", &version->pre))
        version->pre_kind = 'c';
    version->is_post = take_number_after(&rest, '-', &version->post) ||
                       take_suffix(&rest, "post rev r", &version->post);
    version->is_dev = take_suffix(&rest, "dev", &version->dev);
    if (!gr_span_take_prefix(&rest, "+"))
        return !rest.length;
    version->local = rest;
    return is_local_label(rest);
}

static int order_of(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

/* An empty span is zero. */
static int number_order(gr_span a, gr_span b)
{
    while (gr_span_take_prefix(&a, "0") || gr_span_take_prefix(&b, "0"))
        continue;
    if (a.length != b.length || !a.length)
        return order_of((int64_t)a.length, (int64_t)b.length);
    return memcmp(a.data, b.data, a.length);
}

static size_t count_parts(gr_span release)
{
    size_t count = 1;
    for (size_t i = 0; i < release.length; i++)
        count += release.data[i] == '.';
    return count;
}

/* Compares the epochs and the first `parts` numbers. Missing numbers are zero. */
static int release_order(const gr_package_version *a, const gr_package_version *b, size_t parts)
{
    gr_span rest_a = a->release, rest_b = b->release;
    int order = number_order(a->epoch, b->epoch);
    for (; !order && parts && (rest_a.length || rest_b.length); parts--) {
        order = number_order(take_while(&rest_a, is_digit), take_while(&rest_b, is_digit));
        take_separator(&rest_a);
        take_separator(&rest_b);
    }
    return order;
}

/* 1.0.dev1 comes before 1.0a1, and 1.0 after 1.0rc1. */
static int pre_release_rank(const gr_package_version *version)
{
    if (version->pre_kind)
        return version->pre_kind;
    return version->is_dev && !version->is_post ? 0 : 'z';
}

/* Without the local labels. */
static int public_order(const gr_package_version *a, const gr_package_version *b)
{
    const int orders[] = {
        release_order(a, b, SIZE_MAX),  order_of(pre_release_rank(a), pre_release_rank(b)),
        number_order(a->pre, b->pre),   order_of(a->is_post, b->is_post),
        number_order(a->post, b->post), order_of(b->is_dev, a->is_dev),
        number_order(a->dev, b->dev)};
    for (size_t i = 0; i < GR_COUNT(orders); i++)
        if (orders[i])
            return orders[i];
    return 0;
}

static bool is_number(gr_span text)
{
    return take_while(&text, is_digit).length && !text.length;
}

/* Numbers come after words. */
static int segment_order(gr_span a, gr_span b)
{
    if (is_number(a) || is_number(b))
        return is_number(a) == is_number(b) ? number_order(a, b)
                                            : order_of(is_number(a), is_number(b));
    for (size_t i = 0; i < GR_MIN(a.length, b.length); i++)
        if (gr_lower(a.data[i]) != gr_lower(b.data[i]))
            return order_of(gr_lower(a.data[i]), gr_lower(b.data[i]));
    return order_of((int64_t)a.length, (int64_t)b.length);
}

int gr_package_version_order(const gr_package_version *a, const gr_package_version *b)
{
    gr_span rest_a = a->local, rest_b = b->local;
    int order = public_order(a, b);
    while (!order && (rest_a.length || rest_b.length)) {
        order = segment_order(take_while(&rest_a, is_letter_or_digit),
                              take_while(&rest_b, is_letter_or_digit));
        take_separator(&rest_a);
        take_separator(&rest_b);
    }
    return order;
}

static gr_answer answer(bool yes)
{
    return yes ? GR_YES : GR_NO;
}

/* "<2.0" shuts out 2.0rc1, which is below 2.0 in order. */
static bool is_below(const gr_package_version *have, gr_package_version want)
{
    want.is_dev |= !want.pre_kind;
    return public_order(have, &want) < 0;
}

/* ">2.0" shuts out 2.0.post1, which is above 2.0 in order. */
static bool is_above(gr_package_version have, const gr_package_version *want)
{
    if (have.is_post && !want->is_post && !want->is_dev) {
        have.is_post = have.is_dev = false;
        have.post = have.dev = (gr_span){0};
    }
    return public_order(&have, want) > 0;
}

static bool is_same_text(gr_span a, gr_span b)
{
    size_t same = 0;
    while (same < GR_MIN(a.length, b.length) && gr_lower(a.data[same]) == gr_lower(b.data[same]))
        same++;
    return same == a.length && same == b.length;
}

gr_answer gr_version_meets(gr_span version, gr_span comparison, gr_span wanted)
{
    if (gr_span_equals(comparison, "==="))
        return answer(is_same_text(version, wanted));
    bool is_prefix = gr_span_ends_with(wanted, ".*");
    wanted.length -= is_prefix ? strlen(".*") : 0;
    gr_package_version have, want;
    if (!gr_parse_package_version(version, &have) || !gr_parse_package_version(wanted, &want))
        return GR_MAYBE;

    size_t parts = count_parts(want.release);
    if (gr_span_equals(comparison, "==") || gr_span_equals(comparison, "!=")) {
        if (is_prefix && (want.pre_kind || want.is_post || want.is_dev || want.local.length))
            return GR_MAYBE;
        int order = is_prefix           ? release_order(&have, &want, parts)
                    : want.local.length ? gr_package_version_order(&have, &want)
                                        : public_order(&have, &want);
        return answer((order == 0) == gr_span_equals(comparison, "=="));
    }
    if (is_prefix || want.local.length)
        return GR_MAYBE;
    if (gr_span_equals(comparison, "~=") && parts > 1)
        return answer(public_order(&have, &want) >= 0 && !release_order(&have, &want, parts - 1));
    if (gr_span_equals(comparison, ">="))
        return answer(public_order(&have, &want) >= 0);
    if (gr_span_equals(comparison, "<="))
        return answer(public_order(&have, &want) <= 0);
    if (gr_span_equals(comparison, "<"))
        return answer(is_below(&have, want));
    return gr_span_equals(comparison, ">") ? answer(is_above(have, &want)) : GR_MAYBE;
}

static bool is_comparison_sign(char c)
{
    return c && strchr("<>=!~", c);
}

static gr_answer meets_all(const char *version, gr_span rest)
{
    gr_answer result = GR_YES;
    gr_span clause;
    while (gr_span_take_field(&rest, ',', &clause)) {
        clause = gr_span_trim(clause);
        if (!clause.length)
            continue;
        gr_span comparison = take_while(&clause, is_comparison_sign);
        gr_answer met = gr_version_meets(gr_span_of(version), comparison, gr_span_trim(clause));
        if (met == GR_NO)
            return GR_NO;
        if (met == GR_MAYBE)
            result = GR_MAYBE;
    }
    return result;
}

gr_answer gr_version_satisfies(const char *version, const char *specifier)
{
    if (!version || !specifier)
        return GR_MAYBE;
    gr_answer result = GR_NO;
    gr_span rest = gr_span_of(specifier), alternative;
    while (result != GR_YES && gr_span_take_field(&rest, '|', &alternative)) {
        gr_answer met = meets_all(version, alternative);
        result = met == GR_NO ? result : met;
    }
    return result;
}

/* Is a lower bound in `high` beyond an upper bound in `low`? */
static bool lies_above(const char *high, const char *low)
{
    gr_span floors = gr_span_of(high), lowest, limit;
    while (gr_span_take_field(&floors, ',', &lowest)) {
        gr_span sign = take_while(&lowest, is_comparison_sign), limits = gr_span_of(low);
        char first[64];
        if (gr_span_ends_with(lowest, ".*")) { /* the series 2.7.* starts with 2.7.dev0 */
            snprintf(first, sizeof first, "%.*sdev0", (int)lowest.length - 1, lowest.data);
            lowest = gr_span_of(first);
        }
        if (gr_span_starts_with(sign, "<") || gr_span_starts_with(sign, "!"))
            continue;
        while (gr_span_take_field(&limits, ',', &limit)) {
            gr_span comparison = take_while(&limit, is_comparison_sign);
            if (gr_span_starts_with(comparison, "<") &&
                gr_version_meets(lowest, comparison, limit) == GR_NO)
                return true;
        }
    }
    return false;
}

bool gr_specifiers_are_disjoint(const char *one, const char *other)
{
    return !strchr(one, '|') && !strchr(other, '|') &&
           (lies_above(one, other) || lies_above(other, one));
}
