/* The Xid codes that mean a fault in the GPU. The others are a program's own errors, or notices. */
#ifndef GR_RULES_XIDS_H
#define GR_RULES_XIDS_H

#include "rules/inquiry.h"

typedef struct gr_xid {
    const char *codes; /* spaced */
    gr_cause cause;
    gr_weight weight;     /* in a log, where it may be old */
    gr_weight under_load; /* during a probe */
    const char *meaning;
} gr_xid;

/* NULL if `code` is no such fault. */
const gr_xid *gr_find_xid(const char *code);

void gr_suggest_bug_report(gr_finding *finding);

#endif
