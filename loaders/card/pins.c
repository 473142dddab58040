/* Turns a card's `dims` and `pins` into the library's options. */
#include "loaders/card/card.h"

#include <math.h>
#include <string.h>

enum {
    MAX_RANK = 16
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

    if (builder->pin->kind != NODE_LIST && input != NULL) {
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
        CARD_TRY(check_rectangular(builder, item, axis + 1));
    }
    return RN_OK;
}

/* Writes a number in the pin's dtype. Floats may be rounded, but nothing else may change. */
static rn_status write_number(const pin_builder *builder, card_node number)
{
    bool is_integer = number.kind == NODE_INTEGER;
    void *value = is_integer ? (void *)&number.integer : (void *)&number.real;

    rn_tensor *wide = NULL;
    rn_tensor *narrow = NULL;
    rn_tensor *back = NULL;
    rn_status status = rn_tensor_wrap(is_integer ? RN_I64 : RN_F64, NULL, 0, value, &wide);
    status = status == RN_OK ? rn_tensor_convert(wide, builder->dtype, &narrow) : status;
    status = status == RN_OK ? rn_tensor_convert(narrow, RN_F64, &back) : status;

    if (status == RN_OK) {
        memcpy(builder->next, rn_tensor_data(narrow), rn_tensor_bytes(narrow));

        const char *type = rn_dtype_name(builder->dtype);
        double kept = *(const double *)rn_tensor_data(back);
        if (strstr(type, "float") != NULL ? !isfinite(kept) : kept != number.real) {
            status = rn_fail(RN_INVALID_MODEL, "it does not fit");
        }
    }

    rn_tensor_free(wide);
    rn_tensor_free(narrow);
    rn_tensor_free(back);
    return status;
}

static rn_status write_elements(pin_builder *builder, const card_node *node)
{
    if (node->kind == NODE_LIST) {
        CARD_EACH (item, node) {
            CARD_TRY(write_elements(builder, item));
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

/* `input` is NULL for one that the model does not list. The caller frees `value` either way. */
static rn_status make_value(const card_node *pin, const rn_port *input, rn_tensor **value)
{
    rn_dtype usual = holds_only_integers(pin) ? RN_I64 : RN_F32;
    pin_builder builder = {.pin = pin, .dtype = input != NULL ? rn_port_dtype(input) : usual};

    choose_shape(input, &builder);
    if (pin->kind == NODE_LIST) {
        CARD_TRY(check_rectangular(&builder, pin, 0));
    }
    CARD_TRY(rn_card_locate(pin->place,
                            rn_tensor_create(builder.dtype, builder.shape, builder.rank, value)));

    builder.next = rn_tensor_mutable_data(*value);
    const char *end = builder.next + rn_tensor_bytes(*value);
    while (builder.next < end) {
        CARD_TRY(write_elements(&builder, pin));
    }
    return RN_OK;
}

static rn_status apply_dims(const card_node *dims, rn_options *options)
{
    CARD_EACH (dim, dims) {
        CARD_TRY(rn_options_pin_dim(options, dim->key, dim->integer));
    }
    return RN_OK;
}

/* Loads the model as quickly as can be, with these dims and this pin. Any of them may be NULL. */
static rn_status probe(const rn_card *card, const card_node *dims, const char *name,
                       const rn_tensor *value, rn_model **model)
{
    rn_options *options = NULL;
    CARD_TRY(rn_options_create(&options));
    rn_options_set_optimize(options, false);

    rn_status status = apply_dims(dims, options);
    if (status == RN_OK && name != NULL) {
        status = rn_options_pin_input(options, name, value);
    }

    status = status == RN_OK ? rn_card_read_model(card, options, model) : status;
    rn_options_free(options);
    return status;
}

static rn_status check_shape(const card_node *pin, const rn_port *input, const rn_tensor *value)
{
    bool fits = rn_port_rank(input) < 0 || rn_port_rank(input) == rn_tensor_rank(value);
    for (int axis = 0; fits && axis < rn_port_rank(input); axis++) {
        int64_t size = rn_port_size(input, axis);
        fits = size < 0 || size == rn_tensor_shape(value)[axis];
    }

    return fits ? RN_OK
                : CARD_MISTAKE(pin->place, "the lists of \"%s\" do not have its shape, %s",
                               pin->key, rn_port_shape_text(input));
}

/* The model does not list an input that has a default, so only a load tells one from a slip. */
static rn_status check_unlisted(const rn_card *card, const rn_model *unpinned, const card_node *pin,
                                const rn_tensor *value)
{
    rn_model *trial = NULL;
    rn_status status = probe(card, NULL, pin->key, value, &trial);
    rn_model_free(trial);

    bool is_unknown = status == RN_BAD_INPUT && strstr(rn_last_error(), "has no input") != NULL;
    return is_unknown ? rn_card_check_input(unpinned, pin->key, pin->place) : status;
}

static rn_status apply_pin(const rn_card *card, const rn_model *unpinned, const card_node *pin,
                           rn_options *options)
{
    size_t index = 0;
    bool is_listed = rn_model_find_input(unpinned, pin->key, &index) == RN_OK;
    const rn_port *input = is_listed ? rn_model_input(unpinned, index) : NULL;

    rn_tensor *value = NULL;
    rn_status status = make_value(pin, input, &value);
    if (status == RN_OK) {
        status =
            is_listed ? check_shape(pin, input, value) : check_unlisted(card, unpinned, pin, value);
    }
    if (status == RN_OK) {
        status = rn_card_locate(pin->place, rn_options_pin_input(options, pin->key, value));
    }

    rn_tensor_free(value);
    return status;
}

static rn_status check_dims(const rn_card *card, const card_node *dims)
{
    rn_model *plain = NULL;
    rn_status status = probe(card, NULL, NULL, NULL, &plain);
    CARD_EACH (dim, dims) {
        status = status == RN_OK ? rn_card_check_axis(plain, dim->key, dim->place) : status;
    }

    rn_model_free(plain);
    return status;
}

/* The dims settle the shapes that plain values fill. */
static rn_status apply_inputs(const rn_card *card, const card_node *dims, const card_node *pins,
                              rn_options *options)
{
    rn_model *unpinned = NULL;
    rn_status status = probe(card, dims, NULL, NULL, &unpinned);
    CARD_EACH (pin, pins) {
        status = status == RN_OK ? apply_pin(card, unpinned, pin, options) : status;
    }

    rn_model_free(unpinned);
    return status;
}

rn_status rn_card_apply_pins(const rn_card *card, rn_options *options)
{
    const card_node *dims = rn_card_member(&card->root, "dims");
    const card_node *pins = rn_card_member(&card->root, "pins");

    if (dims != NULL) {
        CARD_TRY(check_dims(card, dims));
        CARD_TRY(apply_dims(dims, options));
    }
    return pins != NULL ? apply_inputs(card, dims, pins, options) : RN_OK;
}
