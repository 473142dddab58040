/* Reads a data set, runs it whole, and compares outputs with the expected ones. */
#include "tests/ports/runner/case.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static rn_status read_value(const char *folder, int number, const char *role, size_t index,
                            const rn_port *port, rn_tensor **value)
{
    char path[2 * PATH_CAPACITY];
    snprintf(path, sizeof path, "%s/test_data_set_%d/%s_%zu.pb", folder, number, role, index);
    return rn_tensor_load_pb(path, port, value);
}

rn_status data_set_read(data_set *set, const char *folder, int number)
{
    const rn_model *model = set->model;
    if (rn_model_input_count(model) > MOST_PORTS || rn_model_output_count(model) > MOST_PORTS) {
        return rn_fail(RN_LIMIT, "the model has too many inputs or outputs for the runner");
    }

    for (size_t i = 0; i < rn_model_input_count(model); i++) {
        TRY(read_value(folder, number, "input", i, rn_model_input(model, i), &set->inputs[i]));
    }
    for (size_t i = 0; i < rn_model_output_count(model); i++) {
        TRY(read_value(folder, number, "output", i, rn_model_output(model, i), &set->expected[i]));
    }
    return RN_OK;
}

void data_set_free(data_set *set)
{
    for (size_t i = 0; i < MOST_PORTS; i++) {
        rn_tensor_free(set->inputs[i]);
        rn_tensor_free(set->expected[i]);
    }
}

static bool is_close(double actual, double expected, tolerance allowed)
{
    if (!isfinite(expected)) {
        return isnan(expected) ? isnan(actual) : actual == expected;
    }
    return fabs(actual - expected) <= allowed.absolute + allowed.relative * fabs(expected);
}

static rn_status compare_doubles(const rn_tensor *actual, const rn_tensor *expected,
                                 tolerance allowed)
{
    const double *given = rn_tensor_data(actual);
    const double *wanted = rn_tensor_data(expected);

    for (size_t i = 0; i < rn_tensor_count(expected); i++) {
        if (!is_close(given[i], wanted[i], allowed)) {
            return rn_fail(RN_BAD_INPUT, "elements differ: number %zu is %.9g but should be %.9g",
                           i, given[i], wanted[i]);
        }
    }
    return RN_OK;
}

static rn_status compare_floats(const rn_tensor *actual, const rn_tensor *expected,
                                tolerance allowed)
{
    rn_tensor *given = NULL;
    rn_tensor *wanted = NULL;
    bool ok = rn_tensor_convert(actual, RN_F64, &given) == RN_OK &&
              rn_tensor_convert(expected, RN_F64, &wanted) == RN_OK &&
              compare_doubles(given, wanted, allowed) == RN_OK;

    rn_tensor_free(given);
    rn_tensor_free(wanted);
    return ok ? RN_OK : RN_BAD_INPUT;
}

static rn_status compare_bytes(const void *actual, const void *expected, size_t size)
{
    bool is_same = size == 0 || memcmp(actual, expected, size) == 0;
    return is_same ? RN_OK : rn_fail(RN_BAD_INPUT, "elements differ");
}

static rn_status compare_strings(const rn_tensor *actual, const rn_tensor *expected)
{
    const rn_string *given = rn_tensor_data(actual);
    const rn_string *wanted = rn_tensor_data(expected);

    for (size_t i = 0; i < rn_tensor_count(expected); i++) {
        TRY(compare_bytes(&given[i].length, &wanted[i].length, sizeof(size_t)));
        TRY(compare_bytes(given[i].bytes, wanted[i].bytes, wanted[i].length));
    }
    return RN_OK;
}

static rn_status compare(const rn_tensor *actual, const rn_tensor *expected, tolerance allowed)
{
    rn_dtype dtype = rn_tensor_dtype(expected);
    int rank = rn_tensor_rank(expected);
    if (rn_tensor_dtype(actual) != dtype || rn_tensor_rank(actual) != rank ||
        compare_bytes(rn_tensor_shape(actual), rn_tensor_shape(expected),
                      (size_t)rank * sizeof(int64_t)) != RN_OK) {
        return rn_fail(RN_BAD_INPUT, "the dtype or the shape differs");
    }

    if (dtype == RN_DTYPE_SEQUENCE || dtype == RN_DTYPE_OPTIONAL || dtype == RN_DTYPE_MAP) {
        for (size_t i = 0; i < rn_tensor_count(expected); i++) {
            TRY(compare(rn_tensor_item(actual, i), rn_tensor_item(expected, i), allowed));
        }
        return RN_OK;
    }
    if (dtype == RN_STRING) {
        return compare_strings(actual, expected);
    }
    if (strstr(rn_dtype_name(dtype), "float") != NULL) {
        return compare_floats(actual, expected, allowed);
    }
    return compare_bytes(rn_tensor_data(actual), rn_tensor_data(expected), rn_tensor_bytes(actual));
}

rn_status data_set_check_output(const data_set *set, size_t index, const rn_tensor *actual)
{
    rn_status status = compare(actual, set->expected[index], set->allowed);
    return status == RN_OK
               ? RN_OK
               : rn_fail(status, "output \"%s\": %s",
                         rn_port_name(rn_model_output(set->model, index)), rn_last_error());
}

static rn_status run_in(const data_set *set, rn_session *session)
{
    /* With a fixed seed, no case whose reference is random can pass by chance. */
    rn_session_set_seed(session, 0);

    for (size_t i = 0; i < rn_model_input_count(set->model); i++) {
        TRY(rn_session_bind_tensor(session, i, set->inputs[i]));
    }
    TRY(rn_session_run(session));

    for (size_t i = 0; i < rn_model_output_count(set->model); i++) {
        TRY(data_set_check_output(set, i, rn_session_output_at(session, i)));
    }
    return RN_OK;
}

rn_status data_set_run(const data_set *set)
{
    rn_session *session = NULL;
    TRY(rn_session_create(set->model, &session));

    rn_status status = run_in(set, session);
    rn_session_free(session);
    return status;
}
