gpuready_sources(access.c adapters.c companions.c effects.c error_labels.c gpus.c health.c hedges.c
                 lines.c mentions.c nvidia_smi.c packages.c paste.c patterns.c reading.c settle.c
                 signatures.c)

foreach(name amd boosting cluster context cuda driver failures inference torch xla)
    gpuready_embed(gr_signatures_${name} ${PROJECT_SOURCE_DIR}/data/signatures/${name}.txt)
endforeach()
