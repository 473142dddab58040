/* Planning a model that runs on whole tensors, to see which program it can be. */
#include "codegen/whole.h"

#include "codegen/bounds.h"
#include "codegen/drivers/sized.h"

#include <string.h>

static const rn_largest_size *find_size(const rn_largest_size *sizes, size_t count,
                                        const char *symbol)
{
    while (count > 0 && strcmp(sizes[count - 1].symbol, symbol) != 0) {
        count--;
    }
    return count > 0 ? &sizes[count - 1] : NULL;
}

static rn_status add_sizes_of(const rn_codegen_request *request, size_t input,
                              rn_largest_size *sizes, size_t *count)
{
    const rn_port *port = &request->model->inputs[input];
    const rn_fact *fact = &request->model->main->graph->inputs[input]->fact;
    if (fact->rank == RN_RANK_UNKNOWN) {
        return RN_FAIL(RN_UNSUPPORTED, "input \"%s\" has no shape: export the model with one",
                       port->name);
    }

    for (int axis = 0; axis < fact->rank; axis++) {
        const char *symbol = rn_dim_symbol_name(fact->shape[axis]);
        if (symbol == NULL || find_size(sizes, *count, symbol) != NULL) {
            continue;
        }

        const rn_largest_size *given = find_size(request->largest, request->largest_count, symbol);
        if (given == NULL) {
            return RN_FAIL(RN_BAD_INPUT,
                           "input \"%s\" has the shape %s, so its memory cannot be bounded: fix "
                           "\"%s\" with --dim, give its largest size with --largest, or stream "
                           "along it with --axis",
                           port->name, port->shape_text, symbol);
        }
        sizes[(*count)++] = (rn_largest_size){symbol, given->size};
    }
    return RN_OK;
}

/* In the order in which the inputs have them. */
static rn_status list_sizes(const rn_codegen_request *request, rn_arena *arena, rn_program *program)
{
    size_t input_count = request->model->input_count;
    rn_largest_size *sizes = RN_ARENA_NEW(arena, rn_largest_size, input_count * RN_MAX_RANK);
    if (sizes == NULL) {
        return RN_FAIL_MEMORY();
    }
    program->sizes = sizes;

    for (size_t i = 0; i < request->largest_count; i++) {
        bool is_used = false;
        for (size_t j = 0; j < input_count; j++) {
            const rn_fact *fact = &request->model->main->graph->inputs[j]->fact;
            for (int axis = 0; axis < fact->rank; axis++) {
                is_used |= rn_dim_mentions(fact->shape[axis], request->largest[i].symbol);
            }
        }
        if (!is_used) {
            return RN_FAIL(RN_BAD_INPUT, "no axis of an input that varies is called \"%s\"",
                           request->largest[i].symbol);
        }
    }

    for (size_t i = 0; i < input_count; i++) {
        RN_TRY(add_sizes_of(request, i, sizes, &program->size_count));
    }
    return RN_OK;
}

static rn_status list_ports(const rn_model *model, rn_arena *arena, rn_program *program)
{
    program->input_count = model->input_count;
    program->output_count = model->output_count;
    program->inputs = RN_ARENA_NEW(arena, rn_program_port, model->input_count);
    program->outputs = RN_ARENA_NEW(arena, rn_program_port, model->output_count);
    if (program->inputs == NULL || program->outputs == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < model->input_count; i++) {
        program->inputs[i].port = &model->inputs[i];
    }
    for (size_t i = 0; i < model->output_count; i++) {
        program->outputs[i].port = &model->outputs[i];
    }
    return RN_OK;
}

static rn_status plan_largest(rn_executor *executor, rn_symbols *symbols, rn_arena *arena,
                              rn_program *program)
{
    int64_t *largest = RN_ARENA_NEW(arena, int64_t, program->size_count);
    RN_TRY(largest != NULL ? rn_symbols_init(symbols, program->input_count, arena)
                           : RN_FAIL_MEMORY());

    for (symbols->count = 0; symbols->count < program->size_count; symbols->count++) {
        symbols->names[symbols->count] = program->sizes[symbols->count].symbol;
        largest[symbols->count] = program->sizes[symbols->count].size;
    }
    RN_TRY(rn_sized_bind(executor, symbols, largest));

    for (size_t i = 0; i < program->input_count; i++) {
        const rn_tensor *bound = &executor->slots[i].tensor;
        RN_TRY(rn_tensor_describe(&program->inputs[i].tensor, bound->dtype, bound->shape,
                                  bound->rank));
    }
    return rn_executor_plan(executor);
}

static bool is_fixed(const rn_executor *executor, const rn_program *program)
{
    for (size_t i = 0; i < executor->schedule_length; i++) {
        if (executor->schedule[i]->is_dynamic || executor->schedule[i]->node->body_count > 0) {
            return false;
        }
    }
    return program->size_count == 0;
}

static rn_status make_program(rn_executor *executor, rn_choosing *choosing, rn_arena *arena,
                              rn_program *program)
{
    RN_TRY(plan_largest(executor, &choosing->base.symbols, arena, program));
    return is_fixed(executor, program) ? rn_program_make_fixed(executor, arena, program)
                                       : rn_program_make_sized(executor, choosing, arena, program);
}

rn_status rn_program_make_whole(const rn_codegen_request *request, rn_arena *arena,
                                rn_program *program)
{
    const rn_model *model = request->model;
    *program = (rn_program){.executable = model->main};
    RN_TRY(rn_check_compilable(model->main->graph));
    RN_TRY(list_sizes(request, arena, program));
    RN_TRY(list_ports(model, arena, program));

    rn_choosing choosing = {.base = {.allocator = model->allocator, .machine = model->machine}};
    rn_environment *environment = &choosing.base;
    rn_environment_start_draws(environment);
    RN_TRY(rn_environment_set_threads(environment, 1));

    rn_executor *executor = NULL;
    rn_status status = rn_executor_create(model->main->graph, environment, &executor);
    if (status == RN_OK) {
        status = make_program(executor, &choosing, arena, program);
    }
    rn_executor_free(executor);
    rn_workers_free(environment->machine.workers);
    return status;
}
