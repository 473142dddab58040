/* What to believe of the shapes that a file declares for its inputs, and the caller's pins. */
#include "compiler/import/inputs.h"
#include "runtime/base/ascii.h"

#include <stdio.h>
#include <string.h>

enum {
    NAME_CAPACITY = 512
};

/* What converters write for "unknown". Two axes that have one of these have nothing in common. */
static bool is_placeholder(const char *symbol)
{
    static const char *const placeholders[] = {"",     "?",    "*",       "-1",
                                               "None", "null", "unknown", "unk"};

    for (size_t i = 0; i < RN_COUNT_OF(placeholders); i++) {
        if (rn_ascii_equal_in_any_case(symbol, placeholders[i])) {
            return true;
        }
    }
    return false;
}

/* An axis without a name of its own is called INPUT:INDEX. The index survives a long name. */
static const char *positional_name(const rn_source_port *port, int axis, char name[NAME_CAPACITY])
{
    enum {
        ROOM_FOR_INDEX = 32
    };

    size_t length = strlen(port->name);
    if (length < NAME_CAPACITY - ROOM_FOR_INDEX) {
        snprintf(name, NAME_CAPACITY, "%s:%d", port->name, axis);
    } else {
        snprintf(name, NAME_CAPACITY, "%" PRIx64 ":%d", rn_hash(0, port->name, length), axis);
    }
    return name;
}

static const char *axis_name(const rn_source_port *port, int axis, char name[NAME_CAPACITY])
{
    const char *symbol = port->axes[axis].symbol;
    return is_placeholder(symbol) ? positional_name(port, axis, name) : symbol;
}

static rn_dim axis_dim(const rn_source_port *port, int axis, const rn_options *options,
                       rn_dims *dims)
{
    if (port->axes[axis].size >= 0) {
        return rn_dim_int(port->axes[axis].size);
    }

    char buffer[NAME_CAPACITY];
    const rn_pin *pin = rn_pin_find(options->dim_pins, positional_name(port, axis, buffer));
    pin = pin != NULL ? pin : rn_pin_find(options->dim_pins, axis_name(port, axis, buffer));
    if (pin != NULL) {
        return rn_dim_int(pin->size);
    }

    return rn_dim_symbol(dims, axis_name(port, axis, buffer));
}

static rn_status pin_contents(const rn_source_port *port, const rn_pin *pin, rn_fact *fact)
{
    char shape[NAME_CAPACITY];
    rn_text text = rn_text_over(shape, sizeof shape);
    rn_text_append_shape(&text, fact);

    rn_port wanted = {.name = port->name, .shape_text = shape, .fact = *fact};
    rn_tensor value = pin->tensor;
    RN_TRY(rn_port_fit(&wanted, &value));
    RN_TRY(rn_port_check_contents(&wanted, &value));

    rn_fact_from_tensor(fact, &value);
    return RN_OK;
}

rn_status rn_input_fact(const rn_source_port *port, const rn_options *options, rn_dims *dims,
                        rn_fact *fact)
{
    if (port->rank > RN_MAX_RANK) {
        return RN_FAIL(RN_LIMIT, "input \"%s\" has rank %d, but the limit is %d", port->name,
                       port->rank, RN_MAX_RANK);
    }

    if (port->rank != RN_RANK_UNKNOWN && port->dtype == RN_DTYPE_UNKNOWN) {
        return RN_FAIL(RN_INVALID_MODEL, "input \"%s\" has a shape but no element type",
                       port->name);
    }

    *fact = (rn_fact){.dtype = port->dtype, .rank = port->rank, .items = port->items};
    for (int axis = 0; axis < port->rank; axis++) {
        fact->shape[axis] = axis_dim(port, axis, options, dims);
    }
    RN_TRY(rn_dims_status(dims));

    rn_status status = rn_fact_check_size(fact);
    if (status != RN_OK) {
        return RN_FAIL_WITHIN(status, "input \"%s\"", port->name);
    }

    const rn_pin *pin = rn_pin_find(options->input_pins, port->name);
    return pin != NULL ? pin_contents(port, pin, fact) : RN_OK;
}

/* Whether an input has a varying axis called `name`. Lists the names that it passes. */
static bool has_axis(const rn_source_graph *graph, const char *name, rn_text *names)
{
    for (size_t i = 0; i < graph->input_count; i++) {
        const rn_source_port *port = &graph->inputs[i];

        for (int axis = 0; axis < port->rank; axis++) {
            char buffer[NAME_CAPACITY];
            if (port->axes[axis].size >= 0) {
                continue;
            }
            if (strcmp(positional_name(port, axis, buffer), name) == 0 ||
                strcmp(axis_name(port, axis, buffer), name) == 0) {
                return true;
            }

            char quoted[NAME_CAPACITY + 2];
            snprintf(quoted, sizeof quoted, "\"%s\"", axis_name(port, axis, buffer));
            if (strstr(names->buffer, quoted) == NULL) {
                rn_text_append(names, "%s%s", names->length > 0 ? ", " : "", quoted);
            }
        }
    }
    return false;
}

static bool has_input(const rn_source_graph *graph, const char *name, rn_text *names)
{
    for (size_t i = 0; i < graph->input_count; i++) {
        if (strcmp(graph->inputs[i].name, name) == 0) {
            return true;
        }
        rn_text_append(names, "%s\"%s\"", i > 0 ? ", " : "", graph->inputs[i].name);
    }
    return false;
}

rn_status rn_check_pins(const rn_source_graph *graph, const rn_options *options)
{
    char known[RN_MESSAGE_CAPACITY / 2];

    for (const rn_pin *pin = options->dim_pins; pin != NULL; pin = pin->next) {
        rn_text names = rn_text_over(known, sizeof known);
        if (!pin->may_be_unused && !has_axis(graph, pin->name, &names)) {
            return RN_FAIL(RN_BAD_INPUT, "the model has no symbol \"%s\" to pin; it has %s",
                           pin->name, names.length > 0 ? known : "none");
        }
    }

    for (const rn_pin *pin = options->input_pins; pin != NULL; pin = pin->next) {
        rn_text names = rn_text_over(known, sizeof known);
        if (!has_input(graph, pin->name, &names)) {
            return RN_FAIL(RN_BAD_INPUT, "the model has no input \"%s\" to pin; it has %s",
                           pin->name, names.length > 0 ? known : "none");
        }
    }
    return RN_OK;
}
