/* Strict mode, in which warnings are errors. A warning that only says what could not be examined
 * is no fault, and still leaves the verdict undecided. */
#ifndef GR_RULES_STRICT_H
#define GR_RULES_STRICT_H

#include "rules/cluster.h"

/* Leaves alone the findings before number `first`. */
void gr_make_strict(gr_judgement *judgement, size_t first);

/* The same for one node of many, whose status then keeps it out of a list of healthy hosts. */
void gr_make_node_strict(gr_node *node);

#endif
