/* Making a sized program: rehearsing its executor on many shapes, to learn the most that it takes.
 */
#include "codegen/bounds.h"
#include "codegen/drivers/sized.h"
#include "codegen/needs.h"
#include "codegen/whole.h"
#include "runtime/base/table.h"
#include "runtime/graph/frozen.h"
#include "runtime/os/float_mode.h"

enum {
    /* So many of a symbol's smallest sizes are tried, and of its largest, and of any in between. */
    TRIALS = 128,

    /* On zeros, a Loop may never end. */
    LONGEST_REHEARSAL_SECONDS = 60,
};

static void list_program(rn_members *members, const void *object)
{
    const rn_sized_program *program = object;
    RN_LIST_POINTER(members, program, kernels, &rn_kernels_type, 1);
    RN_LIST_POINTER(members, program, graph, &rn_graph_type, 1);
    RN_LIST_MEMBER(members, program, needs, &rn_executor_needs_type);
    RN_LIST_POINTER(members, program, symbols, &rn_text_type, program->symbol_count);
    RN_LIST_PLAIN(members, program, largest, program->symbol_count);
    RN_LIST_NUMBER(members, program, symbol_count);
    RN_LIST_POINTER(members, program, output_rooms, &rn_size_type,
                    program->graph->sink->input_count);
}

static const rn_type program_type = RN_STRUCT_TYPE(rn_sized_program, list_program);

typedef struct {
    rn_executor *executor;
    rn_environment *environment;
    rn_choosing *choosing; /* whose base that is */
    rn_program *program;
    const int64_t *largest;
    int64_t *sizes;
    void *zeros; /* enough for any input */
} rehearsal;

static bool has_dynamic_tasks(const rn_executor *executor)
{
    for (size_t i = 0; i < executor->schedule_length; i++) {
        if (executor->schedule[i]->is_dynamic || executor->schedule[i]->node->body_count > 0) {
            return true;
        }
    }
    return false;
}

/* What is planned only as a run reaches it takes a run. */
static rn_status run_on_zeros(const rehearsal *job)
{
    rn_executor *executor = job->executor;
    for (size_t i = 0; i < job->program->input_count; i++) {
        executor->input_data[i] = job->zeros;
    }

    rn_interrupt_begin_call(&job->environment->interrupt);
    rn_float_mode hosts_mode = rn_float_mode_enter(RN_FLOAT_STANDARD);
    rn_status status = rn_executor_run(executor);
    rn_float_mode_leave(hosts_mode);

    return status;
}

/* Each layout is made afresh, so that the block grows to what the worst of them takes. */
static rn_status try_sizes(const rehearsal *job, bool runs)
{
    rn_executor *executor = job->executor;
    executor->has_layout = false;
    RN_TRY(rn_sized_bind(executor, &job->environment->symbols, job->sizes));
    RN_TRY(rn_executor_plan(executor));

    runs &= has_dynamic_tasks(executor);
    RN_TRY(runs ? run_on_zeros(job) : RN_OK);

    for (size_t i = 0; i < job->program->output_count; i++) {
        rn_tensor *largest = &job->program->outputs[i].tensor;
        const rn_slot *slot = rn_executor_output_slot(executor, i);
        bool is_known = runs || slot->kind != RN_SLOT_DYNAMIC;
        if (is_known && (largest->dtype == RN_DTYPE_UNKNOWN ||
                         rn_tensor_bytes(&slot->tensor) > rn_tensor_bytes(largest))) {
            *largest = slot->tensor;
            largest->data = NULL;
        }
    }
    return RN_OK;
}

/* Sizes that the model refuses here, it will refuse when it is compiled too. */
static rn_status try_smaller_sizes(const rehearsal *job, bool runs)
{
    rn_status status = try_sizes(job, runs);
    return status == RN_BAD_INPUT ? RN_OK : status;
}

static void set_all(const rehearsal *job, int64_t most)
{
    for (size_t i = 0; i < job->program->size_count; i++) {
        job->sizes[i] = RN_MIN(job->largest[i], most);
    }
}

static rn_status sweep_symbol(const rehearsal *job, size_t symbol, int64_t others)
{
    int64_t largest = job->largest[symbol];
    set_all(job, others);

    for (int64_t size = 0; size <= largest; size++) {
        size = size == TRIALS ? RN_MAX(size, largest - TRIALS) : size;
        job->sizes[symbol] = size;
        RN_TRY(try_smaller_sizes(job, false));
    }
    return RN_OK;
}

static rn_status try_scattered_sizes(const rehearsal *job)
{
    uint64_t draw = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        for (size_t i = 0; i < job->program->size_count; i++) {
            draw = rn_hash(draw, &trial, sizeof trial);
            job->sizes[i] = (int64_t)(draw % ((uint64_t)job->largest[i] + 1));
        }
        RN_TRY(try_smaller_sizes(job, false));
    }
    return RN_OK;
}

/* A combination of branches that fails here will fail in a run too. One must succeed. */
static rn_status try_largest_sizes(const rehearsal *job)
{
    rn_choosing *choosing = job->choosing;
    rn_rehearsed rehearsed = {job->program->size_count > 0, choosing};
    set_all(job, INT64_MAX);

    bool has_run = false;
    rn_status status = RN_OK;
    for (choosing->branches = 0; choosing->branches < 1U << choosing->count; choosing->branches++) {
        status = try_sizes(job, true);
        RN_TRY(rn_check_bounded(job->executor, rehearsed));
        if (status != RN_OK && status != RN_BAD_INPUT) {
            has_run = false;
            break;
        }
        has_run |= status == RN_OK;
    }
    return has_run ? RN_OK
                   : RN_FAIL_WITHIN(status, "its memory is measured by a run on zeros, "
                                            "which failed");
}

/* It ends on the largest sizes, whose dynamic values are then measured. */
static rn_status rehearse(const rehearsal *job)
{
    size_t count = job->program->size_count;
    RN_TRY(rn_rehearse_every_branch(job->executor));
    rn_choosing_start(job->choosing, job->executor);
    RN_TRY(try_largest_sizes(job));
    if (count == 0) {
        return RN_OK;
    }

    for (size_t i = 0; i < count; i++) {
        RN_TRY(sweep_symbol(job, i, INT64_MAX));
        RN_TRY(count > 1 ? sweep_symbol(job, i, 1) : RN_OK);
    }
    RN_TRY(try_scattered_sizes(job));

    set_all(job, 1);
    RN_TRY(try_smaller_sizes(job, true));
    return try_largest_sizes(job);
}

static size_t largest_input(const rn_program *program)
{
    size_t size = 0;
    for (size_t i = 0; i < program->input_count; i++) {
        size = RN_MAX(size, rn_tensor_bytes(&program->inputs[i].tensor));
    }
    return size;
}

rn_status rn_program_make_sized(rn_executor *executor, rn_choosing *choosing, rn_arena *arena,
                                rn_program *program)
{
    rn_environment *environment = &choosing->base;
    size_t count = program->size_count;
    rn_sized_program *sized = RN_ARENA_NEW(arena, rn_sized_program, 1);
    size_t *rooms = RN_ARENA_NEW(arena, size_t, program->output_count);
    rehearsal job = {
        executor,
        environment,
        choosing,
        program,
        .largest = rn_arena_copy(arena, environment->symbols.values, count, sizeof(int64_t)),
        .sizes = RN_ARENA_NEW(arena, int64_t, count),
        .zeros = rn_arena_allocate(arena, largest_input(program), 1),
    };
    if (sized == NULL || rooms == NULL || job.largest == NULL || job.sizes == NULL ||
        job.zeros == NULL) {
        return RN_FAIL_MEMORY();
    }

    RN_TRY(rn_time_limit_from_seconds(LONGEST_REHEARSAL_SECONDS,
                                      &environment->interrupt.time_limit_ns));
    RN_TRY(rehearse(&job));
    for (size_t i = 0; i < program->output_count; i++) {
        rooms[i] = rn_tensor_bytes(&program->outputs[i].tensor);
    }

    *sized = (rn_sized_program){
        environment->machine.kernels, executor->graph,       .symbols = environment->symbols.names,
        .largest = job.largest,       .symbol_count = count, .output_rooms = rooms,
    };
    program->kind = RN_PROGRAM_SIZED;
    program->root = sized;
    program->root_type = &program_type;
    program->has_executor = true;

    rn_count_block(&program->memory.state, sizeof(rn_sized_instance));
    rn_count_block(&program->memory.state, count * sizeof(int64_t));
    rn_measuring measuring = {arena, &program->memory, count > 0 || choosing->count > 0};
    return rn_measure_executor(&measuring, executor, &sized->needs);
}
