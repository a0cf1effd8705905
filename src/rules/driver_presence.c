/* Is a driver installed, and does it drive these GPUs? */
#include "advice/sentences.h"
#include "rules/device.h"
#include "rules/rules.h"

static gr_generation generation_of(const gr_inquiry *inquiry, const gr_gpu *gpu)
{
    if (!gr_is(gpu->vendor, "nvidia") || !gr_known(gpu->architecture))
        return (gr_generation){0};
    return gr_tables_generation(inquiry->tables, gpu->architecture.text);
}

static bool branch_is_after(const char *version, const char *branch)
{
    return version && branch && gr_version_of(version).parts[0] > gr_version_of(branch).parts[0];
}

bool gr_suggest_driver(gr_inquiry *inquiry, gr_finding *finding, const char *oldest)
{
    const gr_facts *facts = inquiry->facts;
    gr_arena *arena = inquiry->arena;
    const char *last = NULL;
    bool needs_open = false;
    GR_EACH (const gr_gpu, gpu, facts->gpus) {
        gr_generation generation = generation_of(inquiry, gpu);
        if (!last || branch_is_after(last, generation.last_driver))
            last = generation.last_driver;
        needs_open |= gr_equals(generation.module, "open");
    }
    if (gr_driver_is_past(oldest, last))
        return false;

    const char *which = last     ? gr_format(arena, "driver %s, the last for this GPU,", last)
                        : oldest ? gr_format(arena, "driver %s or newer", oldest)
                                 : "newest driver";
    if (gr_known(facts->system.jetson))
        gr_suggest(finding, NULL, "A Jetson's driver comes with JetPack: flash or upgrade that.");
    else if (gr_true(facts->system.wsl))
        gr_suggest(finding, "wsl.exe --shutdown",
                   "Install NVIDIA's %s in Windows, not inside WSL, from " GR_NVIDIA_DRIVERS_URL
                   ", then restart WSL and check again:",
                   which);
    else if (gr_is(facts->system.distribution, "ubuntu") && !gr_known(facts->system.container))
        gr_suggest(finding,
                   last ? gr_format(arena, "sudo ubuntu-drivers install nvidia:%s", last)
                        : "sudo ubuntu-drivers install",
                   "Install NVIDIA's %s from Ubuntu or " GR_NVIDIA_DRIVERS_URL ", then restart "
                   "and check again:",
                   which);
    else if (oldest && !last && !gr_known(facts->system.container))
        gr_suggest(finding, NULL, "%s " GR_SAY_RESTART, gr_say_update_driver(arena, oldest));
    else
        gr_suggest(finding, NULL,
                   "Install NVIDIA's %s from " GR_NVIDIA_DRIVERS_URL "%s, then restart and "
                   "check again.",
                   which, gr_known(facts->system.container) ? " on the host" : "");
    if (needs_open && !gr_has_windows_driver(facts))
        gr_suggest(finding, NULL, "Pick the open kernel modules: this GPU works with no others.");
    return true;
}

static bool is_unbound(const gr_gpu *gpu)
{
    return gr_absent(gpu->kernel_driver) || gr_is(gpu->kernel_driver, "nouveau") ||
           gr_is(gpu->kernel_driver, "vfio-pci");
}

static void report_not_installed(gr_inquiry *inquiry, gr_weight weight)
{
    const gr_facts *facts = inquiry->facts;
    const gr_gpu *gpu = gr_first_training_gpu(facts, "nvidia");
    bool is_paste = gr_is(facts->system.origin, "paste");
    gr_finding *finding =
        gr_conclude(inquiry, GR_CAUSE_NO_DRIVER, weight, "NVIDIA's driver is not installed%s",
                    gpu ? gr_format(inquiry->arena, " for %s", gr_gpu_title(facts, gpu)) : "");
    gr_cite(finding, &facts->nvidia.driver_version);
    gr_cite(finding, &facts->nvidia.smi);
    if (gpu) {
        gr_cite(finding, gr_known(gpu->pci_id) ? &gpu->pci_id : &gpu->name);
        gr_cite(finding, &gpu->kernel_driver);
    } else if (is_paste) {
        finding->message = "NVIDIA's driver is not installed, or there is no NVIDIA GPU";
        gr_suggest(finding, "lspci -d 10de:", "First see whether the machine has one:");
    }
    if (is_paste && gpu && is_unbound(gpu) && !gr_absent(facts->nvidia.smi)) {
        finding->message = gr_format(
            inquiry->arena, "NVIDIA's driver does not run %s, and nothing here shows it installed",
            gr_gpu_title(facts, gpu));
        gr_suggest(finding, "modinfo nvidia", "If this finds it, explain that output too:");
    }
    gr_suggest_driver(inquiry, finding, NULL);
    if (gr_may_be_torch(inquiry))
        gr_suggest(finding, NULL, GR_SAY_NO_TOOLKIT_NEEDED);
    if (!gpu)
        gr_suggest(finding, NULL, "%s",
                   gr_may_be_torch(inquiry) ? GR_SAY_CPU_IS_EXPECTED
                                            : "With no NVIDIA GPU this is expected.");
}

/* Says what keeps the installed driver off `gpu`, which may be NULL, as far as the facts show. */
static void report_not_loaded(gr_inquiry *inquiry, const gr_gpu *gpu, gr_weight weight)
{
    const gr_facts *facts = inquiry->facts;
    gr_finding *finding =
        gr_conclude(inquiry, GR_CAUSE_DRIVER_NOT_LOADED, weight,
                    "NVIDIA's driver is installed, but not running%s",
                    gpu ? gr_format(inquiry->arena, " %s", gr_gpu_title(facts, gpu)) : "");
    gr_cite(finding, &facts->nvidia.driver_version);
    gr_cite(finding, &facts->nvidia.installed_version);
    gr_cite(finding, &facts->nvidia.nvml_status);
    if (gpu)
        gr_cite(finding, &gpu->kernel_driver);

    if (gpu && gr_is(gpu->kernel_driver, "vfio-pci")) {
        finding->message = gr_format(inquiry->arena, "%s is set aside for a virtual machine",
                                     gr_gpu_title(facts, gpu));
        gr_suggest(finding, "grep -r vfio /etc/modprobe.d /proc/cmdline",
                   "Remove its id from vfio-pci's options, then restart. They are here:");
    } else if (gpu && gr_is(gpu->kernel_driver, "nouveau")) {
        gr_suggest(finding, "echo 'blacklist nouveau' | sudo tee /etc/modprobe.d/no-nouveau.conf",
                   "nouveau holds the GPU. Block it, rebuild the initramfs and restart:");
    } else if (gr_has_windows_driver(facts)) {
        gr_suggest(finding, NULL,
                   "Restart Windows, and see that the GPU is enabled in Device Manager and in the "
                   "power plan. If it stays off, install the driver again.");
    } else if (gr_true(facts->system.secure_boot)) {
        gr_cite(finding, &facts->system.secure_boot);
        gr_suggest(finding, "sudo modprobe nvidia",
                   "Secure Boot is on. If this says that the key was rejected, enrol the module's "
                   "key with mokutil --import, or install your distribution's signed modules:");
    } else {
        gr_suggest(finding, "sudo modprobe nvidia", "Load it, and read why if it refuses:");
        gr_suggest(finding, "sudo dkms autoinstall",
                   "If the module is not found, a kernel update left it behind. Build it again, "
                   "with the kernel's headers installed:");
    }
}

/* Reports a GPU that this version or flavour of the driver cannot drive. */
static bool judge_generation(gr_inquiry *inquiry, const gr_gpu *gpu, gr_weight weight)
{
    const gr_nvidia *nvidia = &inquiry->facts->nvidia;
    const gr_fact *version =
        gr_known(nvidia->driver_version) ? &nvidia->driver_version : &nvidia->installed_version;
    gr_generation generation = generation_of(inquiry, gpu);
    const char *title = gr_gpu_title(inquiry->facts, gpu), *oldest = NULL;
    if (generation.first_cuda)
        oldest = gr_tables_driver_for_cuda(inquiry->tables, generation.first_cuda,
                                           gr_has_windows_driver(inquiry->facts))
                     .native;
    if (!gr_version_of(version->text).count)
        return false;

    gr_finding *finding;
    if (gr_driver_is_past(version->text, generation.last_driver)) {
        finding = gr_conclude(inquiry, GR_CAUSE_DRIVER_NOT_LOADED, weight,
                              "driver %s no longer supports %s", version->text, title);
        gr_suggest_driver(inquiry, finding, NULL);
    } else if (branch_is_after(oldest, version->text)) {
        finding = gr_conclude(inquiry, GR_CAUSE_DRIVER_TOO_OLD, weight,
                              "driver %s is older than %s", version->text, title);
        gr_suggest_driver(inquiry, finding, oldest);
    } else if (generation.module && gr_known(nvidia->module_flavour) &&
               !gr_is(nvidia->module_flavour, generation.module)) {
        finding = gr_conclude(inquiry, GR_CAUSE_DRIVER_NOT_LOADED, weight,
                              "%s works only with the %s kernel modules", title, generation.module);
        gr_cite(finding, &nvidia->module_flavour);
        gr_suggest(finding, NULL, "Install the driver's %s kernel modules, then restart.",
                   generation.module);
    } else {
        return false;
    }
    gr_cite(finding, version);
    gr_cite(finding, &gpu->architecture);
    return true;
}

static bool has_running_twin(const gr_facts *facts, const gr_gpu *gpu)
{
    GR_EACH (const gr_gpu, other, facts->gpus)
        if (gr_is(other->pci_id, gpu->pci_id.text) && gr_known(other->device_node))
            return true;
    return false;
}

/* A GPU with no driver at all, beside one of its model that runs, has failed to start. That counts
 * against a process that is to have the whole machine. */
static bool is_missed(const gr_inquiry *inquiry, const gr_gpu *gpu)
{
    const gr_system *system = &inquiry->facts->system;
    return gr_absent(gpu->kernel_driver) && has_running_twin(inquiry->facts, gpu) &&
           !inquiry->visibility.restricted && !gr_known(system->container) &&
           !gr_known(system->slurm_job);
}

/* With the driver running. A GPU that it has listed is one that it drives, whatever tables say. */
static void judge_each_gpu(gr_inquiry *inquiry)
{
    const gr_facts *facts = inquiry->facts;
    bool another_works = gr_cuda_works(facts);
    GR_EACH (const gr_gpu, gpu, facts->gpus)
        another_works |= gr_is(gpu->vendor, "nvidia") && gr_known(gpu->uuid);
    gr_weight weight = another_works ? GR_WARNING : GR_ERROR;

    GR_EACH (const gr_gpu, gpu, facts->gpus) {
        bool listed_by_driver = gr_known(gpu->uuid) || gr_known(gpu->memory_total) ||
                                (gr_true(facts->nvidia.nvml_devices) &&
                                 gr_is(facts->system.origin, "paste") && !is_unbound(gpu));
        if (!gr_is(gpu->vendor, "nvidia") || listed_by_driver || gr_true(gpu->lost) ||
            gr_known(facts->system.jetson) || (gr_cuda_works(facts) && !is_unbound(gpu)))
            continue;
        if (!judge_generation(inquiry, gpu, weight) && is_unbound(gpu))
            report_not_loaded(inquiry, gpu, is_missed(inquiry, gpu) ? GR_ERROR : weight);
    }
}

/* A program that only lacks nvidia-smi or NVML may still find CUDA. */
static bool lacks_tools(const gr_facts *facts)
{
    const gr_nvidia *nvidia = &facts->nvidia;
    bool cuda_is_absent_too = gr_unknown(nvidia->cuda_status) ||
                              gr_is_number(nvidia->cuda_status, GR_CUDA_INSUFFICIENT_DRIVER) ||
                              gr_is_number(nvidia->cuda_status, GR_CUDA_NO_DEVICE);
    bool nvml_is_absent = gr_absent(nvidia->nvml_status) && gr_is(facts->system.origin, "paste");
    return (gr_absent(nvidia->smi) || nvml_is_absent) && cuda_is_absent_too;
}

static void judge_nvidia(gr_inquiry *inquiry)
{
    const gr_facts *facts = inquiry->facts;
    const gr_nvidia *nvidia = &facts->nvidia;
    const gr_gpu *gpu = gr_first_training_gpu(facts, "nvidia");
    bool not_loaded = gr_is_number(nvidia->nvml_status, GR_NVML_DRIVER_NOT_LOADED);
    bool running = gr_cuda_works(facts) || gr_nvidia_driver_answers(nvidia) ||
                   (gr_known(nvidia->driver_version) && !not_loaded);
    if (running) {
        judge_each_gpu(inquiry);
        return;
    }

    bool unbound = gpu && is_unbound(gpu), is_paste = gr_is(facts->system.origin, "paste");
    bool installed =
        gr_known(nvidia->installed_version) || gr_known(nvidia->smi) || not_loaded ||
        (is_paste && !gr_absent(nvidia->smi) &&
         (gr_known(nvidia->libcuda) || gr_is_number(nvidia->cuda_status, GR_CUDA_NO_DEVICE)));
    /* From inside a container, a missing driver looks the same as one that was not passed in. */
    if (gr_known(facts->system.container) && !unbound && !not_loaded)
        return;
    if (!gr_absent(nvidia->driver_version) && !not_loaded && !unbound) {
        if (is_paste && gr_absent(nvidia->libcuda) && !installed)
            report_not_installed(inquiry, GR_ERROR);
        else if (is_paste && gr_absent(nvidia->libcuda))
            report_not_loaded(inquiry, gpu, GR_PROBABLE);
        else if (lacks_tools(facts))
            report_not_installed(inquiry, GR_PROBABLE);
    } else if (!installed && !(gpu && gr_is(gpu->kernel_driver, "vfio-pci"))) {
        report_not_installed(inquiry, GR_ERROR);
    } else if (!gpu || !judge_generation(inquiry, gpu, GR_ERROR)) {
        report_not_loaded(inquiry, gpu, GR_ERROR);
    }
}

static void judge_each_amd_gpu(gr_inquiry *inquiry)
{
    const gr_facts *facts = inquiry->facts;
    GR_EACH (const gr_gpu, gpu, facts->gpus) {
        if (!gr_is(gpu->vendor, "amd") || !gr_absent(gpu->kernel_driver) || gr_true(gpu->lost) ||
            gr_known(gpu->device_node) || !has_running_twin(facts, gpu))
            continue;
        gr_finding *finding = gr_conclude(inquiry, GR_CAUSE_DRIVER_NOT_LOADED,
                                          is_missed(inquiry, gpu) ? GR_ERROR : GR_WARNING,
                                          "amdgpu is not running %s", gr_gpu_title(facts, gpu));
        gr_cite(finding, &gpu->kernel_driver);
        gr_suggest_kernel_log(finding);
    }
}

static void judge_amd(gr_inquiry *inquiry)
{
    judge_each_amd_gpu(inquiry);
    const gr_facts *facts = inquiry->facts;
    const gr_gpu *gpu = gr_first_training_gpu(facts, "amd");
    if (!gr_false(facts->amd.kfd_loaded) || gr_has_windows_driver(facts))
        return;
    gr_finding *finding = gr_conclude(inquiry, GR_CAUSE_DRIVER_NOT_LOADED, GR_ERROR,
                                      "AMD's compute driver, amdgpu, is not running");
    gr_cite(finding, &facts->amd.kfd_loaded);
    if (gpu)
        gr_cite(finding, &gpu->kernel_driver);
    gr_suggest(finding, "sudo modprobe amdgpu", "Load it, and read why if it refuses:");
    gr_suggest(finding, "grep -rE 'amdgpu|nomodeset' /etc/modprobe.d /proc/cmdline",
               "See that nothing blocks it at boot:");
}

void gr_judge_driver_presence(gr_inquiry *inquiry)
{
    if (gr_equals(inquiry->vendor, "nvidia"))
        judge_nvidia(inquiry);
    else if (gr_equals(inquiry->vendor, "amd"))
        judge_amd(inquiry);
}
