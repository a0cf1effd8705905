#include "rules/counters.h"

#include <inttypes.h>

#include "facts/readings.h"
#include "rules/situation.h"

/* The reading under load, or else the one from before. */
#define LATEST(field) (device && !gr_unknown(device->field) ? &device->field : &gpu->field)

static gr_step reset_step(const gr_gpu *gpu)
{
    if (gr_is(gpu->vendor, "amd"))
        return (gr_step){"Stop its jobs and restart the machine. Replace it if errors return."};
    return (gr_step){
        "Stop its jobs and reset it, or restart the machine. Replace it if errors return:",
        "sudo nvidia-smi --gpu-reset"};
}

static gr_fault memory_fault(gr_arena *arena, const gr_gpu *gpu, const gr_listed_device *device)
{
    gr_fault fault = {NULL, GR_CAUSE_MEMORY_FAULT, GR_ERROR, NULL, reset_step(gpu)};
    if (gr_true(*LATEST(remap_failed))) {
        fault.sign = LATEST(remap_failed);
        fault.predicate = "has bad memory that it could not remap";
        fault.remedy = (gr_step){"Take it out of service, and ask its vendor to replace it."};
    } else if (gr_true(*LATEST(ecc_errors))) {
        fault.sign = LATEST(ecc_errors);
        fault.predicate =
            gr_format(arena, "has had %" PRId64 " uncorrectable memory errors", fault.sign->number);
    } else if (gr_true(*LATEST(remap_pending))) {
        fault.sign = LATEST(remap_pending);
        fault.predicate = "has bad memory that a reset will remap";
    } else if (gr_true(*LATEST(retirement_pending))) {
        fault.sign = LATEST(retirement_pending);
        fault.predicate = "has bad memory pages that a reset will retire";
    }
    return fault;
}

static gr_fault recovery_fault(const gr_gpu *gpu, const gr_listed_device *device)
{
    const gr_fact *action = LATEST(recovery);
    if (gr_true(*LATEST(lost)))
        return (gr_fault){LATEST(lost),
                          GR_CAUSE_GPU_LOST,
                          GR_ERROR,
                          "has fallen off the bus or needs a reset",
                          {GR_SAY_POWER_CYCLE}};
    if (gr_is(*action, "reset"))
        return (gr_fault){action, GR_CAUSE_GPU_LOST, GR_ERROR,
                          "needs a reset, by its driver's word", reset_step(gpu)};
    if (gr_is(*action, "reboot"))
        return (gr_fault){action,
                          GR_CAUSE_GPU_LOST,
                          GR_ERROR,
                          "needs the machine restarted, by its driver's word",
                          {"Stop the machine's jobs and restart it."}};
    if (gr_is(*action, "drain_peers"))
        return (gr_fault){action,
                          GR_CAUSE_LINK_DEGRADED,
                          GR_WARNING,
                          "needs its traffic with other GPUs stopped, by its driver's word",
                          {"Let the jobs that share it with other GPUs end, and check it again."}};
    return (gr_fault){0};
}

/* Where CUDA does not start either, the rules about the driver say so. */
static gr_fault fabric_fault(const gr_facts *facts, const gr_gpu *gpu,
                             const gr_listed_device *device)
{
    if (!gr_false(*LATEST(fabric_ready)) || !gr_cuda_works(facts))
        return (gr_fault){0};
    return (gr_fault){LATEST(fabric_ready),
                      GR_CAUSE_FABRIC_MANAGER,
                      GR_ERROR,
                      "has not joined the NVLink fabric, so it cannot reach the other GPUs",
                      {"On the host, see why the Fabric Manager did not register it:",
                       "sudo journalctl -u nvidia-fabricmanager"}};
}

static gr_fault slowdown_fault(gr_arena *arena, const gr_gpu *gpu, const gr_listed_device *device)
{
    const gr_fact *slowdown = LATEST(slowdown);
    if (!gr_known(*slowdown))
        return (gr_fault){0};
    return (gr_fault){slowdown,
                      GR_CAUSE_GPU_THROTTLED,
                      GR_WARNING,
                      gr_format(arena, "is being slowed down: %s", slowdown->text),
                      {"Check its cooling and its power supply."}};
}

gr_faults gr_find_faults(const gr_facts *facts, const gr_gpu *gpu, const gr_listed_device *device)
{
    const gr_fault candidates[] = {
        recovery_fault(gpu, device), memory_fault(facts->arena, gpu, device),
        fabric_fault(facts, gpu, device), slowdown_fault(facts->arena, gpu, device)};
    gr_faults faults = {0};
    for (size_t i = 0; i < GR_COUNT(candidates); i++)
        if (candidates[i].sign)
            gr_list_push(facts->arena, &faults, candidates[i]);
    return faults;
}

gr_fault gr_reading_fault(const gr_facts *facts, const gr_gpu *gpu, const gr_listed_device *device)
{
    const gr_fact *own = LATEST(failed_reading);
    gr_fact failure = gr_known(*own) ? *own : gr_failed_reading(facts, gpu);
    if (!gr_known(failure))
        return (gr_fault){0};
    const gr_fact *sign = gr_known(*own)                       ? own
                          : gr_true(facts->nvidia.nvml_status) ? &facts->nvidia.nvml_status
                                                               : &facts->nvidia.nvml_failure;
    bool is_amd = gr_is(gpu->vendor, "amd");
    return (gr_fault){sign,
                      GR_CAUSE_UNKNOWN,
                      GR_WARNING,
                      gr_format(facts->arena, "could not be fully examined: %s", failure.text),
                      {"Check again. If it stays so, see what the vendor's own tool can read:",
                       is_amd ? "amd-smi metric --ecc" : "nvidia-smi -q"}};
}
