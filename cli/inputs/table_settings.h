/* What the flags say about a table. Words are borrowed from the command line. */
#ifndef CLI_INPUTS_TABLE_SETTINGS_H
#define CLI_INPUTS_TABLE_SETTINGS_H

#include "cli/base/lists.h"
#include "runnel/card_sections.h"

/* Each word has names with commas between them. */
typedef struct {
    word_list columns;
    word_list kept;
    rn_decimal_mark decimal;
} table_settings;

#endif
