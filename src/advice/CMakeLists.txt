gpuready_sources(
    choose.c conflicts.c for_r.c install.c installer.c limits.c obstacles.c old_tables.c repair.c
    reticulate.c search.c secret_index.c sentences.c shell.c target.c trust.c wheels.c windows.c)
