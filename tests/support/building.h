/* Building models in C tests, and running them on a scope's tensors. */
#ifndef TESTS_SUPPORT_BUILDING_H
#define TESTS_SUPPORT_BUILDING_H

#include "runnel/runnel.h"

/* A node of the default domain that has no attributes. */
#define TEST_NODE(builder, name, ...) \
    rn_builder_apply(builder, "", name, RN_WIRES(__VA_ARGS__), RN_NO_ATTRIBUTES)

rn_builder *test_builder(const rn_options *options);
rn_scope *test_scope(const rn_options *options);

/* Gives the builder the output "y", finishes it and frees it. */
rn_status test_finish(rn_builder *builder, const rn_wire *output, rn_model **model);

/* These two return a model's first output, or fail the scope. */
rn_tensor *test_run_model(rn_scope *scope, const rn_model *model, rn_tensors inputs);

/* The input's first axis is "time", and `chunk` frames are pushed at once. The result is flat. */
rn_tensor *test_stream_model(rn_scope *scope, const rn_model *model, const rn_tensor *input,
                             int64_t chunk);

/* The scope must be without a failure, and print the tensor as `expected`. */
#define CHECK_PRINTS(scope, tensor, expected) \
    test_check_prints(scope, tensor, expected, __FILE__, __LINE__)
void test_check_prints(rn_scope *scope, const rn_tensor *tensor, const char *expected,
                       const char *file, int line);

#endif
