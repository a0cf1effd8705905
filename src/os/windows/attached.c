#include "os/attached.h"

#include <signal.h>
#include <string.h>
#include <uv.h>

#include "base/names.h"
#include "os/spawn.h"

enum {
    WATCH_MS = 100,
    WATCHES_OF_GRACE = GR_ATTACHED_GRACE_MS / WATCH_MS
};

typedef struct attached {
    uv_process_t process;
    uv_timer_t watch;
    gr_child *child;
    const atomic_bool *stop;
    unsigned watches_since_stop;
} attached;

static void close_handles(attached *run)
{
    uv_close((uv_handle_t *)&run->process, NULL);
    uv_close((uv_handle_t *)&run->watch, NULL);
}

static void note_end(uv_process_t *process, int64_t status, int signal_number)
{
    attached *run = process->loop->data;
    run->child->end = signal_number ? GR_CHILD_SIGNALLED : GR_CHILD_EXITED;
    run->child->code = signal_number ? signal_number : (int)status;
    close_handles(run);
}

static void pass_on_stop(uv_timer_t *watch)
{
    attached *run = watch->loop->data;
    if (atomic_load(run->stop) && ++run->watches_since_stop == WATCHES_OF_GRACE)
        uv_process_kill(&run->process, SIGINT);
}

void gr_run_attached(gr_arena *arena, const char *program, const char *folder, gr_child *child,
                     int output, const atomic_bool *stop)
{
    gr_names words = {0};
    for (const char *const *word = child->command.arguments; *word; word++)
        gr_list_push(arena, &words, folder && !words.count ? program : *word);
    gr_list_push(arena, &words, NULL);
    uv_stdio_container_t streams[] = {
        {UV_IGNORE}, {UV_INHERIT_FD, {.fd = output}}, {UV_INHERIT_FD, {.fd = output}}};
    const uv_process_options_t options = {
        .exit_cb = note_end,
        .file = program,
        .cwd = folder,
        .args = (char **)words.items,
        .env = (char **)gr_changed_variables(arena, child->command.variables),
        .stdio_count = GR_COUNT(streams),
        .stdio = streams};
    attached run = {.child = child, .stop = stop};
    uv_loop_t loop = {.data = &run};
    child->end = GR_CHILD_NOT_STARTED;
    child->code = !gr_takes_exact_arguments(program) ? UV_EFTYPE
                  : options.env                      ? uv_loop_init(&loop)
                                                     : UV_ENOMEM;
    if (child->code)
        return;

    uv_timer_init(&loop, &run.watch);
    uv_timer_start(&run.watch, pass_on_stop, WATCH_MS, WATCH_MS);
    child->code = uv_spawn(&loop, &run.process, &options);
    if (child->code)
        close_handles(&run);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
}
