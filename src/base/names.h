/* A list of strings that someone else owns. */
#ifndef GR_BASE_NAMES_H
#define GR_BASE_NAMES_H

#include "base/arena.h"

typedef GR_LIST(const char *) gr_names;

bool gr_names_hold(gr_names names, const char *name);
/* Appends `name` unless the list holds it already. */
void gr_add_name(gr_arena *arena, gr_names *names, const char *name);

/* By bytes, as strcmp. */
void gr_sort_names(gr_names *names);
bool gr_sorted_names_hold(gr_names sorted, const char *name);

#endif
