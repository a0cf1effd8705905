#include "rules/strict.h"

#include <string.h>

/* Makes an error of a warning, and says whether it did. `left_open` marks the finding that left a
 * verdict undecided. */
static bool promote(gr_finding *finding, bool left_open)
{
    if (finding->weight != GR_WARNING || gr_is_doubt(finding) || left_open)
        return false;
    finding->weight = GR_ERROR;
    return true;
}

void gr_make_strict(gr_judgement *judgement, size_t first)
{
    gr_finding **findings = judgement->findings.items;
    for (size_t i = first; i < judgement->findings.count; i++) {
        gr_finding *finding = findings[i];
        if (!promote(finding, i == 0 && judgement->verdict == GPUREADY_UNDECIDED) ||
            judgement->verdict == GPUREADY_NOT_READY)
            continue;
        memmove((void *)(findings + 1), (void *)findings, i * sizeof *findings);
        findings[0] = finding;
        judgement->verdict = GPUREADY_NOT_READY;
        judgement->cause = finding->cause;
    }
}

void gr_make_node_strict(gr_node *node)
{
    gr_finding *findings = node->findings.items;
    gpuready_node_result *result = &node->result;
    for (size_t i = 0; i < node->findings.count; i++) {
        bool is_undecided = result->status == GPUREADY_NODE_UNDECIDED;
        if (!promote(&findings[i], i == 0 && is_undecided) ||
            (result->status != GPUREADY_NODE_READY && !is_undecided))
            continue;
        gr_finding finding = findings[i];
        memmove(findings + 1, findings, i * sizeof *findings);
        findings[0] = finding;
        result->status = GPUREADY_NODE_NOT_READY;
        result->cause = gr_cause_code(finding.cause);
        result->message = finding.message;
    }
}
