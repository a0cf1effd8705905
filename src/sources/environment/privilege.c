#include "sources/environment/privilege.h"

#include "base/error.h"
#include "base/text.h"
#include "os/owner.h"
#include "sources/environment/settings.h"

/* The program, and each folder or library from which starting it and `build` takes code. */
static gr_names places_with_code(const gr_environment *env, const gr_build *build)
{
    const char *const fixed[] = {env->prefix,
                                 gr_path_parent(env->arena, env->interpreter),
                                 env->interpreter,
                                 env->base_prefix,
                                 gr_text_or(build->location, NULL),
                                 gr_text_or(build->library, NULL)};
    gr_names places = {0};
    for (size_t i = 0; i < GR_COUNT(fixed); i++)
        if (fixed[i])
            gr_list_push(env->arena, &places, fixed[i]);
    GR_EACH (const gr_site, site, env->sites)
        gr_list_push(env->arena, &places, site->path);
    return places;
}

gpuready_status gr_check_may_run(const gr_host *host, const char *python, const gr_facts *facts,
                                 const gr_build *build, gpuready_error *err)
{
    gr_facts scratch = {host->files.arena};
    gr_environment env = gr_environment_on(host, &scratch);
    /* With the second variable, that Python is running as root already. */
    if (!gr_is_superuser() || python || gr_setting(&env, "GPUREADY_PYTHON") ||
        gr_setting(&env, "GPUREADY_OWN_PYTHON") || !gr_known(facts->python.interpreter))
        return GPUREADY_OK;

    env.interpreter = facts->python.interpreter.text;
    env.prefix = gr_text_or(facts->python.prefix, NULL);
    if (env.prefix) {
        gr_read_installation(&env);
        gr_read_sites(&env);
    }
    gr_names places = places_with_code(&env, build);
    if (env.arena->exhausted)
        return gr_fail_exhausted(env.arena, err);
    GR_EACH (const char *, place, places) {
        const char *owner = gr_other_owner(env.arena, *place);
        if (owner)
            return gr_fail(err, GPUREADY_ERR_ARGUMENT,
                           "%s belongs to %s, and probing would run its code as root. Run gpuready "
                           "as that user, or if you trust the code, name its Python with --python",
                           gr_printable(env.arena, *place), owner);
    }
    return GPUREADY_OK;
}
