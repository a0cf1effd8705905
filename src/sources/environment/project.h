/* The project around the working folder, and where its manager keeps its environment. */
#ifndef GR_SOURCES_ENVIRONMENT_PROJECT_H
#define GR_SOURCES_ENVIRONMENT_PROJECT_H

#include "sources/environment/model.h"

typedef struct gr_project {
    const char *manager; /* uv, pixi, poetry, pdm, pipenv, hatch, or venv for none of these */
    const char *folder;
    const char *file;        /* that shows who manages it */
    const char *environment; /* a folder that may not exist yet; NULL if only the manager knows */
} gr_project;

/* False if there is none, or if it is set up to use whichever Python is on PATH. A pyproject.toml
 * that only describes a package or configures a linter makes no project. */
bool gr_find_project(const gr_environment *env, gr_project *project);

#endif
