#include "diagnosis/choices.h"

#include <string.h>

#include <gpuready/gpuready.h>

#include "base/error.h"
#include "facts/frameworks.h"

/* Name number `index` of a list that is kept elsewhere, or NULL past its last. */
typedef const char *lister(size_t index);

static const char *framework_name(size_t index)
{
    const gr_framework *framework = gr_frameworks;
    for (; index && framework->name; index--)
        framework++;
    return framework->name;
}

static const char *gpu_backend_name(size_t index)
{
    return gpuready_backend_name((gpuready_backend)(GPUREADY_BACKEND_CPU + 1 + index));
}

static const char *type_name(size_t index)
{
    return gpuready_type_name((gpuready_type)index);
}

static const char *operation_name(size_t index)
{
    return gpuready_operation_name((gpuready_operation)index);
}

typedef struct choice {
    const char *what;
    const char *names[4]; /* these follow the listed ones, and end in NULL */
    lister *listed;       /* or NULL */
    bool minds_case;      /* as nccl-tests does */
} choice;

static const choice choices[] = {
    [GPUREADY_OPTION_FRAMEWORK] = {"framework", {NULL}, framework_name},
    [GPUREADY_OPTION_INSTALLER] = {"installer", {"pip", "uv", "conda"}},
    [GPUREADY_OPTION_OS] = {"system", {"linux", "windows", "macos"}},
    [GPUREADY_OPTION_ARCH] = {"processor", {"x86_64", "aarch64"}},
    [GPUREADY_OPTION_BACKEND] = {"back end", {"cpu"}, gpu_backend_name},
    [GPUREADY_OPTION_LEVEL] = {"level", {"quick", "full"}},
    [GPUREADY_OPTION_PROBE] = {"answer", {"yes", "no"}},
    [GPUREADY_OPTION_SLURM] = {"answer", {"yes", "no"}},
    [GPUREADY_OPTION_PUSH] = {"answer", {"yes", "no"}},
    [GPUREADY_OPTION_TYPE] = {"type", {"all"}, type_name, true},
    [GPUREADY_OPTION_OPERATION] = {"operation", {"all"}, operation_name, true},
    [GPUREADY_OPTION_FABRIC] = {"answer", {"yes", "no"}},
    [GPUREADY_OPTION_WORDING] = {"wording", {"shell", "r"}},
    [GPUREADY_OPTION_STRICT] = {"answer", {"yes", "no"}},
};

/* Accepted, but not offered. */
static const struct {
    gpuready_option option;
    const char *spelling, *meaning;
} aliases[] = {
    {GPUREADY_OPTION_FRAMEWORK, "pytorch", "torch"},
    {GPUREADY_OPTION_FRAMEWORK, "tf", "tensorflow"},
    {GPUREADY_OPTION_FRAMEWORK, "onnxruntime-gpu", "onnxruntime"},
    {GPUREADY_OPTION_INSTALLER, "reticulate", "reticulate"},
    {GPUREADY_OPTION_INSTALLER, "mamba", "mamba"},
    {GPUREADY_OPTION_INSTALLER, "micromamba", "micromamba"},
    {GPUREADY_OPTION_INSTALLER, "pixi", "pixi"},
    {GPUREADY_OPTION_INSTALLER, "anaconda", "conda"},
    {GPUREADY_OPTION_INSTALLER, "miniconda", "conda"},
    {GPUREADY_OPTION_INSTALLER, "miniforge", "conda"},
    {GPUREADY_OPTION_INSTALLER, "pip3", "pip"},
    {GPUREADY_OPTION_INSTALLER, "uv pip", "uv"},
    {GPUREADY_OPTION_OS, "win", "windows"},
    {GPUREADY_OPTION_OS, "win32", "windows"},
    {GPUREADY_OPTION_OS, "mac", "macos"},
    {GPUREADY_OPTION_OS, "osx", "macos"},
    {GPUREADY_OPTION_ARCH, "x64", "x86_64"},
    {GPUREADY_OPTION_ARCH, "x86-64", "x86_64"},
    {GPUREADY_OPTION_OS, "darwin", "macos"},
    {GPUREADY_OPTION_ARCH, "amd64", "x86_64"},
    {GPUREADY_OPTION_ARCH, "arm64", "aarch64"},
    {GPUREADY_OPTION_BACKEND, "rocm", "hip"},
};

bool gr_is_choice(gpuready_option option)
{
    return (size_t)option < GR_COUNT(choices) && choices[option].what;
}

const char *gpuready_option_choice(gpuready_option option, size_t index)
{
    if (!gr_is_choice(option))
        return NULL;
    const choice *row = &choices[option];
    size_t listed = 0;
    while (row->listed && row->listed(listed))
        listed++;
    if (row->listed && index < listed)
        return row->listed(index);
    return index - listed < GR_COUNT(row->names) ? row->names[index - listed] : NULL;
}

static const char *usual_spelling(gpuready_option option, const char *value)
{
    const char *name;
    for (size_t i = 0; (name = gpuready_option_choice(option, i)); i++)
        if (choices[option].minds_case ? gr_equals(name, value)
                                       : gr_span_equals_any_case(gr_span_of(name), value))
            return name;
    for (size_t i = 0; i < GR_COUNT(aliases); i++)
        if (aliases[i].option == option &&
            gr_span_equals_any_case(gr_span_of(aliases[i].spelling), value))
            return aliases[i].meaning;
    return NULL;
}

gpuready_status gr_check_choice(gpuready_option option, const char **value, gpuready_error *err)
{
    const char *name = usual_spelling(option, *value);
    if (name) {
        *value = name;
        return GPUREADY_OK;
    }
    char names[256] = "";
    for (size_t i = 0; (name = gpuready_option_choice(option, i)); i++)
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", i ? ", " : "", name);
    return gr_fail(err, GPUREADY_ERR_ARGUMENT, "unknown %s \"%s\"; choose from %s",
                   choices[option].what, *value, names);
}
