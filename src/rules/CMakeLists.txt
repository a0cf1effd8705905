gpuready_sources(access.c access_symptoms.c allreduce.c build_coverage.c build_fit.c build_kind.c build_platform.c old_tables.c build_symptoms.c
    causes.c cluster.c counters.c device_health.c device_work.c driver_health.c driver_presence.c
    fabric_blame.c fabric_plan.c fabric_standing.c hardware.c inquiry.c installation.c integrity.c judge.c
    kernel_symptoms.c machine_symptoms.c node.c node_comparison.c node_trouble.c occupancy.c plain_symptoms.c probe.c
    program_symptoms.c proof.c situation.c strict.c symptoms.c windows.c xids.c)
