/* Folders to write in, on this machine. */
#ifndef GR_OS_SCRATCH_H
#define GR_OS_SCRATCH_H

#include "os/files.h"

/* A path in the temporary folder that nobody could guess. Nothing is made. */
gr_file_error gr_name_scratch_folder(gr_arena *arena, const char *stem, const char **path);

/* For this user only. Fails if anything is there already. */
gr_file_error gr_make_scratch_folder(const char *path);

/* Both fail if the new file is there already. The first opens it for writing. */
gr_file_error gr_create_scratch_file(const char *path, gr_file *file);
gr_file_error gr_copy_file(const char *from, const char *to);

/* Removes as much as it can, and follows no link. */
void gr_remove_tree(const char *path);

bool gr_may_write(const char *path);

#endif
