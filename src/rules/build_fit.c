/* Does a GPU build fit this driver and each of these GPUs? */
#include "rules/build_fit.h"

#include "advice/limits.h"
#include "base/text.h"
#include "rules/old_tables.h"
#include "rules/rules.h"

/* CUDA 11 and later run on any driver of their major version. */
enum {
    FIRST_MINOR_COMPATIBLE_CUDA = 11
};

static gr_driver_need driver_need(const gr_inquiry *inquiry, const char *cuda)
{
    return cuda ? gr_tables_driver_for_cuda(inquiry->tables, cuda,
                                            gr_has_windows_driver(inquiry->facts))
                : (gr_driver_need){0};
}

gr_answer gr_driver_runs(const gr_inquiry *inquiry, const gr_build *build)
{
    const gr_nvidia *nvidia = &inquiry->facts->nvidia;
    gr_version toolkit = gr_version_of(build->toolkit.text),
               level = gr_version_of(nvidia->cuda_version.text);
    if (!toolkit.count)
        return GR_MAYBE;

    /* The driver's own word comes first: it allows for a forward-compatibility libcuda. */
    if (level.count && gr_version_order(level, toolkit) >= 0)
        return GR_YES;
    if (level.count &&
        (level.parts[0] < toolkit.parts[0] || toolkit.parts[0] < FIRST_MINOR_COMPATIBLE_CUDA))
        return GR_NO;
    const char *floor = driver_need(inquiry, build->toolkit.text).floor;
    if (floor && gr_version_of(nvidia->driver_version.text).count &&
        !gr_is(nvidia->libcuda_kind, "compat"))
        return gr_driver_meets(nvidia->driver_version.text, floor) ? GR_YES : GR_NO;
    return level.count ? GR_YES : GR_MAYBE;
}

static const char *driver_in_words(const gr_inquiry *inquiry)
{
    const gr_nvidia *nvidia = &inquiry->facts->nvidia;
    if (gr_known(nvidia->driver_version))
        return gr_format(inquiry->arena, "this one is %s", nvidia->driver_version.text);
    if (gr_known(nvidia->cuda_version))
        return gr_format(inquiry->arena, "this one stops at CUDA %s", nvidia->cuda_version.text);
    return "this one is older";
}

/* The cure for a driver that is behind the build: a newer driver, or else an older build. */
static void suggest_closing_the_gap(gr_inquiry *inquiry, gr_finding *finding, const gr_build *build,
                                    const char *needed_driver)
{
    gr_cite(finding, &inquiry->facts->nvidia.driver_version);
    gr_cite(finding, &inquiry->facts->nvidia.cuda_version);
    gr_choice choice = gr_choose_build(&inquiry->adviser, build->framework.text);
    bool can_update = gr_suggest_driver(inquiry, finding, needed_driver);
    bool has_build =
        choice.outcome == GR_CHOICE_MADE || gr_equals(choice.cause, "package_mismatch");
    if (can_update && (!has_build || finding->weight != GR_ERROR))
        return;
    if (can_update)
        gr_suggest(finding, NULL, "To keep this driver, change the build instead.");
    gr_suggest_steps(finding, choice.steps);
}

static void judge_driver_age(gr_inquiry *inquiry, const gr_build *build)
{
    const gr_facts *facts = inquiry->facts;
    gr_driver_need need = driver_need(inquiry, build->toolkit.text);
    bool too_old = gr_driver_runs(inquiry, build) == GR_NO;
    bool suspect = gr_seen_failure(facts, build) && gr_known(facts->nvidia.cuda_version) &&
                   gr_version_compare(facts->nvidia.cuda_version.text, build->toolkit.text) < 0;
    if (gr_true(build->sees_gpu) || (!too_old && !suspect))
        return;

    const char *needed = too_old ? need.floor : need.native;
    const char *driver =
        needed ? gr_format(inquiry->arena, "driver %s or newer", needed) : "a newer driver";
    gr_finding *finding =
        gr_conclude(inquiry, GR_CAUSE_DRIVER_TOO_OLD, too_old ? GR_ERROR : GR_PROBABLE,
                    "%s was built for CUDA %s, which %s %s; %s", gr_build_title(facts, build),
                    build->toolkit.text, too_old ? "needs" : "probably needs", driver,
                    driver_in_words(inquiry));
    gr_cite(finding, &build->toolkit);
    suggest_closing_the_gap(inquiry, finding, build, needed);
}

/* The CUDA that the build's PTX comes from, if the driver is known to be older; else NULL. */
static const char *ptx_beyond_driver(const gr_inquiry *inquiry, const gr_build *build)
{
    gr_fact level = inquiry->facts->nvidia.cuda_version;
    const char *cuda = gr_known(build->ptx_version)
                           ? gr_tables_cuda_of_ptx(inquiry->tables, build->ptx_version.text)
                           : build->toolkit.text;
    return gr_known(level) && gr_version_compare(level.text, cuda) < 0 ? cuda : NULL;
}

static bool can_run(const gr_inquiry *inquiry, const gr_build *build, const gr_gpu *gpu)
{
    gr_coverage coverage = gr_build_coverage(inquiry, build, gpu);
    return coverage == GR_COVERAGE_NATIVE ||
           (coverage == GR_COVERAGE_PTX && !ptx_beyond_driver(inquiry, build));
}

/* Will work go to this GPU? Not if it is hidden, or is integrated graphics beside a card. */
static gr_answer is_used(const gr_inquiry *inquiry, const gr_gpu *gpu)
{
    if (gr_false(gpu->accessible) ||
        (!gr_can_train(gpu) && gr_first_training_gpu(inquiry->facts, gpu->vendor.text)))
        return GR_NO;
    return gr_is(gpu->vendor, inquiry->vendor) ? gr_is_visible(&inquiry->visibility, gpu) : GR_YES;
}

static void judge_ptx(gr_inquiry *inquiry, const gr_build *build, const gr_gpu *gpu,
                      gr_weight weight)
{
    const gr_facts *facts = inquiry->facts;
    const char *cuda = ptx_beyond_driver(inquiry, build);
    if (!cuda)
        return;
    gr_finding *finding =
        gr_conclude(inquiry, GR_CAUSE_PTX_TOO_NEW, weight,
                    "%s has only PTX for %s, from CUDA %s, and the driver cannot compile that",
                    gr_build_title(facts, build), gr_gpu_title(facts, gpu), cuda);
    finding->is_doubt = weight == GR_WARNING && is_used(inquiry, gpu) == GR_MAYBE;
    gr_cite(finding, &build->architectures);
    gr_cite(finding, gr_known(build->ptx_version) ? &build->ptx_version : &build->toolkit);
    suggest_closing_the_gap(inquiry, finding, build, driver_need(inquiry, cuda).native);
}

/* PTX lets a GPU start that no release of the framework supports yet. Only training on it shows
 * whether it works, so without a probe the verdict stays open. */
static void judge_unsupported_ptx(gr_inquiry *inquiry, const gr_build *build, const gr_gpu *gpu)
{
    gr_choice choice = gr_choose_build(&inquiry->adviser, build->framework.text);
    if (!gr_equals(choice.cause, "gpu_too_new"))
        return;
    gr_finding *finding = gr_conclude(
        inquiry, GR_CAUSE_GPU_TOO_NEW, GR_WARNING,
        "%s has only PTX for %s, which no release supports: it starts slowly, and may fail",
        gr_build_title(inquiry->facts, build), gr_gpu_title(inquiry->facts, gpu));
    finding->is_doubt = is_used(inquiry, gpu) != GR_NO && !gr_known(inquiry->facts->probing.level);
    gr_cite(finding, &gpu->architecture);
    gr_cite(finding, &build->architectures);
    gr_suggest(finding, "gpuready doctor --probe", "To find out, train on it:");
    gr_suggest_steps(finding, choice.steps);
}

/* Of the GPUs within `capabilities`, the one that is likeliest to be used; or NULL. */
static const gr_gpu *gpu_within(const gr_inquiry *inquiry, const char *capabilities)
{
    const gr_gpu *found = NULL;
    GR_EACH (const gr_gpu, gpu, inquiry->facts->gpus)
        if (gr_in_range(capabilities, gpu->architecture.text) && is_used(inquiry, gpu) != GR_NO &&
            (!found || is_used(inquiry, gpu) == GR_YES))
            found = gpu;
    return found;
}

/* Such as a cuDNN that has dropped the GPU, or a NumPy that breaks the import. */
static void judge_limit(gr_inquiry *inquiry, const gr_build *build, const gr_limit_row *limit)
{
    const gr_facts *facts = inquiry->facts;
    const gr_package *package = gr_package_past_limit(facts, build, limit);
    const gr_gpu *gpu = limit->capabilities ? gpu_within(inquiry, limit->capabilities) : NULL;
    if (!package || (limit->capabilities && !gpu))
        return;
    bool may_be_hidden = gpu && is_used(inquiry, gpu) == GR_MAYBE;
    gr_finding *finding = gr_conclude(
        inquiry, gpu ? GR_CAUSE_GPU_TOO_OLD : GR_CAUSE_PACKAGE_MISMATCH,
        may_be_hidden ? GR_WARNING : GR_ERROR, "%s needs %s%s%s, and %s is installed: %s",
        gr_build_title(facts, build), limit->requires, gpu ? " for " : "",
        gpu ? gr_gpu_title(facts, gpu) : "", package->version.text, limit->otherwise);
    finding->is_doubt = may_be_hidden;
    gr_cite(finding, &package->version);
    if (gpu)
        gr_cite(finding, &gpu->architecture);
    gr_advise_limit(&inquiry->adviser, package, limit, &finding->fix);
}

/* Where other GPUs here do have code, the user can simply train on those. */
static void suggest_hiding_it(gr_inquiry *inquiry, gr_finding *finding, const gr_build *build,
                              const char *vendor)
{
    const gr_facts *facts = inquiry->facts;
    gr_text uuids = {inquiry->arena};
    bool any = false, all_named = !gr_is_hearsay(facts);
    GR_EACH (const gr_gpu, gpu, facts->gpus) {
        if (!gr_is(gpu->vendor, vendor) || !can_run(inquiry, build, gpu))
            continue;
        any = true;
        all_named &= gr_known(gpu->uuid);
        gr_text_join(&uuids, ",", gr_text_or(gpu->uuid, ""));
    }
    const char *variable =
        gr_equals(vendor, "amd") ? "ROCR_VISIBLE_DEVICES" : "CUDA_VISIBLE_DEVICES";
    if (any && all_named)
        gr_suggest(finding, gr_shell_set_variable(facts, variable, gr_text_string(&uuids)),
                   "Or keep this build, and use only the GPUs that it has code for:");
    else if (any)
        gr_suggest(finding, NULL, "Or keep this build, and list only the other GPUs in %s.",
                   variable);
}

static void suggest_gfx_override(gr_inquiry *inquiry, gr_finding *finding, const gr_gpu *gpu)
{
    const char *name = "HSA_OVERRIDE_GFX_VERSION", *set = gr_variable_value(inquiry->facts, name);
    const char *override = gr_known(gpu->architecture)
                               ? gr_tables_gfx_override(inquiry->tables, gpu->architecture.text)
                               : NULL;
    gr_cite_variable(finding, name);
    if (override && !gr_equals(override, set))
        gr_suggest(finding, gr_shell_set_variable(inquiry->facts, name, override),
                   "A workaround that AMD does not support is to run a sibling's code:");
    else if (set && !override)
        gr_suggest(finding, gr_shell_set_variable(inquiry->facts, name, NULL),
                   "%s passes this GPU off as another. Unset it:", name);
}

static void report_missing_code(gr_inquiry *inquiry, const gr_build *build, const gr_gpu *gpu,
                                gr_coverage coverage, gr_weight weight)
{
    const gr_facts *facts = inquiry->facts;
    bool amd = gr_is(gpu->vendor, "amd");
    gr_cause cause = amd                               ? GR_CAUSE_GFX_UNSUPPORTED
                     : coverage == GR_COVERAGE_TOO_OLD ? GR_CAUSE_GPU_TOO_OLD
                                                       : GR_CAUSE_GPU_TOO_NEW;
    gr_finding *finding =
        gr_conclude(inquiry, cause, weight, "%s has no code for %s, which is %s%s",
                    gr_build_title(facts, build), gr_gpu_title(facts, gpu),
                    amd ? "" : "compute capability ", gr_effective_architecture(inquiry, gpu));
    gr_cite(finding, &gpu->architecture);
    gr_cite(finding, gr_known(build->architectures) ? &build->architectures : &build->toolkit);
    gr_advise_newest(&inquiry->adviser, build->framework.text, &finding->fix);
    if (amd)
        suggest_gfx_override(inquiry, finding, gpu);
    suggest_hiding_it(inquiry, finding, build, gpu->vendor.text);
}

/* Identical GPUs share one finding. */
static bool repeats_earlier(const gr_inquiry *inquiry, const gr_gpu *gpu)
{
    for (const gr_gpu *earlier = inquiry->facts->gpus.items; earlier != gpu; earlier++)
        if (gr_is(earlier->architecture, gpu->architecture.text) &&
            !gr_false(earlier->accessible) && is_used(inquiry, earlier) == is_used(inquiry, gpu))
            return true;
    return false;
}

static void judge_kernels(gr_inquiry *inquiry, const gr_build *build, const char *vendor)
{
    const gr_facts *facts = inquiry->facts;
    bool some_can_run = false;
    GR_EACH (const gr_gpu, gpu, facts->gpus)
        some_can_run |= gr_is(gpu->vendor, vendor) && can_run(inquiry, build, gpu);

    GR_EACH (const gr_gpu, gpu, facts->gpus) {
        if (!gr_is(gpu->vendor, vendor) || gr_false(gpu->accessible) ||
            repeats_earlier(inquiry, gpu))
            continue;
        /* One that may well go unused is no error, so long as another can do the work. */
        gr_weight weight = is_used(inquiry, gpu) == GR_YES || !some_can_run ? GR_ERROR : GR_WARNING;
        gr_coverage coverage = gr_build_coverage(inquiry, build, gpu);
        if (coverage == GR_COVERAGE_PTX) {
            judge_ptx(inquiry, build, gpu, weight);
            judge_unsupported_ptx(inquiry, build, gpu);
        } else if (coverage != GR_COVERAGE_NATIVE && coverage != GR_COVERAGE_UNKNOWN) {
            report_missing_code(inquiry, build, gpu, coverage, weight);
        }
    }
}

void gr_judge_build_fit(gr_inquiry *inquiry, const gr_build *build)
{
    const char *vendor = gr_vendor_in_play(inquiry->facts, build);
    if (gr_equals(vendor, "nvidia"))
        judge_driver_age(inquiry, build);
    judge_kernels(inquiry, build, vendor);
    GR_EACH (const gr_limit_row, limit,
             gr_tables_framework(inquiry->tables, build->framework.text)->limits)
        judge_limit(inquiry, build, limit);
    gr_judge_beyond_tables(inquiry, build);
}
