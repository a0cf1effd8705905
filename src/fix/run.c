/* Running a fix's commands, and reading what they fetched. */
#include <uv.h>

#include "base/credentials.h"
#include "fix/fix.h"
#include "os/attached.h"
#include "os/replace.h"
#include "os/scratch.h"

enum {
    OUTPUT_LIMIT = 64 << 20,
    UNPACK_TIMEOUT_MS = 120 * 1000
};

/* Installers print their index's address, and hide a password in it but not a token. */
static bool has_secret_index(const gpuready_fix *fix)
{
    GR_EACH (const char *, variable, fix->host.variables)
        if (gr_contains(*variable, "://") &&
            (gr_starts_with(*variable, "PIP_") || gr_starts_with(*variable, "UV_") ||
             gr_starts_with(*variable, "CONDA_") || gr_starts_with(*variable, "GPUREADY_")) &&
            !gr_equals(gr_hide_credentials(fix->facts.arena, *variable), *variable))
            return true;
    return false;
}

static void start(gpuready_fix *fix, const gr_action *action, gr_child *child, int output)
{
    /* python -m looks for modules in the folder where it starts. */
    const char *folder = gr_equals(child->command.arguments[1], "-m") ? fix->folder : NULL;
    gr_run_attached(&fix->arena, action->program, folder, child, output, &fix->interrupted);
}

/* Keeps what the command writes in `child->output`. */
static void start_capturing(gpuready_fix *fix, const gr_action *action, gr_child *child)
{
    const char *path =
        gr_path_join(&fix->arena, fix->folder, gr_format(&fix->arena, "output-%zu", fix->next));
    gr_file file;
    child->end = GR_CHILD_NOT_STARTED;
    child->code = gr_create_scratch_file(path, &file);
    if (child->code)
        return;
    start(fix, action, child, file.descriptor);
    gr_file_close(&file);
    gr_files_read(&fix->host.files, path, OUTPUT_LIMIT, &child->output);
    gr_remove_tree(path);
}

bool gr_run_action(gpuready_fix *fix, gr_action *action, int output)
{
    gr_child child = {action->command};
    if (action->order->only_plans || has_secret_index(fix))
        start_capturing(fix, action, &child);
    else
        start(fix, action, &child, output);
    fix->arena.exhausted |= child.end == GR_CHILD_NOT_STARTED && child.code == UV_ENOMEM;
    action->ending = gr_describe_child_end(&fix->arena, &child);

    bool succeeded = child.end == GR_CHILD_EXITED && child.code == 0;
    if (succeeded && action->order->only_plans) {
        if (gr_read_conda_plan(&fix->arena, child.output, &fix->conda_plan))
            return true;
        action->ending = "printed no plan that could be read";
        succeeded = false;
    }
    if (child.output.length)
        gr_write_all(output, gr_span_of(gr_hide_credentials(&fix->arena, child.output.data)));
    return succeeded;
}

/* pip leaves zip files, and any Python that can run pip can open them. */
static bool unpack_metadata(gpuready_fix *fix)
{
    static const char program[] =
        "import pathlib, re, sys, zipfile\n"
        "for path in pathlib.Path(sys.argv[1]).glob('*.whl'):\n"
        "    with zipfile.ZipFile(path) as wheel:\n"
        "        for name in wheel.namelist():\n"
        "            if re.fullmatch(r'[^/]+[.]dist-info/(METADATA|RECORD)', name):\n"
        "                wheel.extract(name, sys.argv[1])\n";
    const char *words[] = {
        fix->facts.python.interpreter.text, "-I", "-S", "-c", program, fix->wheel_folder, NULL};
    gr_child child = {{words, .timeout_ms = UNPACK_TIMEOUT_MS}};
    gr_run_children(&fix->arena, &child, 1, 1);
    if (child.end == GR_CHILD_EXITED && child.code == 0)
        return true;
    fix->reason = gr_format(&fix->arena, "The fetched wheels could not be checked: Python %s.",
                            gr_describe_child_end(&fix->arena, &child));
    return false;
}

bool gr_read_fetched_wheels(gpuready_fix *fix, gr_wheels *fetched)
{
    if (!gr_files_exist(&fix->host.files, fix->wheel_folder))
        return true;
    if (!gr_is(fix->facts.python.installer, "uv") && !unpack_metadata(fix))
        return false;
    gr_list_wheels(&fix->host.files, fix->wheel_folder, fetched);
    return true;
}
