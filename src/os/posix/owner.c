#include "os/owner.h"

#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/files.h"

static const char *user_name(gr_arena *arena, uid_t user)
{
    char buffer[4096];
    struct passwd entry, *found = NULL;
    getpwuid_r(user, &entry, buffer, sizeof buffer, &found);
    return found ? gr_copy(arena, found->pw_name) : gr_format(arena, "user %u", (unsigned)user);
}

const char *gr_other_owner(gr_arena *arena, const char *path)
{
    struct stat info;
    if (stat(path, &info) != 0)
        return NULL;
    if (info.st_uid != geteuid())
        return user_name(arena, info.st_uid);
    for (; strlen(path) > 1; path = gr_path_parent(arena, path))
        if (lstat(path, &info) == 0 && S_ISLNK(info.st_mode) && info.st_uid != 0 &&
            info.st_uid != geteuid())
            return user_name(arena, info.st_uid);
    return NULL;
}

bool gr_is_superuser(void)
{
    return geteuid() == 0;
}
