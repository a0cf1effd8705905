gpuready_sources(amdgpu.c ask.c cuda.c holder.c job.c nvml.c nvml_health.c nvml_session.c nvml_use.c
    procfs.c smi.c worker.c)
gpuready_sources(devices.c probe.c train.c watch.c)
