/* Fixes a model's symbols by its sample inputs. */
#include "cli/binding/fixing.h"

#include "cli/base/memory.h"
#include "cli/base/names.h"
#include "cli/base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* For the caller to free. */
static char *symbol_of(const rn_port *input, int axis)
{
    rn_dim dim = rn_port_dim(input, axis);
    size_t size = rn_dim_print(dim, NULL, 0) + 1;
    char *symbol = allocate_array(size, 1);
    rn_dim_print(dim, symbol, size);
    return symbol;
}

static const size_setting *find(const setting_list *settings, const char *name)
{
    for (size_t i = 0; i < settings->count; i++) {
        if (strcmp(settings->items[i].name, name) == 0) {
            return &settings->items[i];
        }
    }
    return NULL;
}

static bool fix_by_sample(const char *symbol, int64_t size, setting_list *dims)
{
    const size_setting *fixed = find(dims, symbol);
    if (!fixed) {
        settings_add(dims, symbol, size);
    }
    return !fixed || fixed->size == size ||
           FAIL("the inputs give \"%s\" the sizes %" PRId64 " and %" PRId64
                ", but a compiled model has one for each name",
                symbol, fixed->size, size);
}

static void fix_batch(const char *symbol, setting_list *dims)
{
    if (!find(dims, symbol)) {
        PRINT_NOTE("\"%s\" is taken to be a batch of 1; --dim or --largest gives another", symbol);
        settings_add(dims, symbol, 1);
    }
}

static bool fix_input(const rn_port *input, const rn_tensor *sample, const setting_list *largest,
                      setting_list *dims)
{
    bool ok = true;
    for (int axis = 0; ok && axis < rn_port_rank(input); axis++) {
        char *symbol = symbol_of(input, axis);
        bool is_open = rn_port_size(input, axis) < 0 && !find(largest, symbol);

        if (is_open && sample && axis < rn_tensor_rank(sample)) {
            ok = fix_by_sample(symbol, rn_tensor_shape(sample)[axis], dims);
        } else if (is_open && axis == 0 && rn_port_rank(input) > 1) {
            fix_batch(symbol, dims);
        }
        free(symbol);
    }
    return ok;
}

/* Inputs with a sample go first, so that it decides a batch that they share with others. */
static bool fix_all(const cli_runner *runner, const setting_list *largest, setting_list *dims)
{
    size_t count = rn_model_input_count(runner->model);
    for (size_t i = count; i < names_feedable_count(runner->model); i++) {
        TRY(!runner->inputs[i] ||
            FAIL("input \"%s\" has a default, which a compiled model keeps: change it with --pin",
                 rn_port_name(names_feedable(runner->model, i))));
    }

    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < count; i++) {
            const rn_tensor *sample = runner->inputs[i];
            TRY((sample != NULL) != (round == 0) ||
                fix_input(rn_model_input(runner->model, i), sample, largest, dims));
        }
    }
    return true;
}

bool fixing_choose_dims(model_settings model, const input_settings *inputs,
                        const setting_list *largest, setting_list *dims)
{
    model.optimizes = false;

    cli_runner runner;
    bool ok = runner_open(&model, &runner) && inputs_bind_files(inputs, &runner) &&
              fix_all(&runner, largest, dims);
    runner_close(&runner);
    return ok;
}
