/* Matches the words of --axis, --length and --state with a model's inputs. */
#include "cli/inputs/roles.h"

#include "cli/base/memory.h"
#include "pipeline/base/shape_text.h"

#include <stdlib.h>
#include <string.h>

/* Empty for a fixed size, and for one without a name. */
static short_text symbol_of(rn_dim dim)
{
    short_text name;
    rn_dim_print(dim, name.text, sizeof name.text);

    bool is_named = !rn_dim_get_int(dim, NULL) && strcmp(name.text, "?") != 0;
    return is_named ? name : (short_text){""};
}

bool is_same_symbol(rn_dim left, rn_dim right)
{
    short_text name = symbol_of(left);
    return name.text[0] && strcmp(name.text, symbol_of(right).text) == 0;
}

bool role_names_axis(const char *word, const rn_port *input, int axis)
{
    if (*word && strcmp(word, symbol_of(rn_port_dim(input, axis)).text) == 0) {
        return true;
    }

    size_t length = strlen(rn_port_name(input));
    if (strncmp(word, rn_port_name(input), length) != 0 || word[length] != ':') {
        return false;
    }

    const char *digits = word + length + 1;
    char *end = NULL;
    long index = strtol(digits, &end, 10);
    return end != digits && !*end && (index == axis || index == axis - rn_port_rank(input));
}

int role_time_axis(const stream_settings *streaming, const rn_port *input)
{
    for (size_t i = 0; i < streaming->axes.count && !role_is_state(streaming, input); i++) {
        for (int axis = 0; axis < rn_port_rank(input); axis++) {
            if (role_names_axis(streaming->axes.items[i], input, axis)) {
                return axis;
            }
        }
    }
    return -1;
}

bool role_streams_inputs(const stream_settings *streaming, const rn_model *model)
{
    for (size_t i = 0; i < rn_model_input_count(model); i++) {
        if (role_time_axis(streaming, rn_model_input(model, i)) >= 0) {
            return true;
        }
    }
    return false;
}

bool role_shares_time(const stream_settings *streaming, const rn_model *model, const rn_port *input)
{
    for (size_t i = 0; i < rn_model_input_count(model); i++) {
        const rn_port *other = rn_model_input(model, i);
        int time = role_time_axis(streaming, other);

        for (int axis = 0; time >= 0 && axis < rn_port_rank(input); axis++) {
            if (is_same_symbol(rn_port_dim(input, axis), rn_port_dim(other, time))) {
                return true;
            }
        }
    }
    return false;
}

static bool is_bound_by(const char *word, const rn_port *input)
{
    size_t length = strlen(rn_port_name(input));
    if (strlen(word) <= length) {
        return false;
    }

    const char *tail = word + strlen(word) - length;
    return tail[-1] == '=' && strcmp(tail, rn_port_name(input)) == 0;
}

/* Names may hold equals signs, so the model's names decide where the word splits. */
char *role_split_state(const rn_model *model, const char *word, const char **input)
{
    *input = strrchr(word, '=') + 1;
    for (size_t i = 0; i < rn_model_input_count(model); i++) {
        const rn_port *port = rn_model_input(model, i);
        *input = is_bound_by(word, port) ? rn_port_name(port) : *input;
    }
    return must_exist(strndup(word, strlen(word) - strlen(*input) - 1));
}

bool role_is_state(const stream_settings *streaming, const rn_port *input)
{
    for (size_t i = 0; i < streaming->states.count; i++) {
        if (is_bound_by(streaming->states.items[i], input)) {
            return true;
        }
    }
    return false;
}

bool role_is_length(const stream_settings *streaming, const rn_port *input)
{
    for (size_t i = 0; i < streaming->lengths.count; i++) {
        if (strcmp(streaming->lengths.items[i], rn_port_name(input)) == 0) {
            return true;
        }
    }
    return false;
}
