gpuready_sources(conda_plan.c fix.c folders.c forecast.c imports.c limits.c plan.c redirection.c render.c review.c run.c
    shared_files.c way_back.c)
