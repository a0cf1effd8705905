gpuready_sources(facts.c frameworks.c json.c readings.c schema.c symptoms.c vendors.c visibility.c)
