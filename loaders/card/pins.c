/* Turns a card's `dims` and `pins` into the library's options. */
#include "loaders/card/card.h"
#include "loaders/card/pin_value.h"
#include "runnel/load.h"

#include <string.h>

/*
 * Only the model knows its names and types, so it is loaded on trial: unoptimized and without the
 * caller's pins, but with their memory limit, allocator and custom operators.
 */
static rn_status make_trial_options(const rn_options *options, rn_options **trial)
{
    CARD_TRY(rn_options_clone(options, trial));
    rn_options_clear_pins(*trial);
    rn_options_set_optimize(*trial, false);
    return RN_OK;
}

static rn_status check_dims(const rn_card *card, const rn_options *trial, const card_node *dims)
{
    rn_model *plain = NULL;
    rn_status status = rn_card_read_model(card, trial, &plain);
    CARD_EACH (dim, dims) {
        status = status == RN_OK ? rn_card_check_axis(plain, dim->key, dim->place) : status;
    }

    rn_model_free(plain);
    return status;
}

static rn_status apply_dims(const card_node *dims, rn_options *options)
{
    CARD_EACH (dim, dims) {
        CARD_TRY(rn_options_pin_dim(options, dim->key, dim->integer));
    }
    return RN_OK;
}

typedef struct {
    const rn_card *card;
    const rn_options *trial;
    const rn_model *unpinned;
} pin_context;

/* The model does not list an input that has a default, so only a load tells one from a slip. */
static rn_status check_unlisted(const pin_context *context, const card_node *pin,
                                const rn_tensor *value)
{
    rn_options *options = NULL;
    rn_model *model = NULL;
    CARD_TRY(rn_options_clone(context->trial, &options));

    rn_status status = rn_options_pin_input(options, pin->key, value);
    if (status == RN_OK) {
        status = rn_card_read_model(context->card, options, &model);
    }
    rn_model_free(model);
    rn_options_free(options);

    bool is_unknown = status == RN_BAD_INPUT && strstr(rn_last_error(), "has no input") != NULL;
    return is_unknown ? rn_card_check_input(context->unpinned, pin->key, pin->place) : status;
}

static rn_status apply_pin(const pin_context *context, const card_node *pin, rn_options *options)
{
    size_t index = 0;
    bool is_listed = rn_model_find_input(context->unpinned, pin->key, &index) == RN_OK;
    const rn_port *input = is_listed ? rn_model_input(context->unpinned, index) : NULL;

    rn_tensor *value = NULL;
    rn_status status = rn_card_pin_value(pin, input, &value);
    if (status == RN_OK && !is_listed) {
        status = check_unlisted(context, pin, value);
    }
    if (status == RN_OK) {
        status = rn_card_locate(pin->place, rn_options_pin_input(options, pin->key, value));
    }

    rn_tensor_free(value);
    return status;
}

static rn_status apply_inputs(const rn_card *card, const rn_options *trial, const card_node *pins,
                              rn_options *options)
{
    rn_model *unpinned = NULL;
    rn_status status = rn_card_read_model(card, trial, &unpinned);

    const pin_context context = {card, trial, unpinned};
    CARD_EACH (pin, pins) {
        status = status == RN_OK ? apply_pin(&context, pin, options) : status;
    }

    rn_model_free(unpinned);
    return status;
}

static rn_status apply_all(const rn_card *card, rn_options *trial, rn_options *options)
{
    const card_node *dims = rn_card_member(&card->root, "dims");
    if (dims != NULL) {
        CARD_TRY(check_dims(card, trial, dims));
        CARD_TRY(apply_dims(dims, options));

        /* They settle the shapes that plain values fill. */
        CARD_TRY(apply_dims(dims, trial));
    }

    const card_node *pins = rn_card_member(&card->root, "pins");
    return pins != NULL ? apply_inputs(card, trial, pins, options) : RN_OK;
}

rn_status rn_card_apply_pins(const rn_card *card, rn_options *options)
{
    rn_options *trial = NULL;
    CARD_TRY(make_trial_options(options, &trial));

    rn_status status = apply_all(card, trial, options);
    rn_options_free(trial);
    return status;
}
