/* Finding no fault is not readiness. This asks whether the facts prove it, and if they do not, says
 * what would. */
#include "advice/for_r.h"
#include "advice/sentences.h"
#include "advice/trust.h"
#include "facts/frameworks.h"
#include "rules/build_fit.h"
#include "rules/rules.h"

typedef struct doubt {
    const char *reason;        /* NULL if there is none */
    const gr_fact *fact;       /* the one that is missing, or NULL */
    const gr_symptom *symptom; /* the words that raise it, or NULL */
} doubt;

static doubt doubt_about_nvidia(const gr_facts *facts)
{
    const gr_nvidia *nvidia = &facts->nvidia;
    if (gr_cuda_works(facts))
        return (doubt){0};
    if (!gr_known(nvidia->driver_version))
        return (doubt){"it is not known whether a GPU driver is running", &nvidia->driver_version};
    /* On this very machine nothing less than CUDA's own word will do. */
    if (gr_is(facts->system.origin, "machine") && !gr_true(facts->system.hypothetical))
        return (doubt){"the CUDA driver could not be asked", &nvidia->cuda_status};
    return (doubt){0};
}

static doubt doubt_about_machine(const gr_inquiry *inquiry)
{
    const gr_facts *facts = inquiry->facts;
    if (gr_equals(inquiry->vendor, "nvidia"))
        return doubt_about_nvidia(facts);
    if (gr_equals(inquiry->vendor, "amd") && !gr_true(facts->amd.kfd_loaded))
        return (doubt){"it is not known whether AMD's compute driver is running",
                       &facts->amd.kfd_loaded};
    if (gr_equals(inquiry->vendor, "intel") && !gr_true(facts->system.hypothetical))
        return (doubt){"Intel's compute runtime is not examined", NULL};
    return (doubt){0};
}

static doubt doubt_about_gpu(const gr_inquiry *inquiry, const gr_gpu *gpu)
{
    const gr_build *build = inquiry->build;
    gr_coverage coverage = gr_build_coverage(inquiry, build, gpu);
    if (coverage == GR_COVERAGE_UNKNOWN && !gr_known(gpu->architecture))
        return (doubt){"the GPU's architecture is not known", &gpu->architecture};
    if (coverage == GR_COVERAGE_UNKNOWN)
        return (doubt){"it is not known which GPUs the build has code for", &build->architectures};
    if (coverage != GR_COVERAGE_NATIVE && coverage != GR_COVERAGE_PTX)
        return (doubt){
            "the build lacks code for a GPU, and the variables may or may not hide that one", NULL};
    return (doubt){0};
}

static doubt doubt_about_build(const gr_inquiry *inquiry)
{
    const gr_facts *facts = inquiry->facts;
    const gr_build *build = inquiry->build;
    GR_EACH (const gr_needed_library, library, facts->libraries)
        if (gr_known(facts->python.platform) && gr_is(library->framework, build->framework.text) &&
            gr_unknown(library->path) && !gr_known(library->shadows))
            return (doubt){"it is not known whether NVIDIA's DLLs are found", &library->path};
    if (gr_true(build->opencl) && !gr_vendor_of_build(build))
        return (doubt){0};
    if (!gr_vendor_of_build(build))
        return (doubt){"it is not known what the framework was built for", &build->accelerator};
    if (!gr_is(build->accelerator, "cuda") && !gr_is(build->accelerator, "rocm"))
        return (doubt){0};
    if (gr_is(build->accelerator, "cuda") && gr_driver_runs(inquiry, build) != GR_YES)
        return (doubt){"it is not known which driver the build needs", &build->toolkit};

    GR_EACH (const gr_gpu, gpu, facts->gpus) {
        bool matters = gr_is_visible(&inquiry->visibility, gpu) != GR_NO &&
                       !(gr_true(gpu->integrated) && gr_first_training_gpu(facts, inquiry->vendor));
        doubt about_gpu = matters ? doubt_about_gpu(inquiry, gpu) : (doubt){0};
        if (about_gpu.reason)
            return about_gpu;
    }
    /* A pasted driver version alone shows a GPU, but not which. */
    bool no_gpu_known = !gr_count_gpus(facts, inquiry->vendor);
    if (no_gpu_known && !gr_is(facts->system.origin, "paste"))
        return (doubt){"no GPU could be identified", &facts->system.gpus_listed};
    return (doubt){0};
}

static bool is_mute_paste(const gr_facts *facts)
{
    return gr_is(facts->system.origin, "paste") && !facts->gpus.count && !facts->builds.count &&
           !facts->symptoms.count && !gr_known(facts->nvidia.driver_version) &&
           !gr_cuda_works(facts) && !gr_known(facts->amd.kfd_loaded);
}

/* Is `program`, a framework or what a complaint names, itself seen to use a GPU? */
static bool is_seen_on_gpu(const gr_facts *facts, const char *program)
{
    const gr_build *build = gr_find_build(facts, program);
    if (build && gr_true(build->sees_gpu))
        return true;
    GR_EACH (const gr_symptom, symptom, facts->symptoms) {
        /* Messages of no known program, such as "Using device: cuda", come from PyTorch's users. */
        const char *speakers = gr_text_or(symptom->detail, gr_text_or(symptom->framework, "torch"));
        if (gr_is(symptom->kind, "gpu_in_use") && gr_has_word(speakers, program))
            return true;
    }
    return false;
}

/* What goes against a paste even where some program in it works. */
static doubt doubt_from_symptoms(const gr_inquiry *inquiry)
{
    GR_EACH (const gr_symptom, symptom, inquiry->facts->symptoms) {
        const char *detail = symptom->detail.text;
        if (gr_is(symptom->kind, "program_failed"))
            return (doubt){"a program failed, and nothing shows whether the GPU is the cause", NULL,
                           symptom};
        bool is_taken_back =
            gr_known(symptom->framework) && is_seen_on_gpu(inquiry->facts, symptom->framework.text);
        if (gr_is(symptom->kind, "no_device")
                ? !is_taken_back
                : gr_is(symptom->kind, "on_cpu") && !gr_equals(detail, "listed"))
            return (doubt){"the GPU is seen to work, but a program does not use it", NULL, symptom};
        if (gr_is(symptom->kind, "complaint") && detail && !gr_equals(detail, inquiry->framework) &&
            !is_seen_on_gpu(inquiry->facts, detail))
            return (doubt){
                gr_format(inquiry->arena, "nothing shows whether %s can use the GPU", detail), NULL,
                symptom};
    }
    return (doubt){0};
}

/* A framework that is asked about, or complained of, must speak for itself. */
static bool needs_own_word(const gr_inquiry *inquiry)
{
    GR_EACH (const gr_symptom, symptom, inquiry->facts->symptoms)
        if (gr_is(symptom->kind, "complaint") && gr_is(symptom->detail, inquiry->framework))
            return true;
    return inquiry->framework && !inquiry->build;
}

static bool is_subject_seen_on_gpu(const gr_inquiry *inquiry)
{
    const gr_facts *facts = inquiry->facts;
    if (inquiry->framework && is_seen_on_gpu(facts, inquiry->framework))
        return true;
    if (needs_own_word(inquiry))
        return false;
    /* A test of the GPU, such as deviceQuery, says nothing of a framework beside it. */
    GR_EACH (const gr_symptom, symptom, facts->symptoms)
        if (gr_is(symptom->kind, "gpu_in_use") &&
            !(inquiry->build && gr_is(symptom->detail, "a test")))
            return true;
    return false;
}

/* Does nvidia-smi list a process that could be the subject's? */
static bool runs_on_gpu(const gr_inquiry *inquiry)
{
    GR_EACH (const gr_symptom, symptom, inquiry->facts->symptoms)
        if (gr_is(symptom->kind, "compute_process") &&
            (!inquiry->framework || gr_known(symptom->detail)))
            return !needs_own_word(inquiry);
    return false;
}

static doubt find_doubt(const gr_inquiry *inquiry)
{
    const gr_facts *facts = inquiry->facts;
    if (is_mute_paste(facts))
        return (doubt){"no GPU, driver, framework or error was recognised in the text"};
    if (gr_known(facts->python.dead_link))
        return (doubt){"the environment's interpreter is a link to a file that is not here"};
    doubt found = doubt_from_symptoms(inquiry);
    if (found.reason || is_subject_seen_on_gpu(inquiry))
        return found;
    if (gr_known(facts->nvidia.slow_call))
        return (doubt){"the driver may still have been starting its GPUs when time ran out"};
    if (runs_on_gpu(inquiry))
        return (doubt){0};
    found = doubt_about_machine(inquiry);
    if (found.reason)
        return found;
    if (inquiry->build)
        return doubt_about_build(inquiry);
    if (gr_python_is_pending(facts))
        return (doubt){"there is no Python to examine yet", &facts->python.interpreter};
    if (inquiry->framework || gr_is(facts->system.origin, "paste"))
        return (doubt){"nothing is known about the framework", &facts->python.packages_listed};
    if (gr_known(facts->python.interpreter) && !gr_true(facts->python.packages_listed))
        return (doubt){"the environment's packages could not be read",
                       &facts->python.packages_listed};
    if (!gr_count_gpus(facts, inquiry->vendor) && !gr_cuda_works(facts) &&
        !gr_equals(inquiry->vendor, "apple"))
        return (doubt){"no GPU could be identified", &facts->system.gpus_listed};
    return (doubt){0};
}

static const char *self_check_command(const gr_inquiry *inquiry)
{
    const gr_facts *facts = inquiry->facts;
    const gr_framework *framework = gr_find_framework(inquiry->framework);
    const char *python = gr_trusted_path(facts, facts->python.interpreter);
    return gr_format(inquiry->arena, "%s %s",
                     gr_shell_command(facts, (const char *[]){python ? python : "python", NULL}),
                     (framework ? framework : gr_frameworks)->self_check);
}

/* The project around the working folder has no environment that could be read. */
static void suggest_making_environment(const gr_facts *facts, gr_finding *finding)
{
    static const struct {
        const char *manager, *make, *check;
    } commands[] = {{"uv", "uv sync"},
                    {"pixi", "pixi install"},
                    {"pdm", "pdm install"},
                    {"pipenv", "pipenv install"},
                    {"poetry", "poetry install", "poetry run gpuready doctor"},
                    {"hatch", "hatch env create", "hatch run gpuready doctor"}};
    gr_cite(finding, &facts->python.manager);
    for (size_t i = 0; i < GR_COUNT(commands); i++) {
        if (!gr_is(facts->python.manager, commands[i].manager))
            continue;
        gr_suggest(finding, commands[i].make, "Make the project's environment:");
        if (commands[i].check)
            gr_suggest(finding, commands[i].check, "Check from inside it:");
        gr_suggest(finding, NULL, "To check another Python, activate it or name it with --python.");
        return;
    }
    gr_suggest(finding, NULL, "Make the environment again, or name another with --python.");
}

static void suggest_next_steps(const gr_inquiry *inquiry, gr_finding *finding, bool failed)
{
    const gr_facts *facts = inquiry->facts;
    if (gr_known(facts->nvidia.slow_call) && !failed) {
        gr_cite(finding, &facts->nvidia.slow_call);
        gr_cite(finding, &facts->nvidia.stopped_gpus);
        gr_suggest(finding, "sudo nvidia-smi --persistence-mode=1",
                   "Try again with a larger --timeout, or keep the GPUs started:");
        return;
    }
    if (gr_known(facts->python.dead_link) && !failed) {
        gr_cite(finding, &facts->python.dead_link);
        gr_suggest(finding, NULL,
                   "Make the environment again. If it belongs to a container, check it in there.");
        return;
    }
    if (gr_python_is_pending(facts) && gr_known(facts->python.manager)) {
        suggest_making_environment(facts, finding);
        return;
    }
    if (gr_python_is_pending(facts)) {
        gr_suggest(finding, gr_is_for_r(facts) ? "reticulate::py_config()" : NULL,
                   "Name a Python, or let it start, and check again%s",
                   gr_is_for_r(facts) ? ". Starting it may download packages:" : ".");
        return;
    }
    if (gr_true(facts->system.hypothetical)) {
        const gr_gpu *gpu = gr_first_training_gpu(facts, inquiry->vendor);
        bool described = gpu && gr_known(gpu->architecture) &&
                         (!gr_is(gpu->vendor, "nvidia") || gr_known(facts->nvidia.driver_version));
        gr_suggest(finding, NULL,
                   described ? "If a file is damaged, install the framework again. Otherwise run "
                               "gpuready doctor --probe on the target."
                             : "Describe the target whole, with both --driver and --gpu.");
        return;
    }
    bool amd = gr_equals(inquiry->vendor, "amd");
    bool had_started = gr_cuda_works(facts) || gr_find_symptom(facts, "library_stalled");
    if (failed && !amd && !had_started && !gr_find_symptom(facts, "no_code"))
        gr_suggest(finding, NULL, GR_SAY_USUAL_CAUSES);
    gr_suggest(finding, amd ? "rocminfo" : "nvidia-smi", GR_SAY_CONFIRM_WITH_SMI);
    if (inquiry->framework || gr_is(facts->system.origin, "paste"))
        gr_suggest(finding, self_check_command(inquiry),
                   "Ask the framework, and give both outputs to gpuready explain:");
}

static doubt doubt_about_failure(const gr_facts *facts)
{
    return (doubt){gr_find_symptom(facts, "no_code")
                       ? "a program has no code for the GPU, which may be too new for it or too old"
                       : "using the GPU failed, and nothing here shows why"};
}

gpuready_verdict gr_judge_proof(gr_inquiry *inquiry)
{
    const gr_facts *facts = inquiry->facts;
    const gr_fact *failure = gr_seen_trouble(facts, inquiry->build);
    doubt found = failure ? doubt_about_failure(facts) : find_doubt(inquiry);
    if (!found.reason)
        return GPUREADY_READY;

    const char *why = found.fact && gr_unknown(*found.fact) ? found.fact->source : NULL;
    gr_finding *finding =
        gr_conclude(inquiry, GR_CAUSE_UNKNOWN, failure ? GR_ERROR : GR_WARNING, "%s%s",
                    found.reason, why ? gr_format(inquiry->arena, " (%s)", why) : "");
    if (failure)
        gr_cite(finding, failure);
    if (found.symptom)
        gr_cite(finding, &found.symptom->message);
    gr_cite(finding, &facts->nvidia.driver_version);
    if (inquiry->build)
        gr_cite(finding, &inquiry->build->toolkit);
    suggest_next_steps(inquiry, finding, failure);
    return failure ? GPUREADY_NOT_READY : GPUREADY_UNDECIDED;
}
