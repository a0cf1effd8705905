/* Running a program in front of the user. Unlike those of os/child.h it shares the terminal, and so
 * its Ctrl-C, and it has no deadline. */
#ifndef GR_OS_ATTACHED_H
#define GR_OS_ATTACHED_H

#include <stdatomic.h>

#include "os/child.h"

enum {
    /* Ctrl-C has reached it already, and a second signal would cut its own clean-up short. */
    GR_ATTACHED_GRACE_MS = 2000
};

/* Takes the arguments and variables of `child->command`, and fills in `end` and `code`. `program`
 * is the file to run, and absolute if it is to start in another `folder`, which is otherwise NULL.
 * Both its streams go to `output`. Setting `stop` soon interrupts it. */
void gr_run_attached(gr_arena *arena, const char *program, const char *folder, gr_child *child,
                     int output, const atomic_bool *stop);

#endif
