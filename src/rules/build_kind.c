/* Was the framework built for a GPU, of this vendor, on this system, and is it let use one? */
#include "advice/installer.h"
#include "advice/sentences.h"
#include "rules/build_fit.h"
#include "rules/rules.h"

static void suggest_best_build(gr_inquiry *inquiry, gr_finding *finding, const gr_build *build)
{
    gr_advise_newest(&inquiry->adviser, build->framework.text, &finding->fix);
}

static bool judge_platform(gr_inquiry *inquiry, const gr_build *build)
{
    const gr_facts *facts = inquiry->facts;
    gr_platform_gap gap = gr_tables_platform_gap(inquiry->tables, build, &facts->system);
    if (!gap.reason || gr_true(build->sees_gpu))
        return false;
    gr_finding *finding =
        gr_conclude(inquiry, GR_CAUSE_PLATFORM_UNSUPPORTED, GR_ERROR,
                    "%s cannot use a GPU on this system", gr_build_title(facts, build));
    gr_cite(finding, &build->version);
    gr_cite(finding, &facts->system.os);
    gr_suggest(finding, NULL, "%s", gap.reason);
    if (gap.remedy)
        gr_suggest(finding, NULL, "%s", gap.remedy);
    return true;
}

void gr_suggest_opencl_runtime(const gr_inquiry *inquiry, gr_finding *finding)
{
    if (gr_equals(inquiry->vendor, "nvidia") && !gr_has_windows_driver(inquiry->facts))
        gr_suggest(finding,
                   "sudo mkdir -p /etc/OpenCL/vendors && echo libnvidia-opencl.so.1 | sudo tee "
                   "/etc/OpenCL/vendors/nvidia.icd",
                   "Register the one that comes with NVIDIA's driver:");
    else
        gr_suggest(finding, "clinfo -l",
                   "Install your GPU vendor's OpenCL runtime, then check with:");
}

static void judge_condas_opencl_loader(gr_inquiry *inquiry, const gr_build *build)
{
    gr_finding *finding = gr_conclude(
        inquiry, GR_CAUSE_NO_OPENCL_PLATFORM, GR_ERROR,
        "%s reaches the GPU through conda's OpenCL loader, which does not see the system's drivers",
        gr_build_title(inquiry->facts, build));
    gr_cite(finding, &build->own_opencl);
    gr_order order = {.channel = "conda-forge"};
    gr_list_push(inquiry->arena, &order.requirements, "ocl-icd-system");
    gr_add_install(&inquiry->adviser, &order, "Let it see them:", &finding->fix);
}

static void judge_opencl_platform(gr_inquiry *inquiry, const gr_build *build)
{
    const gr_fact *platforms = &inquiry->facts->system.opencl_platforms;
    if (gr_false(build->own_opencl))
        judge_condas_opencl_loader(inquiry, build);
    if (gr_true(build->own_opencl) || (!gr_false(*platforms) && !gr_absent(*platforms)))
        return;
    gr_finding *finding =
        gr_conclude(inquiry, GR_CAUSE_NO_OPENCL_PLATFORM, GR_ERROR,
                    "%s reaches the GPU through OpenCL, and no OpenCL driver is registered",
                    gr_build_title(inquiry->facts, build));
    gr_cite(finding, platforms);
    gr_cite(finding, &build->opencl);
    gr_suggest_opencl_runtime(inquiry, finding);
}

/* LightGBM has two GPU learners, built in separately. True if OpenCL's is the one to judge. */
static bool judge_opencl_learner(gr_inquiry *inquiry, const gr_build *build)
{
    const char *title = gr_build_title(inquiry->facts, build);
    bool is_only_learner =
        gr_true(build->opencl) && !gr_vendor_of_build(build) && !gr_known(build->requested);
    if (!gr_is(build->requested, "opencl") && !is_only_learner)
        return false;

    if (gr_false(build->opencl)) {
        gr_finding *finding =
            gr_conclude(inquiry, GR_CAUSE_CPU_BUILD, GR_ERROR,
                        "%s was built without the OpenCL learner, device=\"gpu\"", title);
        gr_cite(finding, &build->opencl);
        gr_suggest(
            finding, NULL,
            "Use device=\"cuda\" if it was built with that learner, or build it with USE_GPU=ON.");
        suggest_best_build(inquiry, finding, build);
        return true;
    }
    judge_opencl_platform(inquiry, build);
    if (is_only_learner && gr_is(build->accelerator, "cpu")) {
        gr_finding *finding = gr_conclude(
            inquiry, GR_CAUSE_CPU_BUILD, GR_NOTE,
            "%s has the OpenCL learner, device=\"gpu\", but not device=\"cuda\"", title);
        gr_cite(finding, &build->accelerator);
        suggest_best_build(inquiry, finding, build);
    }
    return true;
}

/* How a CPU wheel of torch comes to be beside an NVIDIA GPU. */
static void explain_cpu_wheel(gr_inquiry *inquiry, gr_finding *finding, const gr_build *build)
{
    const gr_facts *facts = inquiry->facts;
    if (!gr_is(build->framework, "torch") || gr_is(build->installer, "conda") ||
        !gr_equals(gr_vendor_in_play(facts, build), "nvidia"))
        return;
    if (gr_is(facts->system.os, "windows")) {
        gr_suggest(finding, NULL, GR_SAY_WINDOWS_WHEEL_HAS_NO_CUDA);
        gr_suggest(finding, NULL, GR_SAY_UV_INDEX_COMES_FIRST);
    } else if (gr_is(facts->system.os, "linux") && !gr_is(facts->system.arch, "aarch64")) {
        gr_suggest(finding, NULL, GR_SAY_LINUX_WHEEL_HAS_CUDA);
    }
}

/* The variable counts only where no option outranked it. */
static void name_chosen_python(gr_inquiry *inquiry, gr_finding *finding)
{
    const char *name = "GPUREADY_PYTHON", *value = gr_variable_value(inquiry->facts, name);
    if (value && gr_contains(inquiry->facts->python.interpreter.source, name))
        gr_suggest(finding, NULL, "%s", gr_say_override(inquiry->arena, name, value));
}

static bool judge_cpu_build(gr_inquiry *inquiry, const gr_build *build)
{
    if (!gr_is(build->accelerator, "cpu"))
        return false;
    gr_finding *finding = gr_conclude(
        inquiry, GR_CAUSE_CPU_BUILD, GR_ERROR, "%s was %s", gr_build_title(inquiry->facts, build),
        gr_is(build->framework, "jax")    ? "installed without a GPU plug-in"
        : gr_is(build->requested, "cuda") ? "built without CUDA support"
                                          : "built without GPU support");
    gr_cite(finding, &build->accelerator);
    gr_cite(finding, &inquiry->facts->nvidia.driver_version);
    explain_cpu_wheel(inquiry, finding, build);
    name_chosen_python(inquiry, finding);
    suggest_best_build(inquiry, finding, build);
    return true;
}

static bool judge_vendor(gr_inquiry *inquiry, const gr_build *build)
{
    const gr_facts *facts = inquiry->facts;
    const char *built_for = gr_vendor_of_build(build), *present = gr_vendor_in_play(facts, build);
    if (!built_for || !present || gr_equals(built_for, present))
        return false;

    gr_finding *finding = gr_conclude(
        inquiry, GR_CAUSE_WRONG_VENDOR_BUILD,
        gr_true(facts->system.gpus_listed) || !gr_true(build->sees_gpu) ? GR_ERROR : GR_NOTE,
        "%s was built for %s GPUs, and the GPU here is %s's", gr_build_title(facts, build),
        gr_vendor_title(built_for), gr_vendor_title(present));
    const gr_gpu *gpu = gr_first_training_gpu(facts, present);
    gr_cite(finding, &build->accelerator);
    gr_cite(finding, gpu ? &gpu->vendor : &facts->nvidia.driver_version);
    suggest_best_build(inquiry, finding, build);
    return true;
}

static bool names_a_gpu_platform(const char *platforms)
{
    return gr_contains(platforms, "cuda") || gr_contains(platforms, "gpu") ||
           gr_contains(platforms, "rocm");
}

static void judge_forced_cpu(gr_inquiry *inquiry, const gr_build *build)
{
    static const struct {
        const char *framework, *variable;
    } switches[] = {{"jax", "JAX_PLATFORMS"}, {"jax", "JAX_PLATFORM_NAME"}};

    for (size_t i = 0; i < GR_COUNT(switches); i++) {
        const char *name = switches[i].variable, *value = gr_variable_value(inquiry->facts, name);
        /* The first platform listed is the one that work goes to. */
        if (!gr_is(build->framework, switches[i].framework) || !gr_starts_with(value, "cpu"))
            continue;
        gr_finding *finding =
            gr_conclude(inquiry, GR_CAUSE_DEVICES_HIDDEN, GR_ERROR, "%s %s", name,
                        names_a_gpu_platform(value) ? "makes the CPU JAX's default device"
                                                    : "keeps JAX on the CPU");
        gr_cite_variable(finding, name);
        gr_suggest(finding, gr_shell_set_variable(inquiry->facts, name, NULL),
                   "Unset it, here and wherever it is set:");
    }
}

bool gr_judge_build_kind(gr_inquiry *inquiry, const gr_build *build)
{
    judge_forced_cpu(inquiry, build);
    return !gr_judge_foreign_build(inquiry, build) && !judge_platform(inquiry, build) &&
           !judge_opencl_learner(inquiry, build) && !judge_cpu_build(inquiry, build) &&
           !judge_vendor(inquiry, build);
}
