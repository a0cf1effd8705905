/* From facts to findings and a verdict. Rules read no file, variable or clock, so a live machine,
 * a paste and a saved report are judged alike. */
#ifndef GR_RULES_JUDGE_H
#define GR_RULES_JUDGE_H

#include <gpuready/report.h>

#include "advice/advice.h"
#include "rules/causes.h"

typedef enum gr_weight {
    GR_NOTE,
    GR_WARNING,
    GR_PROBABLE, /* an error if nothing firmer explains the trouble, else dropped */
    GR_ERROR
} gr_weight;

typedef struct gr_finding {
    const gr_facts *facts;
    gr_cause cause;
    gr_weight weight;
    const char *framework;          /* NULL if it is about the machine */
    const gr_listed_device *device; /* the one whose probe showed it, or NULL */
    const char *message;            /* follows "Not ready (code): ", so it starts in lower case */
    GR_LIST(gpuready_evidence) evidence;
    gr_steps fix;
    bool is_doubt; /* a warning that the subject may fail, which leaves the verdict open */
} gr_finding;

static inline bool gr_is_doubt(const gr_finding *finding)
{
    return finding->is_doubt || finding->cause == GR_CAUSE_UNKNOWN;
}

typedef GR_LIST(gr_finding *) gr_findings;

typedef struct gr_device_verdict {
    gpuready_device_status status;
    gr_cause cause;
} gr_device_verdict;

typedef struct gr_judgement {
    gpuready_verdict verdict;
    gr_cause cause;
    const char *framework; /* the one that the verdict follows, or NULL for the machine alone */
    gr_findings findings;  /* the root cause first; none is left GR_PROBABLE */
    gr_device_verdict *devices; /* one for each of the facts' devices, or NULL */
} gr_judgement;

/* The build that the verdict follows where no framework is named, or NULL. */
const gr_build *gr_leading_build(const gr_facts *facts);

/* `framework` is the one to judge by, or NULL for the first that is installed. The result lives in
 * the arena of `facts`. */
gr_judgement gr_judge(const gr_facts *facts, const gr_tables *tables, const char *framework);

/* The same, for facts that hold a listing or a probe. The devices' results come before the rest. */
gr_judgement gr_judge_probe(const gr_facts *facts, const gr_tables *tables, const char *framework);

/* The same, for facts that hold a run of the all-reduce benchmark. */
gr_judgement gr_judge_allreduce(const gr_facts *facts, const gr_tables *tables);

/* Sets the verdict and the cause from ranked findings. With no error, the doubt that leaves the
 * verdict open goes first. */
void gr_settle_verdict(gr_judgement *judgement);

/* The verdict on a search for a build: ready if one was found. */
gr_judgement gr_judge_choice(const gr_facts *facts, const char *framework, const gr_choice *choice);

#endif
