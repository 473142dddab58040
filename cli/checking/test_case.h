/*
 * One case in ONNX's test layout: model.onnx, test_data_set_N/{input,output}_N.pb, and tolerances
 * in an optional data.json.
 */
#ifndef CLI_CHECKING_TEST_CASE_H
#define CLI_CHECKING_TEST_CASE_H

#include "cli/inputs/stream_settings.h"
#include "cli/running/runner.h"

typedef struct {
    model_settings model;
    const stream_settings *streaming;
    bool verifies; /* whether to compare the optimized model's values with the plain one's */
} test_settings;

/* Whether the folder is meant as a case, even an incomplete one. */
bool test_case_is_in(const char *folder);

/* Checks every data set in the folder. Adds the number of values compared to `verified`. */
bool test_case_check(const test_settings *settings, const char *folder, size_t *verified);

#endif
