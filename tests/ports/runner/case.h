/* A test case in ONNX's layout: FOLDER/model.onnx, and FOLDER/test_data_set_N/{in,out}put_N.pb. */
#ifndef TESTS_PORTS_RUNNER_CASE_H
#define TESTS_PORTS_RUNNER_CASE_H

#include "runnel/runnel.h"

/* Every call here that fails leaves its reason in rn_last_error. */
#define TRY(call)                        \
    do {                                 \
        rn_status tried_status = (call); \
        if (tried_status != RN_OK) {     \
            return tried_status;         \
        }                                \
    } while (0)

enum {
    MOST_PORTS = 64,
    PATH_CAPACITY = 512,
};

typedef struct {
    double relative;
    double absolute;
} tolerance;

typedef struct {
    const rn_model *model;
    tolerance allowed;
    rn_tensor *inputs[MOST_PORTS];
    rn_tensor *expected[MOST_PORTS];
} data_set;

/* Free the set afterwards, whether or not this succeeds. */
rn_status data_set_read(data_set *set, const char *folder, int number);
void data_set_free(data_set *set);

rn_status data_set_check_output(const data_set *set, size_t index, const rn_tensor *actual);

/* Runs the model whole, and checks its outputs. */
rn_status data_set_run(const data_set *set);

/* Streams it along the axes called `symbol`, in several chunkings that must give the same bits. */
rn_status data_set_stream(const data_set *set, const char *symbol);

#endif
