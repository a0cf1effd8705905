#include "sources/environment/environment.h"

#include "base/error.h"
#include "sources/environment/frameworks/readers.h"

static const gr_framework_reader *const readers[] = {
    &gr_torch_reader,    &gr_jax_reader,  &gr_tensorflow_reader, &gr_xgboost_reader,
    &gr_lightgbm_reader, &gr_cupy_reader, &gr_onnxruntime_reader};

static void describe_holder(gr_build *build, const gr_distribution *holder, size_t holders)
{
    if (holders > 1) {
        build->distribution = gr_fact_unknown("several distributions hold its files");
    } else if (holders) {
        build->distribution = gr_fact_text(holder->name, holder->path);
        build->installer = holder->installer;
    }
    if (holders && holder->version[0])
        gr_fact_fill(&build->version, gr_fact_text(holder->version, holder->path));
}

static void note_lost_marker(const gr_installed *found, const char *marker)
{
    const char *path = gr_own_file(found, marker);
    if (gr_unknown(found->build->accelerator) && !gr_has_file(found, marker) &&
        gr_was_installed(found->env, found->holder, path))
        found->build->accelerator =
            gr_fact_unknown(gr_format(found->env->arena, "%s was installed, and is gone", path));
}

/* No installer would replace such a copy, and it hides any that one brings. */
static void note_overriding_folder(const gr_installed *found)
{
    const gr_environment *env = found->env;
    const char *parent = gr_path_parent(env->arena, found->folder);
    for (size_t i = 0; i < env->python_path_sites; i++)
        if (gr_equals(env->sites.items[i].path, parent) &&
            !gr_starts_with(parent, gr_in_prefix(env, env->is_windows ? "Lib" : "lib")))
            found->build->overriding = gr_fact_text(parent, "PYTHONPATH");
}

static void read_frameworks(gr_environment *env)
{
    gr_installed installed[GR_COUNT(readers)];
    size_t holders[GR_COUNT(readers)];
    for (size_t i = 0; i < GR_COUNT(readers); i++) {
        installed[i] = (gr_installed){env};
        installed[i].folder = gr_find_module(env, readers[i]->name, readers[i]->marker);
        holders[i] =
            gr_find_holders(env, readers[i]->name, installed[i].folder, &installed[i].holder);
    }
    gr_report_distributions(env);

    for (size_t i = 0; i < GR_COUNT(readers); i++) {
        gr_installed *found = &installed[i];
        if (!found->folder && !found->holder)
            continue;
        const char *source = found->folder ? found->folder : found->holder->path;
        found->build = gr_note_build(env->facts, readers[i]->name, source);
        if (!found->build)
            return;
        describe_holder(found->build, found->holder, holders[i]);
        if (found->folder) {
            found->build->location = gr_fact_text(found->folder, "sys.path");
            note_overriding_folder(found);
            if (!found->holder)
                gr_check_unowned_module(env, readers[i]->name, found->folder);
            readers[i]->read(found);
            gr_read_build_platform(found);
            note_lost_marker(found, readers[i]->marker);
        } else {
            found->build->location = found->build->accelerator = gr_fact_unknown(
                gr_format(env->arena, "its files are not on sys.path, though %s is there", source));
        }
    }
}

static gpuready_status read_on_host(const gr_host *host, const char *python, gr_facts *facts,
                                    const gr_environment **read, gpuready_error *err)
{
    gr_host *view = gr_arena_alloc(facts->arena, sizeof *view);
    gr_environment *env = gr_arena_alloc(facts->arena, sizeof *env);
    if (!view || !env)
        return gr_fail_memory(err);
    /* Paths end up in the facts, so they are made in the facts' arena. */
    *view = *host;
    view->files.arena = facts->arena;
    *env = gr_environment_on(view, facts);
    GR_TRY(gr_find_interpreter(env, python, err));
    if (env->prefix) {
        gr_read_installation(env);
        gr_read_sites(env);
        gr_read_distributions(env);
        gr_read_installer(env);
        read_frameworks(env);
        gr_check_integrity(env);
    }
    if (env->prefix && read)
        *read = env;
    return facts->arena->exhausted ? gr_fail_memory(err) : GPUREADY_OK;
}

gpuready_status gr_read_environment(const gr_host *host, const char *python, gr_facts *facts,
                                    const gr_environment **read, gpuready_error *err)
{
    gpuready_status status = read_on_host(host, python, facts, read, err);
    if (status != GPUREADY_ERR_NOT_FOUND || !host->files.root)
        return status;

    /* A Python that the capture lacks may be this machine's, to be judged on that hardware. */
    gr_host own;
    GR_TRY(gr_host_open(&own, facts->arena, NULL, err));
    if (!python && !gr_equals(gr_host_variable(&own, "GPUREADY_PYTHON"),
                              gr_host_variable(host, "GPUREADY_PYTHON")))
        return status;
    GR_TRY(read_on_host(&own, python, facts, read, err));
    gr_fact *interpreter = &facts->python.interpreter;
    interpreter->source =
        gr_format(facts->arena, "%s; on this machine, not in the capture", interpreter->source);
    return GPUREADY_OK;
}
