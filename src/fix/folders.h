/* Folders that uninstalling does not remove. An empty one still imports, as a namespace package,
 * and misleads code that tries an import to see what is installed. */
#ifndef GR_FIX_FOLDERS_H
#define GR_FIX_FOLDERS_H

#include "fix/fix.h"

/* Call it before any change. Notes the folders that `incoming` wheels will make, those that they
 * will fill anew, and what pip had set aside already. */
void gr_note_folders(gpuready_fix *fix, gr_wheels incoming);

/* Appends the step of the way back that deletes the new folders. After a change that was cut short,
 * it also deletes half-filled ones, and the earlier files that pip had set aside. */
void gr_add_folder_removal(gpuready_fix *fix, bool was_cut_short, gr_steps *steps);

#endif
