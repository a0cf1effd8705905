/* Findings about what the tables are too old to know. */
#ifndef GR_RULES_OLD_TABLES_H
#define GR_RULES_OLD_TABLES_H

#include "rules/inquiry.h"

/* Leaves the verdict undecided where it would rest on a GPU or a driver that the tables lack. */
void gr_judge_beyond_tables(gr_inquiry *inquiry, const gr_build *build);

/* Adds a warning if a table file hides newer built-in tables. */
void gr_warn_of_old_table_file(const gr_facts *facts, const gr_tables *tables,
                               gr_judgement *judgement);

#endif
