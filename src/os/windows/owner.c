/* An administrator's files belong to a group, so on Windows an owner's name would mislead. */
#include "os/owner.h"

const char *gr_other_owner(gr_arena *arena, const char *path)
{
    (void)arena, (void)path;
    return NULL;
}

bool gr_is_superuser(void)
{
    return false;
}
