gpuready_sources(
    binaries.c build_platform.c dependencies.c distributions.c dlls.c environment.c fatbin.c
    installation.c installer.c integrity.c interpreter.c inventory.c literals.c loading.c model.c numpy.c
    nvidia_wheels.c privilege.c project.c requirements.c settings.c shadows.c shims.c sites.c
    uv_settings.c windows.c
    frameworks/boosters.c frameworks/cupy.c frameworks/jax.c frameworks/onnxruntime.c
    frameworks/tensorflow.c frameworks/torch.c)
