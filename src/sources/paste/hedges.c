#include "sources/paste/hedges.h"

enum {
    REACH = 160 /* how far back a hedge is looked for, which keeps a long line cheap */
};

/* The clause in which the words end only supposes them: "if you run out of memory". A writer's
 * own "if I ..." tells what did happen. */
static const char supposition[] =
    "\\b(?:(?:if|when|should) you (?:\\w+ "
    ")?(?:see|get|encounter|hit|run|experienc|fac|observ|receiv)"
    "(?:(?![.!?;,] ).)*"
    "|(?:if(?! I\\b| we\\b)|in case of|to (?:avoid|prevent)|risk of|"
    "(?:may|might|can|could)(?: also)? (?:cause|lead to|result in|trigger|run|go))"
    " (?:(?![.!?;,:] | I ).)*)$";

/* What stands just before the words denies them, or is code that prints or looks for them. */
static const char lead_in[] =
    "(?:(?:\\bnot|n't) (?:(?:due to|caused by|because of|get|see|an?|any|the) )+[\"']?"
    "|\\b(?:no(?: more)?|without(?: any)?) [\"']?"
    "|(?:^|\")(?:except|catch)\\b[^:]*"
    "|\\b(?:print|printf|puts|log(?:ger|ging)?\\.\\w+)\\(f?\\\\?[\"'][^\"']*"
    "|\\b(?:if|elif) \\(?\\\\?[\"'][^\"']*"
    "|\\b(?:isinstance|raises)\\([^)]*"
    "|\\be?grep (?:-\\w+ )*(?:[\"'][^\"']*)?)$";

gr_hedges gr_hedges_new(gr_patterns *patterns)
{
    return (gr_hedges){
        .exception = gr_pattern_new(patterns, gr_span_of("^[\\w.]+Error:")),
        .supposition = gr_pattern_new(patterns, gr_span_of(supposition)),
        .lead_in = gr_pattern_new(patterns, gr_span_of(lead_in)),
        .raise = gr_pattern_new(patterns, gr_span_of("^(?:raise [\\w.]+\\(|assert .*, ?f?[\"'])")),
        .file_name = gr_pattern_new(
            patterns, gr_span_of("^[\\w-]*\\.(?:txt|log|md|png|jpe?g|html|ipynb|out|err|sh)\\b")),
    };
}

static bool finds(const gr_reading *reading, gr_pattern *pattern, gr_span text, size_t offset)
{
    gr_match match;
    return gr_pattern_find(reading->patterns, pattern, text, offset, &match);
}

static bool ends_with(const gr_reading *reading, gr_pattern *pattern, size_t end)
{
    gr_span before = {reading->line.text.data, end};
    return finds(reading, pattern, before, end > REACH ? end - REACH : 0);
}

bool gr_is_only_mentioned(const gr_hedges *hedges, const gr_reading *reading, gr_span words)
{
    gr_span line = reading->line.text;
    size_t start = (size_t)(words.data - line.data), end = start + words.length;
    if (start == 0 && finds(reading, hedges->exception, line, 0))
        return false;
    /* A traceback shows the statement that did raise, and may be cut off after it. */
    if (finds(reading, hedges->raise, line, 0))
        return !gr_find_symptom(reading->facts, "program_failed");
    return ends_with(reading, hedges->supposition, end) ||
           ends_with(reading, hedges->lead_in, start) ||
           finds(reading, hedges->file_name, gr_span_skip(line, end), 0);
}
