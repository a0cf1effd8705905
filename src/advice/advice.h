/* Which build to install, and commands that really take effect. Pure: only facts and tables. */
#ifndef GR_ADVICE_ADVICE_H
#define GR_ADVICE_ADVICE_H

#include "base/names.h"
#include "facts/facts.h"
#include "tables/tables.h"

typedef struct gr_step {
    const char *text;    /* a sentence; one that leads into a command ends in a colon */
    const char *command; /* one line for the user's shell, or NULL */
    /* A package command's words, NULL-terminated, for running it without a shell; else NULL. */
    const char *const *words;
    const struct gr_order *order; /* what the command installs or removes; else NULL */
    bool is_refusal;              /* it names the packages that keep a command from being given */
} gr_step;

typedef GR_LIST(gr_step) gr_steps;

typedef struct gr_adviser {
    const gr_facts *facts; /* its arena owns all the advice */
    const gr_tables *tables;
} gr_adviser;

static inline bool gr_changes_packages(gr_steps steps)
{
    GR_EACH (const gr_step, step, steps)
        if (step->order)
            return true;
    return false;
}

/* Appends a sentence that has no command, unless it is NULL. */
static inline void gr_add_note(const gr_adviser *adviser, gr_steps *steps, const char *text)
{
    if (text)
        gr_list_push(adviser->facts->arena, steps, (gr_step){text});
}

static inline void gr_add_refusal(const gr_adviser *adviser, gr_steps *steps, const char *text)
{
    gr_list_push(adviser->facts->arena, steps, (gr_step){.text = text, .is_refusal = true});
}

typedef enum gr_choice_outcome {
    GR_CHOICE_UNDECIDED, /* the driver or a GPU is unknown, or newer than the tables */
    GR_CHOICE_NONE,      /* no released build fits, or each would break another package */
    GR_CHOICE_MADE
} gr_choice_outcome;

typedef struct gr_choice {
    gr_choice_outcome outcome;
    const char *cause;     /* for GR_CHOICE_NONE, the cause code that says why */
    const char *reason;    /* a sentence: why this build, or why none */
    const char *version;   /* "2.14.1" */
    const char *build;     /* "cu126", "rocm7.2", "xpu", "mps", "cpu" */
    const char *index_url; /* NULL for the installer's default index */
    const char *command;   /* the step that installs it; NULL where only a file edit can */
    gr_steps steps;        /* all that it takes to install it, or else what would help */
} gr_choice;

/* A build of `framework` that runs on the driver, every GPU, the Python and the system, and that
 * the other installed packages accept: the installed release in another build if there is one, and
 * else the newest. Its steps replace the installed build, keep installed companions in step, clear
 * overlapping distributions, and defeat any index override that the facts show. */
gr_choice gr_choose_build(const gr_adviser *adviser, const char *framework);
/* The same, without the preference for the installed release. */
gr_choice gr_choose_newest_build(const gr_adviser *adviser, const char *framework);

/* Appends the steps of gr_choose_build, after its reason if it found no build. */
void gr_advise_newest(const gr_adviser *adviser, const char *framework, gr_steps *steps);

/* Each of these appends to `steps`, keeping the installed release where that can work. */

/* Installs the libraries that `build` lacks. */
void gr_advise_libraries(const gr_adviser *adviser, const gr_build *build, gr_steps *steps);
/* Brings the companions of `build` (torchvision, JAX's plug-in) into line with it. */
void gr_advise_companions(const gr_adviser *adviser, const gr_build *build, gr_steps *steps);
/* Installs again the half-installed `packages` of `build`, which may include its own. */
void gr_advise_reinstall(const gr_adviser *adviser, const gr_build *build, gr_names packages,
                         gr_steps *steps);
/* Removes every distribution that holds the files of `build`, and installs the right one. */
void gr_advise_one_distribution(const gr_adviser *adviser, const gr_build *build, gr_steps *steps);

/* Commands in the user's shell. A NULL `value` unsets the variable. */
const char *gr_shell_set_variable(const gr_facts *facts, const char *name, const char *value);
/* Puts `folders`, apart by semicolons, at the front of Windows' PATH. NULL in a Unix shell. */
const char *gr_shell_extend_path(const gr_facts *facts, const char *folders);
/* `words` ends in NULL. Each is quoted as needed, so that it stays one inert word. */
const char *gr_shell_command(const gr_facts *facts, const char *const *words);
/* One argument, as gr_shell_command writes it. */
const char *gr_shell_word(const gr_facts *facts, const char *word);

/* One argument that the shell makes from a variable. All of its parts are plain words. */
typedef struct gr_expansion {
    const char *prefix, *variable;
    const char *from, *to; /* text of the value to replace, if `from` is not NULL */
    bool is_at_end;        /* nothing follows `from` in the value */
} gr_expansion;

const char *gr_shell_expansion(const gr_facts *facts, gr_expansion expansion);

/* An administrator's step as written for Linux, or on Windows the one that does the same. */
gr_step gr_step_for_system(const gr_facts *facts, gr_step step);

/* `path` as the user would type it: "./.venv/bin/python" under the working folder. */
const char *gr_short_path(const gr_facts *facts, const char *path);

#endif
