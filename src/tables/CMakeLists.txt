gpuready_sources(builds.c companions.c complete.c coverage.c gpus.c horizon.c load.c matching.c tables.c
    typed_gpus.c)
gpuready_embed(gr_builtin_tables ${PROJECT_SOURCE_DIR}/data/tables.json)
