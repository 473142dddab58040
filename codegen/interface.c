/* Writing the parts of the templates that follow from a model's ports, and from its target. */
#include "codegen/interface.h"

#include "codegen/names.h"

#include <string.h>

typedef struct {
    const rn_program_port *ports;
    rn_c_name *names;
    size_t count;
    bool is_input;
} port_list;

typedef struct {
    const rn_codegen_request *request;
    const rn_target *target;
    const rn_program *program;
    char upper_name[RN_LONGEST_NAME + 1];
    port_list sides[2]; /* the inputs, and the outputs */
    rn_c_name *size_names;
} model_view;

/* What C has no type for is passed as its bits. */
static const char *c_type_of(rn_dtype dtype)
{
    static const char *const types[] = {
        [RN_F32] = "float",    [RN_F64] = "double",  [RN_BOOL] = "bool",   [RN_I8] = "int8_t",
        [RN_I16] = "int16_t",  [RN_I32] = "int32_t", [RN_I64] = "int64_t", [RN_U32] = "uint32_t",
        [RN_U64] = "uint64_t", [RN_I4] = "int8_t",   [RN_I2] = "int8_t",
    };

    if ((size_t)dtype < RN_COUNT_OF(types) && types[dtype] != NULL) {
        return types[dtype];
    }
    return rn_dtype_size(dtype) == sizeof(uint16_t) ? "uint16_t" : "uint8_t";
}

static void describe_timing(rn_text *text, const port_list *side, const rn_program_port *port)
{
    if (port->frames == 0) {
        rn_text_append(text, ", of which there are only so many");
    } else if (!side->is_input || port->frames != port->per) {
        rn_text_append(text, ", %" PRId64 " for every %" PRId64 " of the first input", port->frames,
                       port->per);
    }

    if (port->lookahead < 0) {
        rn_text_append(text, ".\n * It comes at the flush");
    } else if (port->lookahead > 0) {
        rn_text_append(text, ".\n * It waits for up to %" PRId64 " more of those", port->lookahead);
    }
}

static void describe_port(rn_text *text, const port_list *side, const rn_program_port *port)
{
    static const char *const introductions[] = {
        [RN_PORT_WHOLE] = "",
        [RN_PORT_FRAMES] = "frames of ",
        [RN_PORT_STATIC] = "a static ",
    };

    rn_text_append(text, "\n/* ");
    rn_text_append_c_string(text, port->port->name);
    rn_text_append(text, ": %s%s ", introductions[port->kind], rn_dtype_name(port->tensor.dtype));
    rn_text_append_sizes(text, port->tensor.shape, port->tensor.rank);

    if (port->kind == RN_PORT_FRAMES) {
        describe_timing(text, side, port);
    } else if (port->kind == RN_PORT_WHOLE && !rn_fact_is_fixed(&port->port->fact)) {
        rn_text_append(text, " at most, as it is ");
        rn_text_append_c_string(text, port->port->shape_text);
    }
    rn_text_append(text, ". */\n");
}

static void write_port_macros(rn_text *text, const void *context)
{
    const model_view *view = context;

    for (const port_list *side = view->sides; side < view->sides + 2; side++) {
        const char *kind = side->is_input ? "INPUT" : "OUTPUT";
        for (size_t i = 0; i < side->count; i++) {
            if (side->ports[i].kind != RN_PORT_INTERNAL) {
                describe_port(text, side, &side->ports[i]);
                rn_text_append(text, "#define %s_%s_%s %zu\n#define %s_SIZE_OF_%s_%s %zu\n",
                               view->upper_name, kind, side->names[i].upper, i, view->upper_name,
                               kind, side->names[i].upper, rn_tensor_count(&side->ports[i].tensor));
            }
        }
    }
}

static void write_model_macros(rn_text *text, const void *context)
{
    const model_view *view = context;
    const rn_program *program = view->program;
    const char *name = view->upper_name;

    rn_text_append(text, "#define %s_INPUTS %zu\n#define %s_OUTPUTS %zu\n", name,
                   program->input_count, name, program->output_count);
    if (view->request->sample_rate > 0) {
        rn_text_append(text, "#define %s_SAMPLE_RATE %d\n", name, view->request->sample_rate);
    }
    for (size_t i = 0; i < program->size_count; i++) {
        rn_text_append(text, "#define %s_LARGEST_%s %" PRId64 "\n", name, view->size_names[i].upper,
                       program->sizes[i].size);
    }
}

/* Those of `run` on whole tensors, after the state. */
static void write_parameters(rn_text *text, const void *context)
{
    const model_view *view = context;

    for (size_t i = 0; i < view->program->size_count; i++) {
        rn_text_append(text, ",\n    int64_t size_%s", view->size_names[i].lower);
    }
    for (const port_list *side = view->sides; side < view->sides + 2; side++) {
        for (size_t i = 0; i < side->count; i++) {
            rn_text_append(text, ",\n    %s%s *%s_%s", side->is_input ? "const " : "",
                           c_type_of(side->ports[i].tensor.dtype), side->is_input ? "in" : "out",
                           side->names[i].lower);
        }
    }
}

static void write_size_arguments(rn_text *text, const void *context)
{
    const model_view *view = context;
    for (size_t i = 0; i < view->program->size_count; i++) {
        rn_text_append(text, "size_%s, ", view->size_names[i].lower);
    }
}

static void write_port_arguments(rn_text *text, const void *context)
{
    const model_view *view = context;
    for (const port_list *side = view->sides; side < view->sides + 2; side++) {
        for (size_t i = 0; i < side->count; i++) {
            rn_text_append(text, "%s_%s, ", side->is_input ? "(void *)in" : "out",
                           side->names[i].lower);
        }
    }
}

/* For the program that filters: the largest sizes, and then an element of its table for each port.
 */
static void write_main_arguments(rn_text *text, const void *context)
{
    const model_view *view = context;
    for (size_t i = 0; i < view->program->size_count; i++) {
        rn_text_append(text, ", %" PRId64, view->program->sizes[i].size);
    }
    for (const port_list *side = view->sides; side < view->sides + 2; side++) {
        for (size_t i = 0; i < side->count; i++) {
            rn_text_append(text, ", %s[%zu].data", side->is_input ? "inputs" : "outputs", i);
        }
    }
}

/* Inputs that take turns have a frame of the signal each, so that a signal may end anywhere. */
static int64_t frames_of_turn(const rn_program *program)
{
    const rn_program_port *first = NULL;
    for (size_t i = 0; i < program->input_count; i++) {
        if (program->inputs[i].kind == RN_PORT_FRAMES && first != NULL) {
            return first->per;
        }
        first = program->inputs[i].kind == RN_PORT_FRAMES ? &program->inputs[i] : first;
    }
    return program->hop;
}

/* The rows of that table. */
static void write_main_rows(rn_text *text, const model_view *view, const port_list *side)
{
    for (size_t i = 0; i < side->count; i++) {
        const rn_program_port *port = &side->ports[i];
        bool moves = port->kind == RN_PORT_WHOLE || port->kind == RN_PORT_FRAMES;
        size_t count = 1;
        if (port->kind == RN_PORT_FRAMES && port->frames > 0) {
            count = (size_t)rn_ceil_div(frames_of_turn(view->program) * port->frames, port->per);
        }

        rn_text_append(text, "    {");
        rn_text_append_c_string(text, port->port->name);
        rn_text_append(text, ", (%s[%zu]){0}, %zu, %zu},\n", c_type_of(port->tensor.dtype),
                       RN_MAX(moves ? count * rn_tensor_count(&port->tensor) : 0, 1),
                       moves ? rn_tensor_bytes(&port->tensor) : 0, moves ? count : 0);
    }
}

static void write_main_inputs(rn_text *text, const void *context)
{
    write_main_rows(text, context, &((const model_view *)context)->sides[0]);
}

static void write_main_outputs(rn_text *text, const void *context)
{
    write_main_rows(text, context, &((const model_view *)context)->sides[1]);
}

static void write_state_size(rn_text *text, const void *context)
{
    rn_text_append(text, "%zu", ((const model_view *)context)->program->memory.state);
}

static void write_scratch_size(rn_text *text, const void *context)
{
    rn_text_append(text, "%zu", ((const model_view *)context)->program->memory.scratch);
}

static void write_hop(rn_text *text, const void *context)
{
    rn_text_append(text, "%" PRId64, ((const model_view *)context)->program->hop);
}

static void write_target_check(rn_text *text, const void *context)
{
    const rn_target *target = ((const model_view *)context)->target;
    if (target->condition != NULL) {
        rn_text_append(text, "#if !%s\n#error \"This model was compiled for %s.\"\n#endif\n",
                       target->condition, target->name);
    }
    if (target->header != NULL) {
        rn_text_append(text, "#include <%s>\n", target->header);
    }
}

/* Only the kernels may use what the processor might lack, so that `init` can find that out. */
static void write_features_on(rn_text *text, const void *context)
{
    const rn_target *target = ((const model_view *)context)->target;
    if (target->gcc_features != NULL) {
        rn_text_append(text,
                       "#ifdef __clang__\n"
                       "#pragma clang attribute push(__attribute__((target(\"%s\"))), "
                       "apply_to = function)\n"
                       "#else\n#pragma GCC push_options\n#pragma GCC target(\"%s\")\n#endif\n",
                       target->clang_features, target->gcc_features);
    }
}

static void write_features_off(rn_text *text, const void *context)
{
    if (((const model_view *)context)->target->gcc_features != NULL) {
        rn_text_append(text, "#ifdef __clang__\n#pragma clang attribute pop\n"
                             "#else\n#pragma GCC pop_options\n#endif\n");
    }
}

static void write_processor_test(rn_text *text, const void *context)
{
    const rn_target *target = ((const model_view *)context)->target;
    bool can_tell = target->processor != NULL && strcmp(target->processor, "x86_64") == 0;
    rn_text_append(text, "%s",
                   can_tell ? "(frozen_0->kernels->needs & ~rn_cpu_features()) == 0" : "true");
}

static const struct {
    const char *name;
    rn_write_fn *write;
} writers[] = {
    {"port_macros", write_port_macros},
    {"model_macros", write_model_macros},
    {"parameters", write_parameters},
    {"size_arguments", write_size_arguments},
    {"port_arguments", write_port_arguments},
    {"main_arguments", write_main_arguments},
    {"main_inputs", write_main_inputs},
    {"main_outputs", write_main_outputs},
    {"state_size", write_state_size},
    {"scratch_size", write_scratch_size},
    {"hop", write_hop},
    {"target_check", write_target_check},
    {"features_on", write_features_on},
    {"features_off", write_features_off},
    {"processor_test", write_processor_test},
};

static rn_status name_all(model_view *view, rn_arena *arena)
{
    for (port_list *side = view->sides; side < view->sides + 2; side++) {
        side->names = RN_ARENA_NEW(arena, rn_c_name, side->count);
        RN_TRY(side->names != NULL ? RN_OK : RN_FAIL_MEMORY());
        for (size_t i = 0; i < side->count; i++) {
            rn_c_name_add(side->names, i, side->ports[i].port->name);
        }
    }

    view->size_names = RN_ARENA_NEW(arena, rn_c_name, view->program->size_count);
    RN_TRY(view->size_names != NULL ? RN_OK : RN_FAIL_MEMORY());
    for (size_t i = 0; i < view->program->size_count; i++) {
        rn_c_name_add(view->size_names, i, view->program->sizes[i].symbol);
    }

    rn_copy_in_upper_case(view->upper_name, view->request->name);
    return RN_OK;
}

rn_status rn_interface_fields(const rn_codegen_request *request, const rn_target *target,
                              const rn_program *program, rn_arena *arena,
                              const rn_named_text **fields)
{
    model_view view = {
        request,
        target,
        program,
        .sides = {{program->inputs, .count = program->input_count, .is_input = true},
                  {program->outputs, .count = program->output_count}},
    };
    RN_TRY(name_all(&view, arena));

    const rn_named_text plain[] = {
        {"signature", RN_CODEGEN_SIGNATURE},
        {"name", request->name},
        {"NAME", rn_arena_copy_string(arena, view.upper_name)},
        {"target", target->name},
        {"optimization", target->is_for_size ? "Os" : "O2"},
    };
    size_t count = RN_COUNT_OF(plain) + RN_COUNT_OF(writers);
    rn_named_text *list = RN_ARENA_NEW(arena, rn_named_text, count + 1);
    RN_TRY(list != NULL ? RN_OK : RN_FAIL_MEMORY());

    memcpy(list + RN_COUNT_OF(writers), plain, sizeof plain);
    for (size_t i = 0; i < RN_COUNT_OF(writers); i++) {
        list[i] = (rn_named_text){writers[i].name, rn_text_render(arena, writers[i].write, &view)};
    }
    for (size_t i = 0; i < count; i++) {
        RN_TRY(list[i].text != NULL ? RN_OK : RN_FAIL_MEMORY());
    }

    *fields = list;
    return RN_OK;
}
