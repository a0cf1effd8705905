gpuready_sources(
    binaries.c build_platform.c distributions.c dlls.c environment.c fatbin.c installation.c installer.c
    interpreter.c inventory.c literals.c loading.c model.c nvidia_wheels.c shadows.c shims.c sites.c
    privilege.c project.c settings.c uv_settings.c windows.c
    frameworks/boosters.c frameworks/cupy.c frameworks/jax.c frameworks/onnxruntime.c
    frameworks/tensorflow.c frameworks/torch.c)
