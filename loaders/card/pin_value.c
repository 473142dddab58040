/* Makes the tensor that a pin describes, in the dtype of its input. */
#include "loaders/card/pin_value.h"

#include <math.h>
#include <string.h>

enum {
    MAX_RANK = 16,
    MAX_FILLED = 1 << 24,
};

/* A pin's value on its way into a tensor. */
typedef struct {
    const card_node *pin;
    int64_t shape[MAX_RANK];
    int rank;
    rn_dtype dtype;
    char *next; /* where the next element goes */
} pin_builder;

static bool holds_only_integers(const card_node *node)
{
    CARD_EACH (item, node) {
        if (!holds_only_integers(item)) {
            return false;
        }
    }
    return node->kind == NODE_LIST || node->kind == NODE_INTEGER;
}

/* Lists give their own shape. A plain value fills the input's, with 1 where that varies. */
static void choose_shape(const rn_port *input, pin_builder *builder)
{
    for (const card_node *list = builder->pin; list != NULL && list->kind == NODE_LIST;
         list = list->first) {
        builder->shape[builder->rank++] = (int64_t)list->count;
    }

    if (builder->pin->kind != NODE_LIST) {
        for (; builder->rank < rn_port_rank(input); builder->rank++) {
            int64_t size = rn_port_size(input, builder->rank);
            builder->shape[builder->rank] = size < 0 ? 1 : size;
        }
    }
}

static rn_status check_rectangular(const pin_builder *builder, const card_node *node, int axis)
{
    bool is_list = node->kind == NODE_LIST;
    if (is_list != (axis < builder->rank) ||
        (is_list && (int64_t)node->count != builder->shape[axis])) {
        return CARD_MISTAKE(node->place, "the lists of \"%s\" differ in length or depth",
                            builder->pin->key);
    }

    CARD_EACH (item, node) {
        STATUS_TRY(check_rectangular(builder, item, axis + 1));
    }
    return RN_OK;
}

static bool is_float(rn_dtype dtype)
{
    return strstr(rn_dtype_name(dtype), "float") != NULL;
}

static rn_status convert_element(rn_dtype from, void *source, rn_dtype to, void *target)
{
    rn_tensor *given = NULL;
    rn_tensor *converted = NULL;
    STATUS_TRY(rn_tensor_wrap(from, NULL, 0, source, &given));

    rn_status status = rn_tensor_convert(given, to, &converted);
    if (status == RN_OK) {
        memcpy(target, rn_tensor_data(converted), rn_tensor_bytes(converted));
    }

    rn_tensor_free(given);
    rn_tensor_free(converted);
    return status;
}

/* Writes a number in the pin's dtype. Floats may be rounded, but nothing else may change. */
static rn_status write_number(const pin_builder *builder, card_node number)
{
    rn_dtype dtype = builder->dtype;
    STATUS_TRY(number.kind == NODE_INTEGER
                   ? convert_element(RN_I64, &number.integer, dtype, builder->next)
                   : convert_element(RN_F64, &number.real, dtype, builder->next));

    double written = 0;
    STATUS_TRY(convert_element(dtype, builder->next, RN_F64, &written));

    bool is_kept = is_float(dtype) ? isfinite(written) : written == number.real;
    return is_kept ? RN_OK : rn_fail(RN_INVALID_MODEL, "it does not fit");
}

static rn_status write_elements(pin_builder *builder, const card_node *node)
{
    if (node->kind == NODE_LIST) {
        CARD_EACH (item, node) {
            STATUS_TRY(write_elements(builder, item));
        }
        return RN_OK;
    }

    const char *type = rn_dtype_name(builder->dtype);
    if (builder->dtype == RN_STRING) {
        memcpy(builder->next, &(rn_string){node->text, strlen(node->text)}, sizeof(rn_string));
    } else if (node->kind == NODE_TEXT) {
        return CARD_MISTAKE(node->place, "input \"%s\" is %s, and \"%s\" is not a number",
                            builder->pin->key, type, node->text);
    } else {
        rn_status status = write_number(builder, *node);
        if (status != RN_OK) {
            return CARD_FAIL(status, node->place, "input \"%s\" is %s, and cannot be %s: %s",
                             builder->pin->key, type, node->text, rn_last_error());
        }
    }

    builder->next += rn_dtype_size(builder->dtype);
    return RN_OK;
}

static rn_status check_lists(const pin_builder *builder, const rn_port *input)
{
    STATUS_TRY(check_rectangular(builder, builder->pin, 0));

    int rank = rn_port_rank(input);
    bool fits = rank < 0 || rank == builder->rank;
    for (int axis = 0; fits && axis < rank; axis++) {
        int64_t size = rn_port_size(input, axis);
        fits = size < 0 || size == builder->shape[axis];
    }

    return fits ? RN_OK
                : CARD_MISTAKE(builder->pin->place, "the lists of \"%s\" do not have its shape, %s",
                               builder->pin->key, rn_port_shape_text(input));
}

/* A few bytes of a card must not ask for any amount of memory. */
static rn_status check_filled_count(const pin_builder *builder)
{
    double count = 1;
    for (int axis = 0; axis < builder->rank; axis++) {
        count *= (double)builder->shape[axis];
    }

    if (count > MAX_FILLED) {
        return CARD_FAIL(RN_LIMIT, builder->pin->place,
                         "a plain value may fill %d elements, but input \"%s\" has %.0f",
                         MAX_FILLED, builder->pin->key, count);
    }
    return RN_OK;
}

static void repeat_first_element(rn_tensor *tensor)
{
    char *elements = rn_tensor_mutable_data(tensor);
    size_t size = rn_dtype_size(rn_tensor_dtype(tensor));

    for (size_t offset = size; offset < rn_tensor_bytes(tensor); offset += size) {
        memcpy(elements + offset, elements, size);
    }
}

rn_status rn_card_pin_value(const card_node *pin, const rn_port *input, rn_tensor **value)
{
    rn_dtype usual = holds_only_integers(pin) ? RN_I64 : RN_F32;
    rn_dtype declared = rn_port_dtype(input);
    pin_builder builder = {.pin = pin, .dtype = declared != RN_DTYPE_UNKNOWN ? declared : usual};

    choose_shape(input, &builder);
    STATUS_TRY(pin->kind == NODE_LIST ? check_lists(&builder, input)
                                      : check_filled_count(&builder));
    STATUS_TRY(rn_card_locate(pin->place,
                              rn_tensor_create(builder.dtype, builder.shape, builder.rank, value)));
    if (rn_tensor_count(*value) == 0) {
        return RN_OK;
    }

    builder.next = rn_tensor_mutable_data(*value);
    STATUS_TRY(write_elements(&builder, pin));
    if (pin->kind != NODE_LIST) {
        repeat_first_element(*value);
    }
    return RN_OK;
}
