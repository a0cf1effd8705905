/* Where uv looks for a project and for its settings. tests/rigs/test_projects.py compares these
 * rules with uv itself. */
#ifndef GR_SOURCES_ENVIRONMENT_UV_SETTINGS_H
#define GR_SOURCES_ENVIRONMENT_UV_SETTINGS_H

#include "sources/environment/model.h"

/* The folder in which uv starts to look for a project: the working one, unless a variable says
 * otherwise. */
const char *gr_uv_start_folder(const gr_environment *env);

/* The root of the workspace that the project in `folder` is a member of, or else `folder`. */
const char *gr_uv_workspace_root(const gr_environment *env, const char *folder);

/* The text that `uv pip` would find in its files for a key such as "target", with the file as its
 * source. Unknown if there is none. */
gr_fact gr_uv_pip_setting(const gr_environment *env, const char *key);

#endif
