/* The worker's side: what a job uses to report, and the jobs.
 *
 * A job writes lines of JSON to its result descriptor. Each has any of these keys:
 *   "facts"     what was learnt since the line before, as in facts/json.h, with at most one GPU
 *   "gpu"       the job's own number for that GPU
 *   "call"      the driver call that comes next, and is to blame if nothing follows
 *   "finished"  true on the last line */
#ifndef GR_WORKER_JOB_H
#define GR_WORKER_JOB_H

#include "facts/facts.h"
#include "os/library.h"

/* The worker's first argument. The number changes if the lines' meaning ever does. */
#define GR_WORKER_ARGUMENT "--gpuready-worker=1"

/* Its exit status if it lacked something of its own, for which no driver is to blame. */
enum {
    GR_WORKER_RAN_SHORT = 71
};

/* A job only writes to `facts` and `gpu`: both are emptied whenever they are sent. */
typedef struct gr_job {
    char *const *arguments; /* after the job's name; ends with NULL */
    gr_facts facts;
    gr_gpu gpu;
    int gpu_number; /* negative while no GPU is chosen */
    const char *call;
    gr_facts *collector; /* if set, takes the GPUs in place of a parent */
    bool failed;
} gr_job;

/* Sends what has been learnt, and names the call that is about to be made. */
void gr_job_calling(gr_job *job, const char *call);

/* From now on `job->gpu` is about this GPU. Numbers start at 0, and first come up in order. */
void gr_job_choose_gpu(gr_job *job, size_t number);

/* Loads a driver's library and gives its path; or gives NULL, and says why in `*status`. */
const char *gr_job_load(gr_job *job, const char *const *names, const gr_symbol *symbols, void *api,
                        gr_fact *status);

void gr_job_finish(gr_job *job);

/* Adds to what is known of GPU `number`, which is in the list or comes next. */
void gr_job_store_gpu(gr_facts *facts, size_t number, const gr_gpu *news);

/* Has this program offered to be its own worker? */
bool gr_is_own_worker(void);

void gr_nvml_job(gr_job *job);
void gr_cuda_job(gr_job *job);
void gr_procfs_job(gr_job *job);
void gr_amdgpu_job(gr_job *job);  /* FOLDER, the GPU's in sysfs */
void gr_devices_job(gr_job *job); /* BACKEND */
void gr_probe_job(
    gr_job *job); /* BACKEND UUID INDEX MILLISECONDS, which are 0 for the quick level */
void gr_train_job(gr_job *job); /* FRAMEWORK LIBRARY BACKEND INDEX */

/* Facts in the forms of facts/records.h, from the forms that NVIDIA's interfaces share. */
gr_fact gr_cuda_level_fact(gr_arena *arena, int level, const char *source);
gr_fact gr_capability_fact(gr_arena *arena, int major, int minor, const char *source);
gr_fact gr_pci_address_fact(gr_arena *arena, gr_span address, const char *source);
gr_fact gr_pci_id_fact(gr_arena *arena, uint32_t device_and_vendor, const char *source);
gr_fact gr_compute_mode_fact(int mode, const char *source);

#endif
