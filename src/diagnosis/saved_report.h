/* Reading back a report that was saved as JSON, alone or inside other text. */
#ifndef GR_DIAGNOSIS_SAVED_REPORT_H
#define GR_DIAGNOSIS_SAVED_REPORT_H

#include <jansson.h>

#include "report/report.h"

typedef struct gr_saved_report {
    bool found;
    const char *framework; /* the one that its verdict followed, which is static; or NULL */
    bool was_ready;
    gr_span text; /* its JSON, within the text that was given */
    /* These are in the arena of the facts. */
    gr_nodes nodes;
    gr_pairs pairs;
    gr_allreduce_table allreduce;
} gr_saved_report;

/* Fills `facts` from the first report in `text`, if there is one. Text that starts as one and is
 * damaged, or has a later schema, fails with GPUREADY_ERR_FORMAT. */
gpuready_status gr_read_saved_report(gr_span text, gr_facts *facts, gr_saved_report *saved,
                                     gpuready_error *err);

/* The parts of that. */
gpuready_status gr_read_saved_nodes(gr_arena *arena, const json_t *json, gr_nodes *nodes,
                                    gpuready_error *err);
gpuready_status gr_read_saved_pairs(gr_arena *arena, const json_t *json, gr_nodes nodes,
                                    gr_pairs *pairs, gpuready_error *err);
gpuready_status gr_read_saved_allreduce(gr_arena *arena, const json_t *json,
                                        gr_allreduce_table *table, gpuready_error *err);

/* A key's text, made safe to show, or NULL. */
static inline const char *gr_saved_text(gr_arena *arena, const json_t *object, const char *key)
{
    return gr_node_text(arena, json_string_value(json_object_get(object, key)));
}

#endif
