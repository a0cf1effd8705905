/* Is a package only partly installed, as an interrupted installer leaves it? */
#include "base/text.h"
#include "rules/rules.h"

/* The framework that holds or accompanies the package. A shared one, such as cuDNN, counts for the
 * framework that the verdict follows. */
static const gr_framework *framework_of(const gr_inquiry *inquiry, const gr_package *package)
{
    const gr_framework *framework = gr_framework_of_distribution(package->name.text);
    if (!framework)
        framework = gr_framework_of_distribution(package->companion.text);
    if (!framework && gr_starts_with(package->name.text, "jax"))
        framework = gr_find_framework("jax");
    return framework ? framework : gr_find_framework(inquiry->framework);
}

/* That finding names the library, and its fix installs the package again. */
static bool is_reported_as_missing_library(const gr_inquiry *inquiry, const gr_package *package)
{
    if (!gr_known(package->installer) || gr_true(package->unrecorded) ||
        !gr_has_error(inquiry, GR_CAUSE_MISSING_LIBRARY))
        return false;
    GR_EACH (const gr_needed_library, library, inquiry->facts->libraries)
        if (gr_absent(library->path) && gr_is(library->package, package->name.text) &&
            gr_is(library->framework, inquiry->framework))
            return true;
    return false;
}

static void judge_packages_of(gr_inquiry *inquiry, const gr_framework *framework)
{
    gr_finding *finding = NULL;
    gr_names damaged = {0};
    GR_EACH (const gr_package, package, inquiry->facts->packages) {
        if (!gr_known(package->damage) || framework_of(inquiry, package) != framework ||
            is_reported_as_missing_library(inquiry, package))
            continue;
        if (!finding)
            finding = gr_conclude(inquiry, GR_CAUSE_HALF_INSTALLED, GR_ERROR,
                                  "%s is only partly installed: %s", package->name.text,
                                  package->damage.text);
        gr_cite(finding, &package->damage);
        gr_list_push(inquiry->arena, &damaged, package->name.text);
    }
    if (!finding)
        return;
    const gr_build *build = gr_find_build(inquiry->facts, framework->name);
    const gr_build removed = {.framework = gr_fact_text(framework->name, NULL)};
    gr_advise_reinstall(&inquiry->adviser, build ? build : &removed, damaged, &finding->fix);
}

void gr_judge_integrity(gr_inquiry *inquiry, const char *asked)
{
    for (const gr_framework *framework = gr_frameworks; framework->name; framework++) {
        /* A framework that lost its files cannot lead the verdict, so unless the user chose one,
         * the damage counts against the whole environment. */
        inquiry->judging =
            asked || gr_equals(inquiry->framework, framework->name) ? framework->name : NULL;
        judge_packages_of(inquiry, framework);
    }
    inquiry->judging = NULL;
}
