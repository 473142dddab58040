/* Turns a card's `device`, `dims` and `pins` into the library's options. */
#include "loaders/card/card.h"
#include "loaders/card/pin_value.h"
#include "runnel/device.h"
#include "runnel/load.h"

/*
 * Only the model knows its names and types, so it is loaded on trial: unoptimized, on the CPU and
 * without the caller's pins, but with their memory limit, allocator and custom operators.
 */
static rn_status make_trial_options(const rn_options *options, rn_options **trial)
{
    STATUS_TRY(rn_options_clone(options, trial));
    rn_options_clear_pins(*trial);
    rn_options_set_optimize(*trial, false);
    rn_options_set_device(*trial, NULL);
    return RN_OK;
}

static rn_status check_dims(const rn_card *card, const rn_options *trial, const card_node *dims)
{
    rn_model *plain = NULL;
    rn_status status = rn_card_read_file(card, trial, &plain);
    CARD_EACH (dim, dims) {
        status = status == RN_OK ? rn_card_check_axis(plain, dim->key, dim->place) : status;
    }

    rn_model_free(plain);
    return status;
}

static rn_status apply_dims(const rn_card *card, rn_options *options)
{
    /* The symbols have been checked against the file, but a front end may take their inputs. */
    const rn_card_dim *dim = NULL;
    for (size_t i = 0; (dim = rn_card_dim_at(card, i)) != NULL; i++) {
        STATUS_TRY(rn_options_supply_dim(options, dim->name, dim->size));
    }
    return RN_OK;
}

rn_status rn_card_read_bare(const rn_card *card, const rn_options *options, rn_model **bare)
{
    rn_options *trial = NULL;
    STATUS_TRY(make_trial_options(options, &trial));

    rn_status status = apply_dims(card, trial);
    status = status == RN_OK ? rn_card_read_file(card, trial, bare) : status;
    rn_options_free(trial);
    return status;
}

static rn_status apply_pin(const rn_model *unpinned, const card_node *pin, rn_options *options)
{
    const rn_port *input = rn_model_default_input(unpinned, pin->key);
    if (input == NULL) {
        size_t index = 0;
        STATUS_TRY(rn_card_check_input(unpinned, pin->key, pin->place));
        STATUS_TRY(rn_model_find_input(unpinned, pin->key, &index));
        input = rn_model_input(unpinned, index);
    }

    rn_tensor *value = NULL;
    rn_status status = rn_card_pin_value(pin, input, &value);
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
    rn_status status = rn_card_read_file(card, trial, &unpinned);

    CARD_EACH (pin, pins) {
        status = status == RN_OK ? apply_pin(unpinned, pin, options) : status;
    }

    rn_model_free(unpinned);
    return status;
}

static rn_status apply_all(const rn_card *card, rn_options *trial, rn_options *options)
{
    const card_node *device = rn_card_member(&card->root, "device");
    if (device != NULL) {
        STATUS_TRY(rn_card_locate(device->place, rn_options_suggest_device(options, device->text)));
    }

    const card_node *dims = rn_card_member(&card->root, "dims");
    if (dims != NULL) {
        STATUS_TRY(check_dims(card, trial, dims));
        STATUS_TRY(apply_dims(card, options));

        /* They settle the shapes that plain values fill. */
        STATUS_TRY(apply_dims(card, trial));
    }

    const card_node *pins = rn_card_member(&card->root, "pins");
    return pins != NULL ? apply_inputs(card, trial, pins, options) : RN_OK;
}

rn_status rn_card_apply_pins(const rn_card *card, rn_options *options)
{
    rn_options *trial = NULL;
    STATUS_TRY(make_trial_options(options, &trial));

    rn_status status = apply_all(card, trial, options);
    rn_options_free(trial);
    return status;
}
