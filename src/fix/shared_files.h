/* Files that two distributions both list. No installer looks for them: installing one distribution
 * overwrites the other's copy, and uninstalling either deletes it. */
#ifndef GR_FIX_SHARED_FILES_H
#define GR_FIX_SHARED_FILES_H

#include "fix/forecast.h"

/* A distribution that stays, and one of its files that the change would touch. */
typedef struct gr_overlap {
    const gr_wheel *owner; /* points into the forecast */
    const char *other;     /* the name of the incoming or outgoing distribution */
    const char *path;
    bool is_harmful; /* the owner's copy is whole now, and would be deleted or differ afterwards */
} gr_overlap;

typedef GR_LIST(gr_overlap) gr_overlaps;

/* At most one for each owner, and a harmful one if there is any. */
gr_overlaps gr_find_overlaps(const gr_files *files, const gr_forecast *forecast);

/* Does one of its files have another size than it recorded, as when another wheel overwrote it? */
bool gr_is_overwritten(const gr_files *files, const gr_wheel *wheel);

#endif
