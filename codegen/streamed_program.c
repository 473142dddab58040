/* Making a streamed program: rehearsing an open stream on silence, and measuring what it took. */
#include "codegen/bounds.h"
#include "codegen/drivers/streamed.h"
#include "codegen/drivers/whole_signal.h"
#include "codegen/needs.h"
#include "runtime/graph/propagate.h"
#include "runtime/stream/plan/frozen.h"
#include "runtime/tensor/frozen.h"

enum {
    /* On zeros, a Loop may never end. */
    LONGEST_PUSH_SECONDS = 60,

    /* Each count of periods up to this is rehearsed, since it has segments of its own. */
    FEW_PERIODS = 32,
};

static void list_program(rn_members *members, const void *object)
{
    const rn_streamed_program *program = object;
    const rn_stream_plan *plan = program->plan;
    RN_LIST_POINTER(members, program, kernels, &rn_kernels_type, 1);
    RN_LIST_POINTER(members, program, plan, &rn_stream_plan_type, 1);
    RN_LIST_POINTER(members, program, first_values, &rn_tensor_type, plan->setup->input_count);
    RN_LIST_NUMBER(members, program, scratch);
    RN_LIST_POINTER(members, program, plan_sizes, &rn_size_type, plan->stage_count);
    RN_LIST_POINTER(members, program, executors, &rn_executor_needs_type, program->executor_count);
    RN_LIST_NUMBER(members, program, executor_count);
}

static const rn_type program_type = RN_STRUCT_TYPE(rn_streamed_program, list_program);

typedef struct {
    rn_stream *stream;
    rn_arena *arena;
    rn_program *program;
    rn_executor **executors; /* as rn_streamed_program lists their needs */
    int executor_count;
} making;

static rn_status list_executors(making *job)
{
    rn_stream *stream = job->stream;
    const rn_stream_plan *plan = stream->plan;
    if (plan->setup->runs_in_steps) {
        job->executors = &stream->executor;
        job->executor_count = 1;
        return RN_OK;
    }

    size_t count = 0;
    for (int i = 0; i < plan->stage_count; i++) {
        count += (size_t)plan->stages[i].node->body_count;
    }
    job->executors = RN_ARENA_NEW(job->arena, rn_executor *, count);
    RN_TRY(job->executors != NULL ? RN_OK : RN_FAIL_MEMORY());

    for (int i = 0; i < plan->stage_count; i++) {
        const rn_node *node = plan->stages[i].node;
        for (int j = 0; j < node->body_count; j++) {
            rn_executor **body = &stream->calls[i].bodies[j];
            if (*body == NULL) {
                RN_TRY(rn_executor_create(node->bodies[j], &stream->environment, body));
            }
            job->executors[job->executor_count++] = *body;
        }
    }
    return RN_OK;
}

static bool is_zeros(const char *bytes, size_t size)
{
    while (size > 0 && bytes[size - 1] == 0) {
        size--;
    }
    return size == 0;
}

static rn_tensor first_value_of(const rn_stream *stream, size_t input)
{
    const rn_input_setup *setup = &stream->plan->setup->inputs[input];
    rn_tensor value = setup->shape;
    value.data = rn_first_value(stream, input);

    bool has_none =
        setup->role == RN_ROLE_STREAMED || is_zeros(value.data, rn_tensor_bytes(&value));
    return has_none ? (rn_tensor){0} : value;
}

/* That a model refuses a length, or fills its cache, is no fault. */
static rn_status run_silence(const making *job, int64_t length)
{
    const rn_stream_plan *plan = job->stream->plan;
    size_t input_count = plan->model->input_count;
    size_t output_count = plan->model->output_count;

    rn_arena work = {.allocator = job->arena->allocator};
    const void **inputs = RN_ARENA_NEW(&work, const void *, input_count);
    size_t *counts = RN_ARENA_NEW(&work, size_t, 2 * input_count + output_count);
    void **outputs = RN_ARENA_NEW(&work, void *, output_count);
    bool has_memory = inputs != NULL && counts != NULL && outputs != NULL;

    for (size_t i = 0; has_memory && i < input_count; i++) {
        if (plan->inputs[i].frame != NULL) {
            counts[i] = (size_t)(length * plan->setup->inputs[i].hop);
            inputs[i] = rn_arena_allocate(&work, counts[i], rn_tensor_bytes(plan->inputs[i].frame));
            has_memory = inputs[i] != NULL;
        }
    }

    rn_status status = RN_FAIL_MEMORY();
    if (has_memory) {
        rn_whole_signal signal = {inputs, counts, outputs, .taken = counts + input_count,
                                  .pulled = counts + 2 * input_count};
        status = rn_stream_run_whole(job->stream, &signal);
    }
    rn_arena_release(&work);
    return status == RN_BAD_INPUT || status == RN_LIMIT ? RN_OK : status;
}

/* For its executors. */
static bool do_shapes_vary(const rn_stream_plan *plan)
{
    return plan->has_cache || !plan->setup->runs_in_steps;
}

/* In units of the promised modulus. It is long enough for every stage to get under way. */
static int64_t longest_rehearsal(const rn_stream_plan *plan)
{
    int64_t lookahead = 0;
    for (size_t i = 0; i < plan->model->output_count; i++) {
        lookahead = RN_MAX(lookahead, plan->outputs[i].lookahead);
    }

    int64_t frames = 2 * (lookahead + RN_MAX(plan->quantum, plan->period));
    return RN_MAX(frames / plan->setup->sizes.modulus, 2);
}

/* Opening has tried the segments of a steady flow. These signals add starts and ends. */
static rn_status rehearse(const making *job)
{
    const rn_stream_plan *plan = job->stream->plan;
    const rn_stream_sizes *sizes = &plan->setup->sizes;
    RN_TRY(rn_stream_set_time_limit(job->stream, LONGEST_PUSH_SECONDS));
    for (int i = 0; i < job->executor_count; i++) {
        RN_TRY(rn_rehearse_every_branch(job->executors[i]));
    }

    int64_t longest = longest_rehearsal(plan);
    int64_t period = RN_MAX(plan->period / sizes->modulus, 1);
    for (int64_t length = 1; length <= longest;) {
        RN_TRY(run_silence(job, length * sizes->modulus + sizes->remainder));
        length += length < FEW_PERIODS * period ? RN_MIN(length / 2 + 1, period) : length / 2;
    }
    if (plan->has_cache) {
        RN_TRY(run_silence(job,
                           sizes->capacity /
                               (plan->setup->runs_in_steps ? rn_stream_plan_first_hop(plan) : 1)));
    }

    for (int i = 0; i < job->executor_count; i++) {
        RN_TRY(rn_check_bounded(job->executors[i],
                                (rn_rehearsed){.shapes_vary = do_shapes_vary(plan)}));
    }
    rn_stream_reset(job->stream);
    return RN_OK;
}

static void measure_calls(const rn_measuring *measuring, const rn_stream *stream, size_t *sizes)
{
    const rn_stream_plan *plan = stream->plan;
    rn_memory_needs *memory = measuring->memory;

    rn_count_block(&memory->state, sizeof(rn_streamed_instance));
    rn_count_block(&memory->state, stream->arena.most);
    rn_count_block(&memory->state, plan->state_size);
    rn_count_block(&memory->scratch, stream->scratch.capacity);

    for (int i = 0; stream->calls != NULL && i < plan->stage_count; i++) {
        sizes[i] = rn_measure_plans(measuring, &stream->calls[i].plan_arena);
    }
    for (size_t i = 0; stream->input_copies != NULL && i < plan->setup->input_count; i++) {
        rn_count_block(&memory->state, stream->input_copies[i].capacity);
    }
}

static rn_status measure(const making *job, rn_streamed_program *streamed)
{
    const rn_stream *stream = job->stream;
    const rn_stream_plan *plan = stream->plan;
    rn_measuring measuring = {job->arena, &job->program->memory, .shapes_vary = true};

    rn_tensor *first_values = RN_ARENA_NEW(job->arena, rn_tensor, plan->setup->input_count);
    size_t *plan_sizes = RN_ARENA_NEW(job->arena, size_t, (size_t)plan->stage_count);
    rn_executor_needs *needs =
        RN_ARENA_NEW(job->arena, rn_executor_needs, (size_t)job->executor_count);
    if (first_values == NULL || plan_sizes == NULL || needs == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < plan->setup->input_count; i++) {
        first_values[i] = first_value_of(stream, i);
    }
    measure_calls(&measuring, stream, plan_sizes);

    measuring.shapes_vary = do_shapes_vary(plan);
    for (int i = 0; i < job->executor_count; i++) {
        RN_TRY(rn_measure_executor(&measuring, job->executors[i], &needs[i]));
    }

    *streamed = (rn_streamed_program){
        plan->model->machine.kernels, plan,       first_values,
        stream->scratch.capacity,     plan_sizes, needs,
        job->executor_count,
    };
    return RN_OK;
}

static rn_program_port describe_input(const rn_stream_plan *plan, size_t index)
{
    const rn_input_setup *input = &plan->setup->inputs[index];
    rn_program_port port = {rn_stream_plan_port(plan, index), RN_PORT_INTERNAL,
                            .tensor = input->shape};

    if (input->role == RN_ROLE_STREAMED) {
        port.kind = RN_PORT_FRAMES;
        port.tensor = *plan->inputs[index].frame;
        port.frames = input->hop;
        port.per = rn_stream_plan_first_hop(plan);
    } else if (rn_input_may_be_set(input)) {
        port.kind = RN_PORT_STATIC;
    }
    return port;
}

static rn_program_port describe_output(const rn_stream_plan *plan, size_t index)
{
    const rn_stream_output *output = &plan->outputs[index];
    const rn_port *port = &plan->model->outputs[index];
    if (output->frame == NULL) {
        return (rn_program_port){port, .kind = RN_PORT_INTERNAL};
    }
    return (rn_program_port){
        port,
        RN_PORT_FRAMES,
        *output->frame,
        output->rate.frames,
        output->rate.per,
        output->lookahead,
    };
}

static rn_status list_ports(const rn_stream_plan *plan, rn_arena *arena, rn_program *program)
{
    program->input_count = plan->setup->input_count;
    program->output_count = plan->model->output_count;
    program->inputs = RN_ARENA_NEW(arena, rn_program_port, program->input_count);
    program->outputs = RN_ARENA_NEW(arena, rn_program_port, program->output_count);
    if (program->inputs == NULL || program->outputs == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < program->input_count; i++) {
        program->inputs[i] = describe_input(plan, i);
    }
    for (size_t i = 0; i < program->output_count; i++) {
        program->outputs[i] = describe_output(plan, i);
    }
    return RN_OK;
}

static rn_status check_stream(const rn_stream *stream)
{
    if (stream->front != NULL) {
        return RN_FAIL(RN_UNSUPPORTED,
                       "where time is an output's axis, the length of the signal follows from the "
                       "inputs, so the part of the model that runs whole cannot be bounded: export "
                       "the part that streams, and compile it along its input's axis");
    }
    if (stream->plan->is_spread || stream->threads > 1) {
        return RN_FAIL(RN_UNSUPPORTED, "a compiled stream has one thread, and does not spread");
    }
    return rn_check_compilable(stream->plan->graph);
}

rn_status rn_program_make_streamed(rn_stream *stream, rn_arena *arena, rn_program *program)
{
    RN_TRY(check_stream(stream));

    making job = {stream, arena, .program = program};
    rn_streamed_program *streamed = RN_ARENA_NEW(arena, rn_streamed_program, 1);
    RN_TRY(streamed != NULL ? list_executors(&job) : RN_FAIL_MEMORY());

    *program = (rn_program){
        RN_PROGRAM_STREAMED,
        streamed,
        &program_type,
        stream->plan->executable,
        .has_executor = job.executor_count > 0,
        .runs_in_steps = stream->plan->setup->runs_in_steps,
        .hop = rn_stream_hop(stream),
    };
    RN_TRY(list_ports(stream->plan, arena, program));
    RN_TRY(rehearse(&job));
    return measure(&job, streamed);
}
