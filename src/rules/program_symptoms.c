/* Messages about what a program did with a sound GPU: its devices, memory, children and peers. */
#include "rules/symptoms.h"

static void judge_ordinal(gr_inquiry *inquiry)
{
    const gr_symptom *symptom = gr_seen(inquiry, "invalid_ordinal");
    /* Where no GPU is seen, every ordinal is invalid. */
    if (!symptom || gr_seen_failure(inquiry->facts, inquiry->build) ||
        (inquiry->build && gr_is(inquiry->build->accelerator, "cpu")))
        return;
    gr_finding *finding = gr_conclude_from(inquiry, symptom, GR_CAUSE_INVALID_DEVICE, GR_ERROR,
                                           "the program asks for a GPU beyond the last one");
    gr_cite_variable(finding, "CUDA_VISIBLE_DEVICES");
    gr_suggest(finding, NULL,
               "Count from 0 among the GPUs that CUDA_VISIBLE_DEVICES leaves, and start no more "
               "ranks on a node than it has GPUs.");
}

/* A program takes the first GPU that it sees, unless it is told otherwise. */
static bool first_gpu_is_nearly_full(const gr_inquiry *inquiry)
{
    GR_EACH (const gr_gpu, gpu, inquiry->facts->gpus)
        if (gr_true(gpu->memory_total) && gr_is_visible(&inquiry->visibility, gpu) != GR_NO)
            return gpu->memory_used.number > gpu->memory_total.number / 100 * 95;
    return false;
}

/* cuDNN and cuBLAS report a full GPU as a failure to start. */
static void judge_tight_memory(gr_inquiry *inquiry)
{
    enum {
        LEAST_FOR_A_LIBRARY = 512 << 20
    };
    const gr_symptom *left = gr_seen(inquiry, "free_memory");
    gr_span digits = gr_span_of(left ? left->detail.text : NULL);
    int64_t bytes;
    bool is_full = gr_span_take_number(&digits, 10, &bytes) && bytes < LEAST_FOR_A_LIBRARY;
    const gr_symptom *symptom = is_full ? left : gr_seen(inquiry, "memory_doubted");
    if (!symptom && first_gpu_is_nearly_full(inquiry))
        symptom = gr_seen(inquiry, "library_stalled");
    if (symptom && gr_seen_trouble(inquiry->facts, inquiry->build))
        gr_suggest(gr_conclude_from(inquiry, symptom, GR_CAUSE_OUT_OF_MEMORY, GR_PROBABLE,
                                    "too little GPU memory was left for a library to work in"),
                   "nvidia-smi",
                   "Stop what else holds memory; JAX and TensorFlow take nearly all of it unless "
                   "told not to. This shows who has it:");
}

static void judge_retried_allocation(gr_inquiry *inquiry)
{
    const gr_symptom *symptom = gr_seen(inquiry, "allocation_retried");
    bool went_on = (gr_seen(inquiry, "step_finished") || gr_seen(inquiry, "gpu_in_use")) &&
                   !gr_seen(inquiry, "program_failed") &&
                   !gr_seen_trouble(inquiry->facts, inquiry->build);
    if (symptom)
        gr_suggest(gr_conclude_from(
                       inquiry, symptom, GR_CAUSE_OUT_OF_MEMORY, went_on ? GR_NOTE : GR_PROBABLE,
                       went_on ? "the program got less GPU memory than it asked for, and went on"
                               : "the GPU did not have the memory that was asked for"),
                   "nvidia-smi",
                   "Use a smaller batch, or stop what else holds memory. This shows who has it:");
}

static void judge_fork(gr_inquiry *inquiry)
{
    const gr_symptom *error = gr_seen(inquiry, "init_error");
    const gr_symptom *child = gr_seen(inquiry, "in_child_process");
    if (!error || !child || gr_seen(inquiry, "spawned") ||
        gr_is(inquiry->facts->system.os, "windows"))
        return;
    gr_finding *finding =
        gr_conclude_from(inquiry, error, GR_CAUSE_FORKED_PROCESS, GR_ERROR,
                         "CUDA cannot start in a process that was forked after its parent used it");
    gr_cite(finding, &child->message);
    gr_suggest(finding, NULL, "Start workers with multiprocessing's \"spawn\" method.");
}

static void judge_shared_memory(gr_inquiry *inquiry)
{
    const gr_symptom *symptom = gr_seen(inquiry, "bus_error");
    const gr_fact *size = &inquiry->facts->system.shm_size;
    bool is_small = gr_known(*size) && size->number <= GR_DOCKER_SHM_SIZE;
    bool may_be_small = !gr_known(*size) && gr_known(inquiry->facts->system.container);
    gr_weight weight = symptom && is_small ? GR_ERROR : GR_PROBABLE;
    if (!symptom && is_small)
        symptom = gr_seen(inquiry, "nccl_system_error");
    if (!symptom || (!is_small && !may_be_small))
        return;
    gr_finding *finding =
        gr_conclude_from(inquiry, symptom, GR_CAUSE_SHM_TOO_SMALL, weight,
                         "in a container, this error mostly means that /dev/shm is full");
    gr_cite(finding, size);
    gr_suggest(finding, "docker run --gpus all --shm-size=8g IMAGE", "Give the container more:");
}

static bool spans_hosts(const gr_facts *facts)
{
    const gr_symptom *first = gr_find_symptom(facts, "nccl_host");
    GR_EACH (const gr_symptom, symptom, facts->symptoms)
        if (gr_is(symptom->kind, "nccl_host") && !gr_is(symptom->detail, first->detail.text))
            return true;
    return gr_find_symptom(facts, "several_nodes");
}

/* A refused connection alone is mostly a peer that died of something else. */
static void judge_network(gr_inquiry *inquiry)
{
    const gr_symptom *local = gr_seen(inquiry, "local_interface");
    const gr_symptom *failure = gr_seen(inquiry, "no_route");
    if (!failure && local)
        failure = gr_seen(inquiry, "connect_failed");
    if (!failure && spans_hosts(inquiry->facts) && !gr_seen(inquiry, "gpu_in_use"))
        failure = local ? local : gr_seen(inquiry, "private_address");
    if (!failure)
        return;
    gr_finding *finding =
        gr_conclude_from(inquiry, failure, GR_CAUSE_NETWORK_INTERFACE, GR_PROBABLE,
                         "the ranks try to meet on an interface that the other nodes cannot reach");
    if (local)
        gr_cite(finding, &local->message);
    gr_suggest(finding, "ip -brief address",
               "On every node, set NCCL_SOCKET_IFNAME to the interface that joins them, and see "
               "that no firewall blocks it. This lists them:");
}

static const gr_symptom *seen_of_llama(const gr_inquiry *inquiry, const char *kind)
{
    GR_EACH (const gr_symptom, symptom, inquiry->facts->symptoms)
        if (gr_is(symptom->kind, kind) && gr_is(symptom->detail, "llama.cpp"))
            return symptom;
    return NULL;
}

static void judge_offloading(gr_inquiry *inquiry)
{
    const gr_symptom *symptom = seen_of_llama(inquiry, "on_cpu");
    if (symptom && seen_of_llama(inquiry, "gpu_in_use") && !gr_seen(inquiry, "layers_offloaded") &&
        !gr_seen(inquiry, "no_device"))
        gr_suggest(
            gr_conclude_from(inquiry, symptom, GR_CAUSE_WRONG_DEVICE, GR_PROBABLE,
                             "llama.cpp found a GPU, but put none of the model's layers on it"),
            NULL,
            "Ask for them: -ngl 99, n_gpu_layers=-1 in Python, or num_gpu in Ollama. If you "
            "did, free some of the GPU's memory.");
}

void gr_judge_program_symptoms(gr_inquiry *inquiry)
{
    judge_offloading(inquiry);
    judge_ordinal(inquiry);
    judge_tight_memory(inquiry);
    judge_retried_allocation(inquiry);
    judge_fork(inquiry);
    judge_shared_memory(inquiry);
    judge_network(inquiry);
}
