/* The table of operators, with their opsets and dtypes. */
#ifndef CLI_SHOWING_OPERATOR_TABLE_H
#define CLI_SHOWING_OPERATOR_TABLE_H

#include "cli/base/json.h"

/* `operators` is the array in the library's report. */
void operator_table_print(const cJSON *operators);

#endif
