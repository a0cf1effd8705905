/* Each framework has a reader, which fills in its build from the installed files. */
#ifndef GR_SOURCES_ENVIRONMENT_FRAMEWORKS_READERS_H
#define GR_SOURCES_ENVIRONMENT_FRAMEWORKS_READERS_H

#include "base/version.h"
#include "sources/environment/binaries.h"
#include "sources/environment/literals.h"

/* A framework that `import` would find. */
typedef struct gr_installed {
    gr_environment *env;
    const char *folder;
    const gr_distribution *holder; /* or NULL */
    gr_build *build;               /* holds what the package's metadata says */
} gr_installed;

typedef struct gr_framework_reader {
    const char *name;   /* as in facts/frameworks.h */
    const char *marker; /* a file that tells its folder from one that an uninstall left behind */
    void (*read)(const gr_installed *installed);
} gr_framework_reader;

extern const gr_framework_reader gr_torch_reader, gr_jax_reader, gr_tensorflow_reader,
    gr_xgboost_reader, gr_lightgbm_reader, gr_cupy_reader, gr_onnxruntime_reader;

/* Notes the system, processor and Python that the build was made for. Call it after its reader. */
void gr_read_build_platform(const gr_installed *installed);

/* The path of one of the framework's files. */
static inline const char *gr_own_file(const gr_installed *installed, const char *name)
{
    return gr_path_join(installed->env->arena, installed->folder, name);
}

static inline bool gr_has_file(const gr_installed *installed, const char *name)
{
    return gr_files_exist(installed->env->files, gr_own_file(installed, name));
}

/* Of a file's two names, the one for the environment's system. */
static inline const char *gr_native_name(const gr_installed *installed, const char *on_linux,
                                         const char *on_windows)
{
    return installed->env->is_windows ? on_windows : on_linux;
}

/* The major version of CUDA that the build is for, or 0. */
static inline int gr_cuda_of(const gr_installed *installed)
{
    const gr_build *build = installed->build;
    return gr_is(build->accelerator, "cuda") ? gr_version_of(build->toolkit.text).parts[0] : 0;
}

/* The version in the framework's own files outranks its metadata's. */
static inline void gr_set_version(const gr_installed *installed, gr_fact version)
{
    version = gr_checked_version(installed->env, version);
    if (gr_known(version) || !gr_known(installed->build->version))
        installed->build->version = version;
}

static inline void gr_set_kernels(const gr_installed *installed, gr_device_code code)
{
    installed->build->architectures = code.architectures;
    installed->build->ptx_version = code.ptx_version;
}

#endif
