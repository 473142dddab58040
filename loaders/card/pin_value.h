/* The tensor that a pin describes. */
#ifndef RN_CARD_PIN_VALUE_H
#define RN_CARD_PIN_VALUE_H

#include "loaders/card/tree.h"
#include "runnel/model.h"

/*
 * `input` gives the dtype and the shape. Strings are borrowed from the pin. The caller frees
 * `value` whether or not this succeeds.
 */
rn_status rn_card_pin_value(const card_node *pin, const rn_port *input, rn_tensor **value);

#endif
