/*
 * One case in ONNX's test layout: model.onnx, test_data_set_N/{input,output}_N.pb, and tolerances
 * in an optional data.json.
 */
#ifndef CLI_CHECKING_TEST_CASE_H
#define CLI_CHECKING_TEST_CASE_H

#include "cli/arguments/arguments.h"

/* Whether the folder is meant as a case, even an incomplete one. */
bool test_case_is_in(const char *folder);

/*
 * Checks every data set of a case's folder, or beside a card. With --verify, adds the number of
 * values compared to `verified`.
 */
bool test_case_check(const cli_arguments *arguments, const char *path, size_t *verified);

#endif
