#include "rules/old_tables.h"

#include "advice/old_tables.h"
#include "rules/build_fit.h"
#include "rules/situation.h"

static void report_gap(gr_inquiry *inquiry, const gr_fact *fact, const char *what,
                       const char *question)
{
    gr_finding *finding = gr_conclude(inquiry, GR_CAUSE_UNKNOWN, GR_WARNING,
                                      "the tables of %s are too old to know %s, and so whether %s",
                                      gr_tables_date(inquiry->tables), what, question);
    gr_cite(finding, fact);
    gr_suggest(finding, NULL, GR_SAY_UPDATE_TABLES);
    gr_suggest(finding, "gpuready doctor --probe", "Or try it on that machine:");
}

/* A build's own files settle it if they have no code for the GPU, or if they have machine code and
 * a real driver has found the GPU. */
static bool is_settled(const gr_inquiry *inquiry, const gr_build *build, const gr_gpu *gpu)
{
    gr_coverage coverage = gr_build_coverage(inquiry, build, gpu);
    if (coverage == GR_COVERAGE_NATIVE)
        return !gr_true(inquiry->facts->system.hypothetical) || !gr_is(gpu->vendor, "nvidia");
    return coverage != GR_COVERAGE_UNKNOWN && coverage != GR_COVERAGE_PTX;
}

void gr_judge_beyond_tables(gr_inquiry *inquiry, const gr_build *build)
{
    const gr_facts *facts = inquiry->facts;
    if (gr_true(build->sees_gpu) || !gr_is(build->framework, inquiry->framework))
        return;
    GR_EACH (const gr_gpu, gpu, facts->gpus) {
        if (gr_is_visible(&inquiry->visibility, gpu) == GR_NO || !gr_can_train(gpu) ||
            !gr_tables_lack_architecture(inquiry->tables, gpu->architecture.text) ||
            is_settled(inquiry, build, gpu))
            continue;
        report_gap(inquiry, &gpu->architecture,
                   gr_describe_architecture(inquiry->arena, gpu->architecture.text),
                   gr_format(inquiry->arena, "%s runs on it", gr_build_title(facts, build)));
        return;
    }
    /* A new driver runs every old build, but may have dropped the GPU. A real one shows that. */
    const gr_fact *driver = &facts->nvidia.driver_version;
    if (gr_true(facts->system.hypothetical) && gr_equals(inquiry->vendor, "nvidia") &&
        gr_tables_lack_driver(inquiry->tables, driver->text))
        report_gap(inquiry, driver, gr_format(inquiry->arena, "driver %s", driver->text),
                   "it drives this GPU");
}

void gr_warn_of_old_table_file(const gr_facts *facts, const gr_tables *tables,
                               gr_judgement *judgement)
{
    const char *newer = gr_tables_newer_built_in_date(tables);
    if (!newer)
        return;
    gr_inquiry inquiry = {.facts = facts, .arena = facts->arena, .findings = judgement->findings};
    gr_finding *finding =
        gr_conclude(&inquiry, GR_CAUSE_OLD_TABLES, GR_WARNING,
                    "the table file in use, of %s, is older than the built-in tables, of %s",
                    gr_tables_date(tables), newer);
    gr_suggest(finding, NULL,
               "Drop --tables and unset GPUREADY_TABLES, or bring the file up to date.");
    judgement->findings = inquiry.findings;
}
