gpuready_sources(allreduce.c checker.c checker_nodes.c checker_work.c choices.c cluster.c doctor.c
    explain.c fabric.c options.c outputs.c probe.c quantities.c request.c roll_call.c saved_allreduce.c
    saved_nodes.c saved_report.c survey_plan.c sweep.c typed_versions.c
    text_parts.c what_if.c)
