/* Reads the inputs of a case. */
#include "tests/faults/probe/case.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void give_up(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);

    fputc('\n', stderr);
    _exit(EXIT_FAILURE);
}

/* False when the case has no further data set. */
static bool read_set(fault_case *subject, const rn_model *model)
{
    char path[PATH_MAX];
    size_t set = subject->set_count;
    snprintf(path, sizeof path, "%s/test_data_set_%zu", subject->folder, set);
    if (set == CASE_MOST_SETS || access(path, F_OK) != 0) {
        return false;
    }

    for (size_t i = 0; i < rn_model_input_count(model); i++) {
        snprintf(path, sizeof path, "%s/test_data_set_%zu/input_%zu.pb", subject->folder, set, i);
        if (rn_tensor_load_pb(path, rn_model_input(model, i), &subject->inputs[set][i]) != RN_OK) {
            give_up("%s", rn_last_error());
        }
    }
    return true;
}

void case_read(const char *folder, fault_case *subject)
{
    *subject = (fault_case){.folder = folder};
    snprintf(subject->model_path, sizeof subject->model_path, "%s/model.onnx", folder);

    char card_path[PATH_MAX];
    snprintf(card_path, sizeof card_path, "%s/card.yaml", folder);
    subject->has_card = access(card_path, F_OK) == 0;

    rn_options *options = NULL;
    rn_model *model = NULL;
    if (rn_options_create(&options) != RN_OK || rn_options_set_threads(options, 1) != RN_OK ||
        rn_model_load(subject->model_path, options, &model) != RN_OK) {
        give_up("%s", rn_last_error());
    }
    if (rn_model_input_count(model) > CASE_MOST_INPUTS) {
        give_up("%s has more than %d inputs", folder, CASE_MOST_INPUTS);
    }

    while (read_set(subject, model)) {
        subject->set_count++;
    }
    rn_model_free(model);
    rn_options_free(options);

    if (subject->set_count == 0) {
        give_up("%s has no data set", folder);
    }
}

void case_release(fault_case *subject)
{
    for (size_t set = 0; set < subject->set_count; set++) {
        for (size_t i = 0; i < CASE_MOST_INPUTS; i++) {
            rn_tensor_free(subject->inputs[set][i]);
        }
    }
}
