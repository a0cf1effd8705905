/* XGBoost and LightGBM: each is one native library, with the CUDA runtime linked in. */
#include "sources/environment/dlls.h"
#include "sources/environment/settings.h"

/* PTX 7 came with CUDA 11, and each major version since has brought the next. */
enum {
    CUDA_AHEAD_OF_PTX = 4,
    FIRST_PTX_IN_STEP = 7
};

/* Wheels hold the library, source trees keep it two folders up, and conda in the base prefix. The
 * last three places are Windows'. */
static const char *find_library(const gr_installed *booster, const char *name)
{
    const gr_environment *env = booster->env;
    const char *base = env->base_prefix ? env->base_prefix : env->prefix;
    const char *in_wheel = gr_own_file(booster, gr_format(env->arena, "lib/%s", name));
    const char *in_bin = gr_own_file(booster, gr_format(env->arena, "bin/%s", name));
    const char *places[] = {
        in_wheel,
        gr_own_file(booster, name),
        gr_format(env->arena, "%s/../../lib/%s", booster->folder, name),
        gr_format(env->arena, "%s/lib/%s", base, name),
        in_bin,
        gr_format(env->arena, "%s/Library/bin/%s", base, name),
        gr_format(env->arena, "%s/Library/mingw-w64/bin/%s", base, name),
    };
    for (size_t i = 0; i < GR_COUNT(places); i++)
        if (gr_files_exist(env->files, places[i]))
            return places[i];
    return gr_was_installed(env, booster->holder, in_bin) ? in_bin : in_wheel;
}

/* Returns the library, or NULL if it is a DLL or cannot be read. */
static const gr_shared_object *read_booster(const gr_installed *booster, const char *version_name,
                                            const char *library)
{
    const gr_environment *env = booster->env;
    gr_build *build = booster->build;
    const char *version_path = gr_own_file(booster, version_name);
    const char *version = gr_files_read_line(env->files, version_path);
    if (version)
        gr_set_version(booster, gr_fact_text(version, version_path));

    gr_device_code code = gr_read_device_code(env, library);
    build->library = gr_fact_text(library, "the framework's own search");
    build->accelerator = code.accelerator;
    gr_set_kernels(booster, code);
    int ptx = gr_version_of(code.ptx_version.text).parts[0];
    if (ptx >= FIRST_PTX_IN_STEP)
        build->toolkit =
            gr_fact_text(gr_format(env->arena, "%d", ptx + CUDA_AHEAD_OF_PTX), library);

    if (env->is_windows) {
        gr_dll_search search = gr_dll_search_start(booster);
        gr_dll_open_file(&search, library);
        return NULL;
    }
    gr_loading loading = gr_loading_start(booster, GR_WHEELS_UNSEEN);
    const gr_shared_object *object = gr_loading_open_file(&loading, library);
    gr_loading_finish(&loading, NULL);
    return object;
}

static void read_xgboost(const gr_installed *xgboost)
{
    read_booster(xgboost, "VERSION",
                 find_library(xgboost, gr_native_name(xgboost, "libxgboost.so", "xgboost.dll")));
}

static bool links_to_opencl(const gr_shared_object *object)
{
    if (object)
        GR_EACH (const char *, name, object->links.needed)
            if (gr_starts_with(*name, "libOpenCL."))
                return true;
    return false;
}

/* Wheels link OpenCL's loader in, so the learner is known by its messages. */
static gr_fact has_opencl_learner(const gr_environment *env, const char *library,
                                  const gr_shared_object *object)
{
    gr_fact greeting = gr_find_constant(env, library, "This is the GPU trainer", NULL);
    if (gr_known(greeting))
        return gr_fact_flag(true, library);
    if (gr_known(gr_find_constant(env, library, "GPU Tree Learner was not enabled", NULL)))
        return gr_fact_flag(false, library);
    if (links_to_opencl(object))
        return gr_fact_flag(true, library);
    return gr_unknown(greeting)
               ? greeting
               : gr_fact_unknown(gr_format(env->arena, "%s shows no sign either way", library));
}

/* conda's loader reads a folder of the environment, and not /etc/OpenCL/vendors. The package
 * ocl-icd-system puts a link to that one inside it. */
static gr_fact has_own_opencl_runtime(const gr_environment *env)
{
    if (!env->conda_records.count ||
        !gr_files_exist(env->files, gr_in_prefix(env, "lib/libOpenCL.so.1")) ||
        gr_setting(env, "OCL_ICD_VENDORS") || gr_setting(env, "OPENCL_VENDOR_PATH") ||
        gr_setting(env, "OCL_ICD_FILENAMES"))
        return (gr_fact){0};
    const char *folder = gr_in_prefix(env, "etc/OpenCL/vendors"), *target;
    gr_names entries = {0};
    gr_file_error error = gr_files_list(env->files, folder, &entries);
    bool leads_on = (error && !gr_file_is_missing(error)) ||
                    gr_files_read_link(env->files, folder, &target) == 0;
    GR_EACH (const char *, entry, entries) {
        if (gr_span_ends_with(gr_span_of(*entry), ".icd"))
            return gr_fact_flag(true, folder);
        leads_on |=
            gr_files_read_link(env->files, gr_path_join(env->arena, folder, *entry), &target) == 0;
    }
    return leads_on ? (gr_fact){0} : gr_fact_flag(false, folder);
}

static void read_lightgbm(const gr_installed *lightgbm)
{
    const char *library =
        find_library(lightgbm, gr_native_name(lightgbm, "lib_lightgbm.so", "lib_lightgbm.dll"));
    const gr_shared_object *object = read_booster(lightgbm, "VERSION.txt", library);
    lightgbm->build->opencl = has_opencl_learner(lightgbm->env, library, object);
    if (links_to_opencl(object))
        lightgbm->build->own_opencl = has_own_opencl_runtime(lightgbm->env);
}

const gr_framework_reader gr_xgboost_reader = {"xgboost", "lib/libxgboost.so", read_xgboost};
const gr_framework_reader gr_lightgbm_reader = {"lightgbm", "lib/lib_lightgbm.so", read_lightgbm};
