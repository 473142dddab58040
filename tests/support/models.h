/* Small models for C tests, described in place of a file. */
#ifndef TESTS_SUPPORT_MODELS_H
#define TESTS_SUPPORT_MODELS_H

#include "runnel/runnel.h"

/* Each list ends at its first entry without a name, or when it is full. */
enum {
    TEST_MOST_OPERANDS = 4,
    TEST_MOST_NODES = 16,
};

/* An axis is a number or a symbol. A weight's elements are random. */
typedef struct {
    const char *name;
    rn_dtype dtype;
    const char *axes[TEST_MOST_OPERANDS];
} test_port;

typedef struct {
    const char *output;
    const char *type;
    const char *inputs[TEST_MOST_OPERANDS];
    const char *attr; /* the name of an integer attribute, or NULL */
    int64_t attr_value;
} test_node;

typedef struct {
    test_port inputs[TEST_MOST_OPERANDS];
    test_port weights[TEST_MOST_OPERANDS];
    test_node nodes[TEST_MOST_NODES];
    const char *outputs[TEST_MOST_OPERANDS];
} test_graph;

/* Loads `graph`, which must outlive the model, at opset 21. `options` may be NULL. */
RN_MUST_CHECK rn_status test_model_load(const test_graph *graph, const rn_options *options,
                                        rn_model **model);

#endif
