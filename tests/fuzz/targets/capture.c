/* A captured machine with its Python environments: /proc, /sys, pyvenv.cfg, METADATA, RECORD,
 * conda's records, version.py, the installers' settings and so on. */
#include "fix/redirection.h"
#include "fuzz.h"
#include "report/report.h"
#include "sources/environment/inventory.h"

/* A fix never takes a capture, so its readers are called here. */
static void read_as_fix_does(gr_arena *arena, const gr_python *python)
{
    gr_host host;
    gr_inventory inventory = {0};
    if (!gr_known(python->interpreter) || !gr_known(python->prefix) ||
        gr_host_open(&host, arena, scratch_folder(), NULL) != GPUREADY_OK)
        return;
    (void)gr_take_inventory(&host, &(gr_system){0}, python->interpreter.text, &inventory, NULL);
    gr_list_wheels(&host.files, "/fetched", &inventory.wheels);
    REQUIRE(is_clean(gr_pip_redirection(&host, python->prefix.text), ""), NULL);
    REQUIRE(is_clean(gr_uv_redirection(&host), ""), NULL);
}

void fuzz(gr_arena *arena, gr_span input)
{
    gpuready_options *options = options_of(input);
    write_scratch_tree(arena, input);
    set_option(options, GPUREADY_OPTION_ROOT, scratch_folder());

    gpuready_report *report;
    gpuready_status status = gpuready_doctor(options, &report, NULL);
    if (report)
        read_as_fix_does(arena, &report->facts.python);
    check_answer(status, report);
    gpuready_options_destroy(options);
}
