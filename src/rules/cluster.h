/* Judging many nodes. Each is judged by the rules for one machine, and only a digest is kept. */
#ifndef GR_RULES_CLUSTER_H
#define GR_RULES_CLUSTER_H

#include <gpuready/cluster.h>

#include "facts/frameworks.h"
#include "rules/judge.h"

/* What should be the same on every node of a job. */
typedef enum gr_trait {
    GR_TRAIT_GPUS,
    GR_TRAIT_MODEL,
    GR_TRAIT_DRIVER,
    GR_TRAIT_BUILD,
    GR_TRAIT_COUNT
} gr_trait;

/* Their keys in a saved report. */
extern const char *const gr_trait_names[GR_TRAIT_COUNT];

/* The build of a node that is known to have none. */
#define GR_NO_FRAMEWORK "no framework"

/* Starts as gr_new_node leaves it. All its text is printable. */
typedef struct gr_node {
    gpuready_node_result result;
    const char *settings;               /* what followed its name in a host file, or NULL */
    const char *trouble;                /* why it gave no report, or NULL; see node_trouble.c */
    const char *detail;                 /* what ssh, srun or the node said of that, or NULL */
    const char *traits[GR_TRAIT_COUNT]; /* NULL if unknown */
    GR_LIST(gr_finding) findings;       /* its cause is first; their `facts` are NULL */
    GR_LIST(gpuready_device_result) devices;
    const gr_framework *framework; /* the one that its verdict follows, or NULL */
    int64_t granted_gpus;          /* what Slurm says that we have there, or 0 */
    bool is_outlier; /* comparing it with the others found something, and it had no fault */
} gr_node;

typedef GR_LIST(gr_node) gr_nodes;

/* node.c */

/* Ready, until something is found. */
gr_node gr_new_node(const char *host);

/* A stranger's text as a printable copy of bounded length. NULL stays NULL. */
const char *gr_node_text(gr_arena *arena, const char *text);

/* Fills `node`, in `arena`, from its machine's facts and their judgement. */
void gr_digest_node(gr_arena *arena, const gr_facts *facts, const gr_judgement *judgement,
                    gr_node *node);

/* Gives the node a status and the finding that says why, unless it has a worse status already. The
 * finding, which is never NULL, takes evidence and steps until the node gets another. */
gr_finding *gr_blame_node(gr_arena *arena, gr_node *node, gpuready_node_status status,
                          gr_cause cause, const char *message);

/* Should a job be kept off it? Not if it is merely busy or undecided. */
bool gr_node_is_faulty(const gr_node *node);

/* The folded list of the hosts for which `chosen` holds, and their number. */
const char *gr_fold_nodes(gr_arena *arena, gr_nodes nodes, bool (*chosen)(const gr_node *),
                          size_t *count);

/* The same for those with these indices. */
const char *gr_fold_members(gr_arena *arena, gr_nodes nodes, const size_t *members, size_t count);

/* node_trouble.c */

/* For a node that gave no report. False, with nothing changed, if `trouble` is no known name. */
bool gr_judge_trouble(gr_arena *arena, const char *trouble, const char *detail, gr_node *node);
/* In a few words. */
const char *gr_trouble_label(const char *trouble);
void gr_suggest_for_trouble(gr_finding *finding, const gr_node *node);

/* node_comparison.c and cluster.c. `facts` are those of the machine that asked, and their arena
 * owns the results. */

/* Adds a finding to each node that has less than the rest, or is unlike them. */
void gr_compare_nodes(const gr_facts *facts, gr_nodes nodes);

/* Folds the nodes' like findings into one, and gives the verdict on them all. */
gr_judgement gr_judge_nodes(const gr_facts *facts, gr_nodes nodes, const char *framework);

#endif
