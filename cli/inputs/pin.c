/* Makes the constant for each --pin, from a number or a file. */
#include "cli/inputs/pin.h"

#include "cli/base/memory.h"
#include "cli/inputs/blank.h"
#include "pipeline/base/element.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    rn_dtype dtype; /* RN_I64 or RN_F64 */
    union {
        int64_t integer;
        double real;
    } value;
} typed_number;

static bool parse_number(const char *word, typed_number *result)
{
    if (strcmp(word, "true") == 0 || strcmp(word, "false") == 0) {
        *result = (typed_number){.dtype = RN_I64, .value.integer = word[0] == 't'};
        return true;
    }

    char *end = NULL;
    errno = 0;
    *result = (typed_number){.dtype = RN_I64, .value.integer = strtoll(word, &end, 10)};
    if (*end || errno != 0) {
        *result = (typed_number){.dtype = RN_F64, .value.real = strtod(word, &end)};
    }
    return end != word && !*end;
}

/* Fills the input's shape, where an axis that varies gets size 1; without an input, a scalar. */
static bool fill(const source_settings *settings, const typed_number *filler, const rn_port *input,
                 rn_tensor **tensor)
{
    rn_tensor *wide = NULL;
    TRY(blank_create((blank_request){.input = input, .dtype = filler->dtype},
                     settings->memory_limit, &wide));

    char *data = rn_tensor_mutable_data(wide);
    for (size_t i = 0; i < rn_tensor_count(wide); i++) {
        memcpy(data + i * sizeof filler->value, &filler->value, sizeof filler->value);
    }

    rn_dtype usual = filler->dtype == RN_F64 ? RN_F32 : RN_I64;
    bool ok = succeeded(rn_elements_convert(wide, input ? rn_port_dtype(input) : usual, tensor));
    rn_tensor_free(wide);
    return ok;
}

static bool apply_pin(const source_settings *settings, const char *word, const rn_model *unpinned,
                      rn_options *options)
{
    input_source source = source_split(unpinned, word);
    const char *value = source.input ? source.value : strchr(word, '=') + 1;
    char *name = must_exist(strndup(word, (size_t)(value - 1 - word)));

    typed_number filler;
    rn_tensor *tensor = NULL;
    bool ok =
        parse_number(value, &filler)
            ? fill(settings, &filler, source.input, &tensor)
            : source_read(settings, value, &(value_request){.name = name}, source.input, &tensor);
    ok = ok && succeeded(rn_options_pin_input(options, name, tensor));

    rn_tensor_free(tensor);
    free(name);
    return ok;
}

bool pins_apply(const source_settings *settings, const word_list *pins, const rn_model *unpinned,
                rn_options *options)
{
    for (size_t i = 0; i < pins->count; i++) {
        const char *word = pins->items[i];
        TRY(apply_pin(settings, word, unpinned, options) || FAIL_WITHIN("--pin %s", word));
    }
    return true;
}
