#include "rules/judge.h"

#include "advice/conflicts.h"
#include "facts/frameworks.h"
#include "facts/symptoms.h"
#include "rules/rules.h"

/* A paste is about the framework that failed in it, whatever else it lists. */
static int prominence(const gr_facts *facts, const gr_build *build)
{
    const char *name = build->framework.text;
    if (gr_false(build->sees_gpu))
        return 5;
    bool crashed = false;
    GR_EACH (const gr_symptom, symptom, facts->symptoms) {
        if (!gr_is(symptom->framework, name))
            continue;
        if (gr_is_failure(symptom))
            return 4;
        crashed |= gr_is(symptom->kind, "program_failed");
    }
    if (crashed)
        return 3;
    if (gr_true(build->sees_gpu))
        return 2;
    GR_EACH (const gr_needed_library, library, facts->libraries)
        if (gr_is(library->framework, name) && gr_is(facts->system.origin, "paste"))
            return 1;
    return 0;
}

const gr_build *gr_leading_build(const gr_facts *facts)
{
    const gr_build *leading = NULL;
    for (const gr_framework *framework = gr_frameworks; framework->name; framework++) {
        const gr_build *build = gr_find_build(facts, framework->name);
        if (build && (!leading || prominence(facts, build) > prominence(facts, leading)))
            leading = build;
    }
    return leading;
}

static void warn_of_python_path(const gr_inquiry *inquiry, const gr_build *build)
{
    GR_EACH (gr_finding *const, finding, inquiry->findings) {
        if (!gr_is(build->framework, (*finding)->framework) ||
            !gr_changes_packages((*finding)->fix))
            continue;
        gr_cite(*finding, &build->overriding);
        gr_suggest(*finding, NULL,
                   "This copy is on PYTHONPATH, where no install replaces it. For another build to "
                   "be imported, take its folder off PYTHONPATH.");
    }
}

static void judge_framework(gr_inquiry *inquiry, const gr_framework *framework)
{
    const gr_facts *facts = inquiry->facts;
    const gr_build *build = gr_find_build(facts, framework->name);
    inquiry->judging = framework->name;
    if (build) {
        if (gr_judge_build_kind(inquiry, build)) {
            gr_judge_build_fit(inquiry, build);
            gr_judge_libraries(inquiry, build);
        }
        gr_judge_packages(inquiry, build);
        if (gr_known(build->overriding))
            warn_of_python_path(inquiry, build);
    } else if (gr_equals(inquiry->framework, framework->name) &&
               (gr_true(facts->python.packages_listed) || gr_absent(facts->python.interpreter))) {
        gr_finding *finding =
            gr_conclude(inquiry, GR_CAUSE_NOT_INSTALLED, GR_ERROR,
                        "%s is not installed in this environment", framework->title);
        gr_cite(finding, &facts->python.interpreter);
        gr_suggest_steps(finding, gr_choose_build(&inquiry->adviser, framework->name).steps);
    }
    inquiry->judging = NULL;
}

static void judge_symptoms(gr_inquiry *inquiry)
{
    gr_judge_plain_symptoms(inquiry);
    gr_judge_machine_symptoms(inquiry);
    gr_judge_access_symptoms(inquiry);
    gr_judge_build_symptoms(inquiry);
    gr_judge_program_symptoms(inquiry);
}

static bool is_explained(const gr_inquiry *inquiry, const gr_finding *finding)
{
    GR_EACH (gr_finding *const, each, inquiry->findings) {
        const gr_finding *other = *each;
        bool bears_on_it = !other->framework || gr_equals(other->framework, finding->framework) ||
                           (!finding->framework && gr_equals(other->framework, inquiry->framework));
        if (other->weight != GR_ERROR || !bears_on_it)
            continue;
        if (finding->weight == GR_PROBABLE || gr_cause_explains(other->cause, finding->cause))
            return true;
    }
    return false;
}

/* Drops consequences, makes warnings of other frameworks' errors, and puts the root cause first. */
static void weigh_findings(gr_inquiry *inquiry)
{
    gr_findings standing = {0}, ranked = {0};
    GR_EACH (gr_finding *const, finding, inquiry->findings)
        if (!is_explained(inquiry, *finding))
            gr_list_push(inquiry->arena, &standing, *finding);

    GR_EACH (gr_finding *const, each, standing) {
        gr_finding *finding = *each;
        if (finding->framework && !gr_equals(finding->framework, inquiry->framework)) {
            finding->weight = GR_MIN(finding->weight, GR_WARNING);
            finding->is_doubt = false;
        }
        gr_insert_by_rank(inquiry->arena, &ranked, finding);
    }
    /* Of several probable causes only the first is given as the error. */
    for (size_t i = 0; i < ranked.count; i++)
        if (ranked.items[i]->weight == GR_PROBABLE)
            ranked.items[i]->weight = i == 0 ? GR_ERROR : GR_WARNING;
    inquiry->findings = ranked;
}

static void move_last_to_front(gr_findings *findings)
{
    for (size_t i = findings->count; i > 1; i--) {
        gr_finding *last = findings->items[i - 1];
        findings->items[i - 1] = findings->items[i - 2];
        findings->items[i - 2] = last;
    }
}

/* Some of AMD's integrated graphics do train, and doctor must agree with recommend on which. */
static bool has_build_for_apu(const gr_inquiry *inquiry)
{
    if (!gr_count_gpus(inquiry->facts, "amd"))
        return false;
    const char *framework = inquiry->framework ? inquiry->framework : gr_frameworks->name;
    const char *build = gr_choose_build(&inquiry->adviser, framework).build;
    return build && gr_starts_with(build, "rocm");
}

gr_judgement gr_judge(const gr_facts *facts, const gr_tables *tables, const char *framework)
{
    gr_inquiry inquiry = {
        .facts = facts, .tables = tables, .arena = facts->arena, .adviser = {facts, tables}};
    inquiry.build = framework ? gr_find_build(facts, framework) : gr_leading_build(facts);
    inquiry.framework = inquiry.build ? inquiry.build->framework.text : framework;
    inquiry.vendor = gr_vendor_in_play(facts, inquiry.build);
    if (!inquiry.vendor && has_build_for_apu(&inquiry))
        inquiry.vendor = "amd";
    inquiry.visibility = gr_visibility_of(facts, inquiry.vendor);

    gr_judge_hardware(&inquiry);
    if (!gr_judge_adapters(&inquiry))
        gr_judge_driver_presence(&inquiry);
    gr_judge_driver_health(&inquiry);
    gr_judge_access(&inquiry);
    gr_judge_occupancy(&inquiry);
    bool is_usable = gr_judge_windows_python(&inquiry);
    /* With no GPU, no build is the wrong one. */
    for (const gr_framework *each = gr_frameworks; each->name && inquiry.vendor && is_usable;
         each++)
        judge_framework(&inquiry, each);
    gr_judge_integrity(&inquiry, framework);
    judge_symptoms(&inquiry);
    weigh_findings(&inquiry);
    GR_EACH (gr_finding *const, finding, inquiry.findings)
        (*finding)->fix = gr_withhold_harmful_steps(&inquiry.adviser, (*finding)->fix);

    gr_judgement judgement = {.verdict = GPUREADY_NOT_READY, .framework = inquiry.framework};
    if (!inquiry.findings.count || inquiry.findings.items[0]->weight != GR_ERROR) {
        judgement.verdict = gr_judge_proof(&inquiry);
        if (judgement.verdict != GPUREADY_READY)
            move_last_to_front(&inquiry.findings);
    }
    judgement.findings = inquiry.findings;
    /* Any rule can leave the verdict open, with a finding whose cause is unknown. */
    if (judgement.verdict == GPUREADY_READY)
        gr_settle_verdict(&judgement);
    else if (judgement.findings.count)
        judgement.cause = judgement.findings.items[0]->cause;
    return judgement;
}

gr_judgement gr_judge_choice(const gr_facts *facts, const char *framework, const gr_choice *choice)
{
    if (choice->outcome == GR_CHOICE_MADE)
        return (gr_judgement){GPUREADY_READY, GR_CAUSE_OK, framework};

    bool none_fits = choice->outcome == GR_CHOICE_NONE;
    gr_cause cause = GR_CAUSE_UNKNOWN;
    if (none_fits)
        gr_find_cause(choice->cause, &cause);
    gr_inquiry inquiry = {.facts = facts, .arena = facts->arena, .judging = framework};
    gr_finding *finding =
        gr_conclude(&inquiry, cause, none_fits ? GR_ERROR : GR_WARNING, "%s", choice->reason);
    gr_cite(finding, &facts->nvidia.driver_version);
    GR_EACH (const gr_gpu, gpu, facts->gpus)
        gr_cite(finding, &gpu->architecture);
    gr_cite(finding, &facts->python.version);
    gr_suggest_steps(finding, choice->steps);
    return (gr_judgement){none_fits ? GPUREADY_NOT_READY : GPUREADY_UNDECIDED, cause, framework,
                          inquiry.findings};
}

void gr_settle_verdict(gr_judgement *judgement)
{
    gr_findings *findings = &judgement->findings;
    judgement->verdict = GPUREADY_READY;
    for (size_t i = 0; i < findings->count; i++) {
        gr_finding *finding = findings->items[i];
        if (finding->weight != GR_ERROR && !gr_is_doubt(finding))
            continue;
        findings->items[i] = findings->items[0];
        findings->items[0] = finding;
        judgement->verdict = finding->weight == GR_ERROR ? GPUREADY_NOT_READY : GPUREADY_UNDECIDED;
        judgement->cause = finding->cause;
        return;
    }
}
