/* Mending an install whose release is fine. */
#include <string.h>

#include "advice/install.h"
#include "base/text.h"
#include "base/version.h"
#include "facts/frameworks.h"

/* The installed build, as far as it may go into a command. */
typedef struct install {
    const gr_adviser *adviser;
    const gr_build *build;
    const gr_framework_rows *rows;
    const char *version;     /* without its local tag; NULL unless it is a plain release */
    const gr_build_row *row; /* that would install it again, or NULL */
    bool is_conda;
} install;

static bool is_its_row(const gr_facts *facts, const gr_build *build, const gr_build_row *row)
{
    if (!row->install || !gr_is(build->accelerator, row->accelerator) ||
        !gr_in_range(row->versions, build->version.text) ||
        !gr_on_platform(row->platforms, facts->system.os.text, facts->system.arch.text))
        return false;
    if (gr_known(build->toolkit) && row->toolkit &&
        !gr_same_toolkit(build->toolkit.text, row->toolkit))
        return false;
    GR_EACH (const gr_gpu, gpu, facts->gpus)
        if (gr_is_version(gpu->architecture.text) &&
            !gr_in_range(row->capabilities, gpu->architecture.text))
            return false;
    return true;
}

static install examine(const gr_adviser *adviser, const gr_build *build)
{
    const gr_facts *facts = adviser->facts;
    install found = {adviser, build, gr_tables_framework(adviser->tables, build->framework.text)};
    const char *text = gr_text_or(build->version, "");
    const char *version = gr_copy_span(facts->arena, (gr_span){text, strcspn(text, "+")});
    found.version = gr_is_version(version) ? version : NULL;
    found.is_conda = gr_is(build->installer, "conda");

    size_t matches = 0;
    GR_EACH (const gr_build_row, row, found.rows->builds) {
        if ((row->channel != NULL) != found.is_conda || !is_its_row(facts, build, row))
            continue;
        matches += !found.row || !gr_equals(found.row->build, row->build);
        found.row = found.row ? found.row : row;
    }
    if (matches != 1 || !found.version)
        found.row = NULL;
    return found;
}

/* A wheel from PyPI has no tag in its record, and a pin with one would fetch it all again. */
static bool came_from_pypi(const install *found)
{
    const gr_package *package = gr_find_package(found->adviser->facts, found->row->distribution);
    return found->rows->index && !found->is_conda && package && gr_known(package->version) &&
           !gr_contains(package->version.text, "+");
}

static gr_order order_again(const install *found)
{
    gr_order order = {0};
    if (came_from_pypi(found)) {
        gr_arena *arena = found->adviser->facts->arena;
        gr_list_push(arena, &order.requirements,
                     gr_format(arena, "%s==%s", found->row->distribution, found->version));
    } else {
        gr_order_build(found->adviser, found->rows, found->row, found->version, &order);
    }
    return order;
}

/* Is the package recorded as installed, though a library of its is gone or broken? */
static bool is_damaged(const install *found, const char *package)
{
    GR_EACH (const gr_needed_library, library, found->adviser->facts->libraries)
        if (gr_absent(library->path) && gr_is(library->package, package) &&
            gr_is(library->framework, found->build->framework.text))
            return true;
    return false;
}

/* A tagged release is on its own index only, so damaged_packages leaves it out. */
static bool reinstall_tagged_release(const install *found, gr_steps *steps)
{
    const gr_package *own =
        found->row ? gr_find_package(found->adviser->facts, found->row->distribution) : NULL;
    if (!own || !gr_contains(own->version.text, "+") || !is_damaged(found, own->name.text))
        return false;
    gr_order order = order_again(found);
    order.reinstall = true;
    gr_add_install(found->adviser, &order, "Install it afresh:", steps);
    return true;
}

static bool lacks_other_packages(const install *found)
{
    const gr_facts *facts = found->adviser->facts;
    GR_EACH (const gr_needed_library, library, facts->libraries)
        if (gr_is(library->framework, found->build->framework.text) && gr_absent(library->path) &&
            !(gr_known(library->package) && gr_find_package(facts, library->package.text)))
            return true;
    return false;
}

static gr_order damaged_packages(const install *found)
{
    const gr_facts *facts = found->adviser->facts;
    gr_order order = {.reinstall = true};
    GR_EACH (const gr_package, package, facts->packages) {
        if (is_damaged(found, package->name.text) && !gr_is_conda_package(package) &&
            gr_is_plain_name(package->name.text) && gr_is_plain_version(package->version.text) &&
            !gr_contains(package->version.text, "+"))
            gr_list_push(
                facts->arena, &order.requirements,
                gr_format(facts->arena, "%s==%s", package->name.text, package->version.text));
    }
    return order;
}

void gr_advise_libraries(const gr_adviser *adviser, const gr_build *build, gr_steps *steps)
{
    install found = examine(adviser, build);
    gr_order damaged = damaged_packages(&found);
    gr_add_install(adviser, &damaged,
                   "Reinstall the packages whose files are gone or broken:", steps);
    bool reinstalls = reinstall_tagged_release(&found, steps) || damaged.requirements.count;
    if (reinstalls && (!found.row || !lacks_other_packages(&found)))
        return;
    if (!found.row) {
        gr_add_note(adviser, steps,
                    "Install the missing libraries where the loader looks, in the versions that "
                    "their names give, or else change the build.");
        gr_advise_newest(adviser, build->framework.text, steps);
        return;
    }
    bool brings_libraries =
        found.rows->index || found.is_conda || gr_contains(found.row->install, "[");
    gr_order order = order_again(&found);
    order.reinstall = found.is_conda;
    if (brings_libraries)
        gr_add_install(adviser, &order, "Install the libraries that this build needs:", steps);
    gr_add_note(adviser, steps, found.row->note);
    if (!brings_libraries && !found.row->note)
        gr_add_note(adviser, steps, "Install the missing libraries where the loader looks.");
}

static const gr_release_row *release_of(const install *found)
{
    GR_EACH (const gr_release_row, release, found->rows->releases)
        if (release->companions &&
            (found->is_conda || gr_version_compare(release->version, found->version) == 0))
            return release;
    return NULL;
}

void gr_advise_companions(const gr_adviser *adviser, const gr_build *build, gr_steps *steps)
{
    install found = examine(adviser, build);
    const gr_release_row *release = release_of(&found);
    if (!found.row || (!release && !found.row->plugins)) {
        gr_advise_newest(adviser, build->framework.text, steps);
        return;
    }
    gr_arena *arena = adviser->facts->arena;
    gr_order order = {0}, others = {0};
    gr_order_build(adviser, found.rows, found.row, found.version, &order);
    if (release) {
        bool tagged = gr_contains(order.requirements.items ? order.requirements.items[0] : "", "+");
        /* Without a tag the pin holds the installed build where it is, whatever its origin. */
        if (tagged && came_from_pypi(&found))
            order.requirements = order_again(&found).requirements;
        gr_order_companions(adviser, release, tagged ? found.row->build : NULL, &order, &others);
    }
    gr_add_install(adviser, &order,
                   gr_format(arena, "Install the versions that go with %s %s:",
                             gr_find_framework(found.rows->name)->title, found.version),
                   steps);
    gr_add_install(adviser, &others, "Keep its other companions in step:", steps);
}

void gr_advise_one_distribution(const gr_adviser *adviser, const gr_build *build, gr_steps *steps)
{
    const gr_facts *facts = adviser->facts;
    gr_choice choice = gr_choose_build(adviser, build->framework.text);
    if (choice.outcome == GR_CHOICE_MADE) {
        GR_EACH (const gr_step, step, choice.steps)
            gr_list_push(facts->arena, steps, *step);
        return;
    }
    gr_words names = {0};
    GR_EACH (const gr_package, package, facts->packages)
        if (gr_framework_of_distribution(package->name.text) ==
            gr_find_framework(build->framework.text))
            gr_list_push(facts->arena, &names, package->name.text);
    gr_add_removal(adviser, names, "Remove them all, since they share files:", steps);
    gr_add_note(adviser, steps, "Then install only the one that suits the GPU.");
}
