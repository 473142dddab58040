/* Makes up shapes and values for a model's inputs. */
#include "cli/binding/seeded.h"

#include "cli/arguments/card_sections.h"
#include "cli/base/excerpt.h"
#include "cli/base/text.h"
#include "cli/inputs/blank.h"
#include "cli/inputs/roles.h"
#include "pipeline/base/element.h"

#include <stdlib.h>

enum {
    BATCH_SIZE = 1,
    WAVEFORM_SIZE = 16000,
    OTHER_SIZE = 128,
};

/* A batch is the first of several axes, in this input or under the same name in another. */
static bool is_batch(const rn_model *model, const rn_port *input, int axis)
{
    for (size_t i = 0; i < rn_model_input_count(model); i++) {
        const rn_port *other = rn_model_input(model, i);
        if (rn_port_rank(other) > 1 &&
            is_same_symbol(rn_port_dim(other, 0), rn_port_dim(input, axis))) {
            return true;
        }
    }
    return axis == 0 && rn_port_rank(input) > 1;
}

bool seeded_is_waveform(const rn_model *model, const rn_port *input, int axis)
{
    for (int other = 0; other < rn_port_rank(input); other++) {
        int64_t size = rn_port_size(input, other);
        TRY(other == axis || size == 1 || (size < 0 && is_batch(model, input, other)));
    }
    return element_kind_of(rn_port_dtype(input)) == ELEMENT_FLOAT;
}

typedef struct {
    const cli_arguments *arguments;
    const rn_model *model;
} seeding_job;

static int64_t choose_size(const void *context, const rn_port *input, int axis)
{
    const seeding_job *job = context;

    int64_t by_card = card_input_size(job->arguments, input, axis);
    if (by_card > 0) {
        return by_card;
    }
    if (is_batch(job->model, input, axis)) {
        return BATCH_SIZE;
    }

    /* Models of sound refuse a handful of samples. */
    return seeded_is_waveform(job->model, input, axis) ? WAVEFORM_SIZE : OTHER_SIZE;
}

static bool make_input(const seeding_job *job, const rn_port *input, rn_tensor **tensor)
{
    const char *name = rn_port_name(input);
    TRY(rn_port_rank(input) >= 0 || FAIL("input \"%s\" has no shape; give it with -i", name));
    TRY(element_kind_of(rn_port_dtype(input)) != ELEMENT_UNKNOWN ||
        FAIL("input \"%s\" is %s, which cannot be made up; give it with -i", name,
             rn_port_type_text(input)));

    rn_tensor *values = NULL;
    TRY(blank_create(job->arguments, (blank_request){input, RN_F32, choose_size, job}, &values));

    /* One is safe as an index, a mask and a divisor. */
    bool is_float = element_kind_of(rn_port_dtype(input)) == ELEMENT_FLOAT;
    float *data = rn_tensor_mutable_data(values);
    for (size_t i = 0; i < rn_tensor_count(values); i++) {
        data[i] = is_float ? (float)(2 * drand48() - 1) : 1;
    }

    bool ok = succeeded(rn_tensor_convert(values, rn_port_dtype(input), tensor));
    rn_tensor_free(values);
    return ok;
}

bool seeded_bind_inputs(const cli_arguments *arguments, cli_runner *runner)
{
    const seeding_job job = {arguments, runner->model};
    srand48(1);

    for (size_t i = 0; i < rn_model_input_count(runner->model); i++) {
        const rn_port *input = rn_model_input(runner->model, i);
        if (role_is_state(arguments, input)) {
            continue;
        }

        rn_tensor *tensor = NULL;
        TRY(make_input(&job, input, &tensor));
        PRINT_NOTE("input \"%s\" is made up, with shape %s; --dim or -i changes that",
                   rn_port_name(input), excerpt_shape(tensor).text);
        TRY(runner_bind(runner, i, tensor));
    }
    return true;
}
