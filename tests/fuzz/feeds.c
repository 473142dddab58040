/* Making inputs for a fuzzed model. */
#include "tests/fuzz/feeds.h"

#include "runtime/base/integer.h"
#include "runtime/tensor/indirect.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_ELEMENTS = 64 * 1024,
    MOST_NUMBERS = 64,
    DEFAULT_SIZE = 5,
};

static const rn_string words[] = {{"a", 1}, {"", 0}, {"Ab c", 4}, {"\xc3\xa9\xff", 3}, {"1.5", 3}};

/* Sets the first elements, and returns how many. */
static size_t read_numbers(const char *text, rn_tensor *tensor)
{
    size_t count = 0;
    for (char *end = NULL; text != NULL && count < rn_tensor_count(tensor); text = end) {
        char *element = (char *)tensor->data + count * rn_dtype_size(tensor->dtype);
        double real = strtod(text, &end);
        if (end == text) {
            break;
        }

        if (rn_dtype_is_float(tensor->dtype)) {
            rn_convert(element, tensor->dtype, &real, RN_F64, 1);
        } else {
            rn_convert(element, tensor->dtype, &(int64_t){strtoll(text, NULL, 10)}, RN_I64, 1);
        }
        count++;
    }
    return count;
}

static size_t draw_elements(rn_tensor *tensor, fuzz_choices *choices)
{
    size_t count = RN_MIN(rn_tensor_count(tensor), MOST_NUMBERS - 3);
    for (size_t i = 0; i < count; i++) {
        char *element = (char *)tensor->data + i * rn_dtype_size(tensor->dtype);
        if (tensor->dtype == RN_STRING) {
            *(rn_string *)element = words[fuzz_choose(choices, RN_COUNT_OF(words))];
        } else {
            double real = (double)fuzz_choose(choices, 12) / 4 - 0.75;
            rn_convert(element, tensor->dtype, &real, RN_F64, 1);
        }
    }
    return count;
}

rn_tensor *feed_of_shape(const rn_model *model, const rn_port *port, const int64_t *shape, int rank,
                         fuzz_choices *choices)
{
    rn_dtype dtype = rn_port_dtype(port) != RN_DTYPE_UNKNOWN ? rn_port_dtype(port) : RN_F32;
    rn_tensor *tensor = NULL;
    rn_tensor form;
    if (rn_tensor_describe(&form, dtype, shape, rank) != RN_OK ||
        rn_tensor_count(&form) > MOST_ELEMENTS ||
        rn_tensor_create(dtype, shape, rank, &tensor) != RN_OK) {
        return NULL;
    }

    const char *given = dtype != RN_STRING ? rn_model_metadata(model, rn_port_name(port)) : NULL;
    size_t count = read_numbers(given, tensor);
    count = count > 0 ? count : draw_elements(tensor, choices);

    char *bytes = tensor->data;
    size_t total = rn_tensor_bytes(tensor);
    for (size_t filled = count * rn_dtype_size(dtype); filled < total; filled *= 2) {
        memcpy(bytes + filled, bytes, RN_MIN(filled, total - filled));
    }
    return tensor;
}

static rn_tensor *feed_container(const rn_model *model, const rn_port *port, fuzz_choices *choices)
{
    rn_dtype dtype = rn_port_dtype(port);
    bool is_map = dtype == RN_DTYPE_MAP;
    size_t count = is_map ? 2 : fuzz_choose(choices, dtype == RN_DTYPE_OPTIONAL ? 2 : 3);

    rn_tensor *items[2] = {0};
    bool has_items = true;
    for (size_t i = 0; i < count; i++) {
        const rn_port *item = rn_port_item(port, is_map ? i : 0);
        if (item != NULL) {
            items[i] = is_map ? feed_of_shape(model, item, &(int64_t){2}, 1, choices)
                              : feed_for_port(model, item, 0, choices);
        }
        has_items &= items[i] != NULL;
    }

    rn_tensor *container = NULL;
    if (has_items) {
        fuzz_succeeded(
            rn_tensor_create_container(dtype, (const rn_tensor *const *)items, count, &container));
    }
    rn_tensor_free(items[0]);
    rn_tensor_free(items[1]);
    return container;
}

rn_tensor *feed_for_port(const rn_model *model, const rn_port *port, int64_t growth,
                         fuzz_choices *choices)
{
    if (rn_dtype_is_container(rn_port_dtype(port))) {
        return feed_container(model, port, choices);
    }

    int64_t shape[RN_MAX_RANK];
    bool is_ranked = rn_port_rank(port) >= 0;
    int rank = is_ranked ? rn_port_rank(port) : (int)fuzz_choose(choices, 5);

    for (int axis = 0; axis < rank; axis++) {
        shape[axis] = is_ranked ? rn_port_size(port, axis) : (int64_t)fuzz_choose(choices, 4);
        if (shape[axis] < 0) {
            char symbol[256];
            rn_dim_print(rn_port_dim(port, axis), symbol, sizeof symbol);
            const char *given = rn_model_metadata(model, symbol);
            shape[axis] = given != NULL ? strtoll(given, NULL, 10) : DEFAULT_SIZE;
            shape[axis] = rn_clamp(shape[axis], 0, INT32_MAX) + growth;
        }
    }
    return feed_of_shape(model, port, shape, rank, choices);
}
