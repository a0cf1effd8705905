/* Messages about the hardware, the driver and access to them, whose meaning depends on the rest. */
#include "rules/build_fit.h"
#include "rules/symptoms.h"
#include "rules/xids.h"

static void judge_xid(gr_inquiry *inquiry, const gr_symptom *symptom)
{
    const gr_xid *xid = gr_find_xid(symptom->detail.text);
    if (xid)
        gr_suggest_bug_report(gr_conclude_from(
            inquiry, symptom, xid->cause, xid->weight,
            gr_format(inquiry->arena, "%s (Xid %s)", xid->meaning, symptom->detail.text)));
}

/* A pasted listing is mostly filtered, so only a failure beside it shows that there is none. */
static void judge_empty_bus(gr_inquiry *inquiry)
{
    const gr_facts *facts = inquiry->facts;
    const gr_symptom *searched = gr_seen(inquiry, "no_nvidia_on_bus");
    const gr_gpu *shown = facts->gpus.count ? &facts->gpus.items[0] : NULL;
    /* A search of the bus for "VGA" misses a laptop's GPU, but its owner would have named it. */
    bool only_graphics =
        shown && (gr_absent(facts->nvidia.libcuda) || gr_absent(facts->nvidia.smi) ||
                  (!gr_known(shown->pci_address) && gr_known(shown->vendor) &&
                   gr_seen_failure(facts, inquiry->build)));
    if ((!searched && !only_graphics) || !gr_is(facts->system.origin, "paste") ||
        !gr_equals(inquiry->vendor, "nvidia") || gr_first_training_gpu(facts, NULL) ||
        gr_true(facts->system.wsl) || gr_known(facts->system.jetson) ||
        gr_known(facts->nvidia.driver_version) || gr_false(facts->system.gpus_listed))
        return;
    gr_finding *finding =
        gr_conclude_from(inquiry, searched, GR_CAUSE_NO_GPU, GR_ERROR,
                         "the listing of this machine shows no GPU that can train");
    if (shown)
        gr_cite(finding, &shown->name);
    gr_suggest(finding, "lspci -d 10de:",
               "Training on the CPU is expected here. If this lists a GPU after all, install its "
               "driver:");
}

/* A sign that the kernel is not running NVIDIA's module, or NULL. */
static const gr_symptom *sign_of_no_module(const gr_inquiry *inquiry)
{
    const gr_facts *facts = inquiry->facts;
    const gr_symptom *sign = gr_seen(inquiry, "module_unseen");
    if (sign || (sign = gr_seen(inquiry, "module_unsigned")) || !gr_known(facts->system.kernel))
        return sign;
    GR_EACH (const gr_symptom, symptom, facts->symptoms)
        if (gr_is(symptom->kind, "module_built_for") &&
            gr_is(symptom->detail, facts->system.kernel.text))
            return NULL;
    return gr_seen(inquiry, "module_built_for");
}

static void judge_absent_module(gr_inquiry *inquiry)
{
    const gr_facts *facts = inquiry->facts;
    const gr_symptom *sign = sign_of_no_module(inquiry);
    if (!sign || !gr_known(facts->nvidia.installed_version) || gr_has_windows_driver(facts) ||
        gr_known(facts->nvidia.driver_version) || gr_nvidia_driver_answers(&facts->nvidia) ||
        gr_cuda_works(facts) || gr_seen(inquiry, "module_seen"))
        return;
    gr_finding *finding = gr_conclude_from(inquiry, sign, GR_CAUSE_DRIVER_NOT_LOADED, GR_PROBABLE,
                                           "NVIDIA's driver is installed, but not running");
    gr_cite(finding, &facts->nvidia.installed_version);
    gr_cite(finding, &facts->system.kernel);
    gr_suggest(finding, "sudo dkms autoinstall && sudo modprobe nvidia",
               "Build it for this kernel and load it, and read why if it refuses:");
}

/* These GPUs reach their processor by another link, and show a single PCIe lane. */
static bool has_grace_gpu(const gr_facts *facts)
{
    GR_EACH (const gr_gpu, gpu, facts->gpus)
        if (gr_contains(gpu->name.text, "GH200") ||
            gr_span_ends_with(gr_span_of(gpu->name.text), "GB10"))
            return true;
    return false;
}

/* Is it a module on a baseboard, whose NVLinks are built in? A card has them only with a bridge. */
static bool is_on_baseboard(const gr_gpu *gpu)
{
    static const char *const marks[] = {"SXM", "HBM3", "H20", "H800", "B200", "B300"};
    const char *name = gpu->name.text;
    for (size_t i = 0; i < GR_COUNT(marks); i++)
        if (gr_contains(name, marks[i]))
            return !gr_contains(name, "NVL") && !gr_contains(name, "PCIe") &&
                   !gr_contains(name, "GH200");
    return false;
}

/* A lone GPU has no peer to link to, and MIG turns the links off. */
static bool should_have_nvlinks(const gr_facts *facts)
{
    size_t count = 0;
    GR_EACH (const gr_gpu, gpu, facts->gpus) {
        if (gr_true(gpu->mig_enabled))
            return false;
        count += is_on_baseboard(gpu);
    }
    return count > 1;
}

/* Only a machine with NVSwitches needs the Fabric Manager, and there CUDA does not start without
 * it. Elsewhere the service is absent, or exits at once. */
static void judge_fabric_manager(gr_inquiry *inquiry)
{
    const gr_facts *facts = inquiry->facts;
    const gr_symptom *symptom = gr_seen(inquiry, "fabric_down");
    bool failed = gr_seen_trouble(facts, inquiry->build);
    bool may_need_it = !facts->gpus.count;
    GR_EACH (const gr_gpu, gpu, facts->gpus)
        may_need_it |= is_on_baseboard(gpu) || !gr_known(gpu->name) ||
                       (failed && gr_has_word("8.0 9.0 10.0 10.3", gpu->architecture.text) &&
                        !gr_contains(gpu->name.text, "PCI"));
    if (!symptom && may_need_it && (failed || !gr_cuda_works(facts)))
        symptom = gr_seen(inquiry, "fabric_manager_off");
    if (symptom)
        gr_suggest(gr_conclude_from(inquiry, symptom, GR_CAUSE_FABRIC_MANAGER, GR_PROBABLE,
                                    "NVIDIA's Fabric Manager is not running, or was restarted "
                                    "without a reset of the GPUs"),
                   "sudo systemctl enable --now nvidia-fabricmanager",
                   "Install the Fabric Manager of exactly the driver's version, and start it:");
}

/* Many slots are wired narrow, so this is the cause only of a paste that shows nothing else. */
static void judge_link(gr_inquiry *inquiry)
{
    const gr_symptom *symptom = gr_seen(inquiry, "link_doubted");
    const gr_fact *width = NULL;
    GR_EACH (const gr_gpu, gpu, inquiry->facts->gpus)
        if (gr_true(gpu->link_width) && gpu->link_width.number <= gpu->max_link_width.number / 4)
            width = &gpu->link_width;
    if (has_grace_gpu(inquiry->facts))
        return;
    if (!symptom && should_have_nvlinks(inquiry->facts))
        symptom = gr_seen(inquiry, "nvlinks_inactive");
    if ((!symptom && !width) || !gr_is(inquiry->facts->system.origin, "paste") || inquiry->build ||
        gr_seen_trouble(inquiry->facts, NULL))
        return;
    gr_finding *finding = gr_conclude_from(inquiry, symptom, GR_CAUSE_LINK_DEGRADED, GR_PROBABLE,
                                           "a GPU's link is narrow or failing");
    if (width)
        gr_cite(finding, width);
    gr_suggest(finding, NULL, "If the slot is wider, reseat the card, and any riser or bridge.");
}

/* nvidia-smi -q also counts the errors of a GPU's whole life, which a reset may have cured. */
static void judge_counted_errors(gr_inquiry *inquiry)
{
    const gr_symptom *symptom = gr_seen(inquiry, "ecc_counted");
    gr_weight weight = symptom ? GR_ERROR : GR_PROBABLE;
    bool failed = gr_seen_trouble(inquiry->facts, inquiry->build);
    if (!symptom && failed)
        symptom = gr_seen(inquiry, "ecc_in_lifetime");
    if (symptom && (failed || !gr_cuda_works(inquiry->facts)))
        gr_suggest(gr_conclude_from(inquiry, symptom, GR_CAUSE_MEMORY_FAULT, weight,
                                    "a GPU's memory has had uncorrectable errors"),
                   "sudo nvidia-smi --gpu-reset", "Reset it, and replace it if errors return:");
}

static void report_old_driver(gr_inquiry *inquiry, const gr_symptom *symptom, gr_weight weight,
                              const char *cuda)
{
    const gr_facts *facts = inquiry->facts;
    gr_finding *finding = gr_conclude_from(
        inquiry, symptom, GR_CAUSE_DRIVER_TOO_OLD, weight,
        cuda ? gr_format(inquiry->arena, "the driver is too old for an image of CUDA %s", cuda)
             : "the driver is too old for the CUDA that this program was built with");
    if (!symptom)
        gr_cite(finding, &facts->nvidia.cuda_status);
    gr_cite(finding, &facts->nvidia.driver_version);
    gr_cite(finding, &facts->nvidia.cuda_version);
    gr_suggest_driver(
        inquiry, finding,
        cuda ? gr_tables_driver_for_cuda(inquiry->tables, cuda, gr_has_windows_driver(facts)).native
             : NULL);
    gr_suggest(finding, NULL, "Or use a build or an image for an older CUDA.");
}

/* CUDA's runtime also calls the driver "insufficient" when it finds none at all. */
static void judge_insufficient_driver(gr_inquiry *inquiry)
{
    const gr_facts *facts = inquiry->facts;
    const gr_nvidia *nvidia = &facts->nvidia;
    if (!gr_is_number(nvidia->cuda_status, GR_CUDA_INSUFFICIENT_DRIVER) || gr_absent(nvidia->smi) ||
        gr_absent(nvidia->libcuda) || gr_seen(inquiry, "started_without_gpus"))
        return;
    const gr_build *build = inquiry->build;
    bool is_new_enough = build && gr_known(build->toolkit) && gr_known(nvidia->cuda_version) &&
                         gr_driver_runs(inquiry, build) == GR_YES;
    /* conda's builds load whichever runtime lies beside them. */
    const gr_package *runtime = gr_find_package(facts, "cudatoolkit");
    if (runtime && gr_version_compare(runtime->version.text, nvidia->cuda_version.text) > 0)
        is_new_enough = false;
    if (!is_new_enough)
        report_old_driver(inquiry, NULL, GR_PROBABLE, NULL);
}

static void judge_driver_age(gr_inquiry *inquiry)
{
    const gr_symptom *symptom;
    if ((symptom = gr_seen(inquiry, "image_needs_cuda")))
        report_old_driver(inquiry, symptom, GR_ERROR, symptom->detail.text);
    if ((symptom = gr_seen(inquiry, "driver_too_old")))
        report_old_driver(inquiry, symptom, GR_ERROR, NULL);
    if ((symptom = gr_seen(inquiry, "driver_lacks_call")))
        report_old_driver(inquiry, symptom, GR_PROBABLE, NULL);
    judge_insufficient_driver(inquiry);
}

/* In a paste, the path that a failing program searched may be all that shows its libcuda. */
static void judge_search_path(gr_inquiry *inquiry)
{
    const gr_facts *facts = inquiry->facts;
    if (!gr_is(facts->system.origin, "paste") ||
        (!gr_seen_failure(facts, inquiry->build) && !gr_known(facts->nvidia.crashed_call)))
        return;
    gr_finding *finding;
    if (gr_contains(gr_variable_value(facts, "LD_LIBRARY_PATH"), "/stubs")) {
        finding = gr_conclude_from(inquiry, NULL, GR_CAUSE_STUB_LIBRARY, GR_PROBABLE,
                                   "the toolkit's stub of libcuda is on the library path");
        gr_cite_variable(finding, "LD_LIBRARY_PATH");
        gr_suggest(finding, NULL, "Take the stubs folder off LD_LIBRARY_PATH.");
    }
    const gr_gpu *gpu = gr_first_training_gpu(facts, "nvidia");
    if (gr_contains(gr_variable_value(facts, "LD_LIBRARY_PATH"), "/compat") && gpu &&
        gr_contains(gpu->name.text, "GeForce")) {
        finding = gr_conclude_from(inquiry, NULL, GR_CAUSE_COMPAT_UNSUPPORTED, GR_PROBABLE,
                                   "a forward-compatibility libcuda is on the library path");
        gr_cite_variable(finding, "LD_LIBRARY_PATH");
        gr_suggest(finding, NULL,
                   "It works only on data-centre GPUs: take its folder off the path.");
    }
    if (gr_true(facts->system.wsl) && gr_known(facts->nvidia.installed_version)) {
        gr_demote(inquiry, GR_CAUSE_DRIVER_CRASHED);
        finding =
            gr_conclude_from(inquiry, NULL, GR_CAUSE_WSL_DRIVER_SHADOWED, GR_ERROR,
                             "a Linux driver is installed inside WSL, and hides Windows' own");
        gr_cite(finding, &facts->system.wsl);
        gr_cite(finding, &facts->nvidia.installed_version);
        gr_suggest(finding, "sudo apt-get purge 'libnvidia-compute-*' 'nvidia-driver-*'",
                   "Remove it, since WSL needs none:");
    }
}

static void judge_opencl(gr_inquiry *inquiry)
{
    const gr_facts *facts = inquiry->facts;
    const gr_symptom *symptom = gr_seen(inquiry, "no_opencl_device");
    bool none_listed = gr_is(facts->system.origin, "paste") &&
                       gr_false(facts->system.opencl_platforms) &&
                       (!inquiry->build || gr_is(inquiry->build->framework, "lightgbm"));
    if (none_listed || (symptom && !gr_seen(inquiry, "opencl_gpu_listed")))
        gr_suggest_opencl_runtime(
            inquiry, gr_conclude_from(inquiry, symptom, GR_CAUSE_NO_OPENCL_PLATFORM, GR_PROBABLE,
                                      "OpenCL finds no device, so no runtime is registered"));

    symptom = gr_seen(inquiry, "opencl_on_integrated");
    const gr_gpu *better = gr_first_training_gpu(facts, NULL);
    if (!symptom || !better)
        return;
    gr_finding *finding = gr_conclude_from(
        inquiry, symptom, GR_CAUSE_WRONG_DEVICE, GR_ERROR,
        gr_format(inquiry->arena, "the OpenCL device in use is the integrated graphics, not %s",
                  gr_gpu_title(facts, better)));
    gr_suggest(finding, "clinfo -l",
               "Set gpu_platform_id and gpu_device_id to the GPU's numbers in this list:");
}

/* nvidia-smi's table lists MIG instances last, and is often cut off before them. */
static void judge_unlisted_mig(gr_inquiry *inquiry)
{
    const gr_facts *facts = inquiry->facts;
    const gr_symptom *none = gr_seen(inquiry, "no_mig_instance");
    /* A GPU whose mode is not shown may be whole, unless a program has found none to use. */
    bool is_missed = none && gr_seen_failure(facts, inquiry->build);
    const gr_gpu *idle = NULL;
    GR_EACH (const gr_gpu, gpu, facts->gpus) {
        if (!gr_is(gpu->vendor, "nvidia") || (is_missed && gr_unknown(gpu->mig_enabled)))
            continue;
        if (!gr_true(gpu->mig_enabled) || gr_known(gpu->mig_instances) ||
            (!none && gpu->memory_used.number > 4 << 20))
            return;
        idle = gpu;
    }
    if (!is_missed && (!idle || !(none || gr_seen_trouble(facts, inquiry->build))))
        return;
    gr_finding *finding = gr_conclude_from(inquiry, none, GR_CAUSE_MIG_NO_INSTANCE, GR_PROBABLE,
                                           "MIG mode is on, and no instance is shown");
    if (idle)
        gr_cite(finding, &idle->mig_enabled);
    gr_suggest(finding, "sudo nvidia-smi -mig 0",
               "Create an instance with nvidia-smi mig -cgi PROFILE -C, or turn MIG off:");
}

void gr_judge_machine_symptoms(gr_inquiry *inquiry)
{
    GR_EACH (const gr_symptom, symptom, inquiry->facts->symptoms)
        if (gr_is(symptom->kind, "xid"))
            judge_xid(inquiry, symptom);
    judge_empty_bus(inquiry);
    judge_absent_module(inquiry);
    judge_link(inquiry);
    judge_fabric_manager(inquiry);
    judge_counted_errors(inquiry);
    judge_driver_age(inquiry);
    judge_search_path(inquiry);
    judge_opencl(inquiry);
    judge_unlisted_mig(inquiry);
}
