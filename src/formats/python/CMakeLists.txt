gpuready_sources(conda.c marker.c metadata.c requirement.c version.c)
