/* Are the GPUs there, and are they sound? */
#include <inttypes.h>

#include "rules/counters.h"
#include "rules/device.h"
#include "rules/rules.h"

static void judge_absence(gr_inquiry *inquiry)
{
    const gr_facts *facts = inquiry->facts;
    if (inquiry->vendor)
        return;

    const char *what = facts->gpus.count ? "display graphics, but no GPU that can train"
                       : gr_is(facts->system.os, "macos")
                           ? "no GPU that today's frameworks use, as an Intel Mac"
                           : "no GPU";
    gr_finding *finding =
        gr_conclude(inquiry, GR_CAUSE_NO_GPU, GR_ERROR, "this machine has %s", what);
    gr_cite(finding, &facts->system.gpus_listed);
    GR_EACH (const gr_gpu, gpu, facts->gpus)
        gr_cite(finding, gr_known(gpu->name) ? &gpu->name : &gpu->pci_id);
    if (gr_is(facts->system.os, "windows") && gr_known(facts->nvidia.installed_version))
        gr_suggest(finding, NULL,
                   "NVIDIA's driver is installed, though. A laptop's eco or integrated-only mode "
                   "takes its GPU off the bus, so leave any such mode and check again.");
    gr_suggest(finding, NULL, "Training on the CPU is expected here%s.",
               gr_may_be_torch(inquiry) ? ", and suits models of 135M to 360M parameters" : "");
    gr_suggest(finding, "gpuready doctor --driver 580 --gpu H100",
               "On a login node or in an image build, name the hardware that the job will run on:");
}

/* Where CUDA's numbering cannot be told from outside, its own list says which GPUs are meant. */
static bool is_unused(const gr_inquiry *inquiry, const gr_gpu *gpu)
{
    gr_answer visible = gr_is_visible(&inquiry->visibility, gpu);
    if (visible == GR_MAYBE && gr_unknown(gpu->offered) && !gr_true(gpu->lost))
        GR_EACH (const gr_gpu, other, inquiry->facts->gpus)
            if (gr_true(other->offered) && gr_is(other->vendor, gpu->vendor.text))
                return true;
    return visible == GR_NO;
}

/* A fault in a GPU that this process will not use does not stop it. */
static gr_weight weight_of_fault(const gr_inquiry *inquiry, const gr_gpu *gpu)
{
    return is_unused(inquiry, gpu) && !gr_seen_failure(inquiry->facts, inquiry->build) ? GR_WARNING
                                                                                       : GR_ERROR;
}

/* The rules about probed devices then judge its counters, with those read under load. */
static bool was_probed(const gr_facts *facts, const gr_gpu *gpu)
{
    GR_EACH (const gr_listed_device, device, facts->devices)
        if (gr_known(device->ending) && gr_gpu_of_device(facts, device) == gpu)
            return true;
    return false;
}

static void judge_unnamed_loss(gr_inquiry *inquiry)
{
    const gr_fact *status = &inquiry->facts->nvidia.nvml_status;
    if (!gr_is_number(*status, GR_NVML_GPU_LOST) && !gr_is_number(*status, GR_NVML_RESET_REQUIRED))
        return;
    GR_EACH (const gr_gpu, gpu, inquiry->facts->gpus)
        if (gr_true(gpu->lost))
            return;
    gr_finding *finding = gr_conclude(inquiry, GR_CAUSE_GPU_LOST, GR_ERROR,
                                      "a GPU has fallen off the bus or needs a reset");
    gr_cite(finding, status);
    gr_suggest(finding, NULL, GR_SAY_POWER_CYCLE);
}

static void report_fault(gr_inquiry *inquiry, const gr_gpu *gpu, gr_fault fault)
{
    gr_weight weight = fault.weight == GR_ERROR ? weight_of_fault(inquiry, gpu) : fault.weight;
    gr_finding *finding = gr_conclude(inquiry, fault.cause, weight, "%s %s",
                                      gr_gpu_title(inquiry->facts, gpu), fault.predicate);
    gr_cite(finding, fault.sign);
    gr_suggest(finding, fault.remedy.command, "%s", fault.remedy.text);
}

static void judge_counters(gr_inquiry *inquiry, const gr_gpu *gpu)
{
    const gr_facts *facts = inquiry->facts;
    gr_faults faults = gr_find_faults(facts, gpu, NULL);
    GR_EACH (const gr_fault, fault, faults)
        if (gr_true(gpu->lost) ? fault->sign == &gpu->lost : gr_is(gpu->vendor, inquiry->vendor))
            report_fault(inquiry, gpu, *fault);
}

/* One finding will do, since an error of NVML's is mostly the same for every GPU. Where CUDA has
 * failed too, that is the finding. */
static void judge_readings(gr_inquiry *inquiry)
{
    const gr_facts *facts = inquiry->facts;
    if (gr_equals(inquiry->vendor, "nvidia") && !gr_cuda_works(facts))
        return;
    GR_EACH (const gr_gpu, gpu, facts->gpus) {
        gr_fault fault = gr_reading_fault(facts, gpu, NULL);
        if (fault.sign && !gr_true(gpu->lost) && !is_unused(inquiry, gpu)) {
            report_fault(inquiry, gpu, fault);
            return;
        }
    }
}

static void judge_left_out(gr_inquiry *inquiry, const gr_gpu *gpu)
{
    if (!gr_false(gpu->offered) || gr_true(gpu->lost))
        return;
    gr_finding *finding =
        gr_conclude(inquiry, GR_CAUSE_GPU_MISSING, weight_of_fault(inquiry, gpu),
                    "%s is in the machine, but %s does not offer it",
                    gr_gpu_title(inquiry->facts, gpu), gr_is(gpu->vendor, "amd") ? "HIP" : "CUDA");
    gr_cite(finding, &gpu->offered);
    gr_cite(finding, &gpu->failed_reading);
    gr_suggest_kernel_log(finding);
    gr_suggest(finding, NULL, GR_SAY_POWER_CYCLE);
}

static bool has_mig(const gr_facts *facts)
{
    GR_EACH (const gr_gpu, gpu, facts->gpus)
        if (gr_true(gpu->mig_enabled))
            return true;
    return false;
}

/* The driver's own count of the GPUs that the variables leave, or NULL. With MIG, CUDA shows a
 * process only a few of the instances that it is allowed. */
static const gr_fact *count_by_driver(const gr_facts *facts, const char *vendor)
{
    if (gr_equals(vendor, "nvidia"))
        return gr_true(facts->nvidia.cuda_devices) && !has_mig(facts) ? &facts->nvidia.cuda_devices
                                                                      : NULL;
    GR_EACH (const gr_listed_backend, backend, facts->backends)
        if (gr_is(backend->name, "hip") && gr_true(backend->devices))
            return &backend->devices;
    return NULL;
}

/* A driver silently drops the rest of the list from the first GPU that it does not have. A paste
 * or a what-if may pair the variable with another machine's GPUs, so neither proves this. */
static void judge_named_gpus(gr_inquiry *inquiry)
{
    const gr_facts *facts = inquiry->facts;
    const gr_visibility *visibility = &inquiry->visibility;
    if (gr_is(facts->system.origin, "paste") || gr_true(facts->system.hypothetical) ||
        gr_has_error(inquiry, GR_CAUSE_GPU_LOST) || gr_has_error(inquiry, GR_CAUSE_GPU_MISSING))
        return;

    const gr_fact *counted = count_by_driver(facts, inquiry->vendor);
    const char *variable = counted                 ? gr_choosing_variable(facts, inquiry->vendor)
                           : visibility->hidden_by ? NULL
                                                   : visibility->cut_by;
    const char *list = variable ? gr_variable_value(facts, variable) : NULL;
    size_t found = counted ? (size_t)counted->number : visibility->found;
    size_t named = gr_count_named_gpus(list);
    /* With MIG a number may mean an instance, where we count whole GPUs. */
    if (found >= named ||
        (has_mig(facts) && !gr_contains(list, "MIG-") && !gr_contains(list, "GPU-")))
        return;

    gr_finding *finding =
        gr_conclude(inquiry, GR_CAUSE_GPU_MISSING, GR_ERROR,
                    "%s names %zu GPUs, but this process gets only %zu", variable, named, found);
    gr_cite_variable(finding, variable);
    if (counted)
        gr_cite(finding, counted);
    gr_suggest(finding, NULL,
               "If this process should have no more, correct %s: name each GPU once, with commas "
               "between, counting from 0 among those that it is given.",
               variable);
    gr_suggest_kernel_log(finding);
}

static void judge_link(gr_inquiry *inquiry, const gr_gpu *gpu)
{
    const char *title = gr_gpu_title(inquiry->facts, gpu);
    /* Only a note: many slots are wired narrow, and idle links shrink. */
    if (gr_true(gpu->link_width) && gr_known(gpu->max_link_width) &&
        gpu->link_width.number < gpu->max_link_width.number) {
        gr_finding *finding =
            gr_conclude(inquiry, GR_CAUSE_LINK_DEGRADED, GR_NOTE,
                        "%s is using %" PRId64 " of its %" PRId64 " PCIe lanes", title,
                        gpu->link_width.number, gpu->max_link_width.number);
        gr_cite(finding, &gpu->link_width);
        gr_cite(finding, &gpu->max_link_width);
        gr_suggest(finding, NULL,
                   "If it stays so under load and the slot is wider, reseat the card.");
    }
}

void gr_judge_hardware(gr_inquiry *inquiry)
{
    judge_absence(inquiry);
    judge_unnamed_loss(inquiry);
    GR_EACH (const gr_gpu, gpu, inquiry->facts->gpus) {
        judge_left_out(inquiry, gpu);
        if (!was_probed(inquiry->facts, gpu))
            judge_counters(inquiry, gpu);
        if (gr_is(gpu->vendor, inquiry->vendor) && !gr_true(gpu->lost))
            judge_link(inquiry, gpu);
    }
    judge_named_gpus(inquiry);
    judge_readings(inquiry);
}
