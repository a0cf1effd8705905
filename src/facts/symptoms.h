/* The kinds of thing that a program can be seen to say, beyond stating a fact. A symptom records
 * the words and draws no conclusion. Saved reports hold these names, so rename none. */
#ifndef GR_FACTS_SYMPTOMS_H
#define GR_FACTS_SYMPTOMS_H

#include "facts/facts.h"

/* X(name, whether it means that something failed). A comment says what `detail` holds. */
/* clang-format off */
#define GR_SYMPTOM_KINDS(X) \
    /* Outcomes */ \
    X(gpu_in_use,           false) /* the programs that print this, if only some do */ \
    X(layers_offloaded,     false) /* by llama.cpp */ \
    X(complaint,            false) /* the program that is said not to use the GPU */ \
    X(recovered,            false) /* a framework that had no GPU later reports one */ \
    X(gpu_error,            true)  /* one that names no cause */ \
    X(no_device,            true) \
    X(on_cpu,               true)  /* the program, or "listed" for a mere list of devices */ \
    X(program_failed,       false) /* perhaps over something else than the GPU */ \
    X(unix_shell,           false) \
    X(mac_mentioned,        false) \
    /* Hardware */ \
    X(no_nvidia_on_bus,     false) \
    X(gpu_lost,             true) \
    X(gpu_unreadable,       true) \
    X(memory_error,         true) \
    X(ecc_counted,          false) /* perhaps long ago */ \
    X(ecc_in_lifetime,      false) /* counted since the GPU was made */ \
    X(nvlinks_inactive,     false) \
    X(link_error,           true) \
    X(link_doubted,         false) /* narrow, or logging errors */ \
    X(wrong_result,         true) \
    X(slowed_down,          true) \
    X(xid,                  true)  /* its number */ \
    /* Driver */ \
    X(module_seen,          false) \
    X(module_unseen,        false) \
    X(module_built_for,     false) /* a kernel */ \
    X(module_unsigned,      false) \
    X(module_refused,       true) \
    X(gpu_switched_off,     true) \
    X(adapter_failed,       true) \
    X(host_lacks_driver,    true) \
    X(driver_too_old,       true) \
    X(segfault,             false) /* in whatever code */ \
    X(inside_cuinit,        false) /* a frame of a backtrace */ \
    X(driver_lacks_call,    true) \
    X(image_needs_cuda,     true)  /* the version */ \
    X(suspended,            false) \
    X(fabric_down,          true) \
    X(fabric_manager_off,   false) \
    X(no_opencl_device,     true) \
    X(opencl_gpu_listed,    false) \
    X(hip_spoke,            false) \
    /* Access */ \
    X(started_without_gpus, false) \
    X(container_defined,    false) /* over several lines */ \
    X(container_given_gpus, false) \
    X(no_container_runtime, true) \
    X(runtime_not_chosen,   true)  /* where --gpus alone will not do */ \
    X(cdi_stale,            true) \
    X(cgroup_refused,       true)  /* to the container toolkit */ \
    X(job_asked_for_gpus,   false) \
    X(job_defined,          false) /* the scheduler */ \
    X(device_denied,        true) \
    X(works_as_root,        false) \
    X(toolkit_outdated,     true)  /* the container toolkit */ \
    X(told_to_use_cpu,      false) \
    X(gpu_passed_over,      true)  /* by a program that saw it */ \
    X(invalid_ordinal,      true) \
    X(opencl_on_cpu,        true)  /* the device */ \
    X(opencl_on_integrated, false) /* the device */ \
    X(no_mig_instance,      false) \
    X(mig_unconfigured,     true) \
    X(device_busy,          true) \
    X(compute_process,      false) /* its program, if that may host a framework */ \
    X(out_of_memory,        true) \
    X(memory_doubted,       true)  /* an allocation failed, for whatever reason */ \
    X(allocation_retried,   false) /* with a smaller size */ \
    X(step_finished,        false) /* of training, on whatever device */ \
    X(library_stalled,      true)  /* cuDNN or cuBLAS would not start */ \
    X(free_memory,          false) /* bytes */ \
    /* Build */ \
    X(platform_unsupported, true)  /* a clause that says what */ \
    X(feature_absent,       true)  /* the feature */ \
    X(built_without_cuda,   false) \
    X(torch_ordered,        false) /* the build that a command names: "cu121" */ \
    X(asked_for_cuda,       true)  /* of a build that has none */ \
    X(no_plugin,            true) \
    X(cpu_only_program,     true)  /* the program */ \
    X(no_code,              true)  /* an AMD target, or "new" if a compiler did not know the GPU */ \
    X(code_doubted,         false) /* a warning of the same */ \
    X(code_compiled_late,   false) \
    X(capability_range,     false) /* the lowest and the highest that the build names */ \
    X(extension_range,      false) /* the same, that extensions are compiled for */ \
    X(gpu_too_old,          true) \
    X(invalid_ptx,          true) \
    X(ptx_too_new,          true) \
    X(library_missing,      true)  /* the library, in words */ \
    X(library_doubted,      false) /* the same, from a message that healthy runs print too */ \
    X(library_suspected,    true)  /* the same, from a failure that is mostly this */ \
    X(cuda_wheels_sought,   false) /* by the filter of a list of packages */ \
    X(library_conflict,     true)  /* the library */ \
    X(companion_broken,     true)  /* the package */ \
    X(companion_doubted,    false) /* the package */ \
    X(overlapping_packages, true)  /* which */ \
    /* Program and cluster */ \
    X(forked,               true) \
    X(init_error,           true) \
    X(in_child_process,     false) \
    X(spawned,              false) \
    X(shm_full,             true) \
    X(bus_error,            true) \
    X(duplicate_gpu,        true) \
    X(no_interface,         true) \
    X(local_interface,      false) /* one that other hosts cannot reach */ \
    X(nccl_host,            false) /* its name */ \
    X(several_nodes,        false) \
    X(private_address,      false) /* one of Docker's own network */ \
    X(nccl_system_error,    true) \
    X(connect_failed,       true) \
    X(nodes_differ,         true) \
    X(no_route,             true)
/* clang-format on */

typedef struct gr_symptom_kind {
    const char *name;
    bool is_failure;
} gr_symptom_kind;

/* NULL if there is none, as for a kind from a later release. */
const gr_symptom_kind *gr_find_symptom_kind(const char *name);

bool gr_is_failure(const gr_symptom *symptom);

#endif
