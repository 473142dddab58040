/*
 * Runs one graph for one caller. A body gets an executor of its own.
 *
 * When input shapes change, the executor plans: it infers each node with integers, settles what
 * depends on shapes alone, and lays the rest out in one block of memory. A node whose shapes depend
 * on data is *dynamic*: it is planned as a run reaches it, as is all that follows from it.
 *
 * A body's caller may *lend* it an input. Results are then written over that input or after it, as
 * they are in the executor's own memory, and the outputs may lie there.
 */
#ifndef RN_EXEC_EXECUTOR_H
#define RN_EXEC_EXECUTOR_H

#include "runnel/inspect.h"
#include "runtime/exec/caches.h"
#include "runtime/exec/layout.h"
#include "runtime/exec/output_blocks.h"
#include "runtime/exec/region.h"
#include "runtime/exec/symbols.h"
#include "runtime/graph/step.h"

/* What a session shares with all of its executors. */
typedef struct {
    rn_allocator allocator;
    rn_machine machine;
    rn_generator draws;
    rn_symbols symbols;
    rn_arena *store; /* becomes rn_services' `store` */

    rn_interrupt interrupt;

    bool is_profiling;
    rn_observer_fn *observer;
    void *observer_user;
} rn_environment;

/* Starts the random draws from a seed that no other environment has. It may then not be moved. */
void rn_environment_start_draws(rn_environment *environment);

/* Replaces its workers, which the environment's owner frees. A failure keeps the old ones. */
RN_MUST_CHECK rn_status rn_environment_set_threads(rn_environment *environment, int threads);

typedef enum {
    RN_SLOT_KNOWN,    /* has its data at plan time */
    RN_SLOT_BORROWED, /* lies in one of the graph's inputs */
    RN_SLOT_PLANNED,  /* lies in the executor's block */
    RN_SLOT_CACHED,   /* lies where its keeper puts it in each run */
    RN_SLOT_DYNAMIC,
} rn_slot_kind;

typedef struct rn_dynamic_block {
    rn_buffer buffer;
    int last_use;
    const struct rn_slot *input; /* if it is the memory of that input, and not the executor's */
    struct rn_dynamic_block *next;
} rn_dynamic_block;

/* One value. Times are node ids. */
typedef struct rn_slot {
    rn_tensor tensor; /* first, so that an operand's slot can be found */
    rn_slot_kind kind;
    int last_use;

    /* An input's, if the caller sets it: a join may extend it where it lies, to this many bytes. */
    size_t room_to_append;
    bool is_lent; /* that room may be overwritten too */

    /* What the plan does to an input: the bytes that it fills, and when it last overwrites any. */
    size_t filled;
    int last_overwrite;

    /* A borrowed or planned value lies `offset` bytes into `parent`. A *root* has no parent. */
    struct rn_slot *parent;
    size_t offset;
    rn_allotment region;     /* a planned root's; an input has only its last use there */
    bool is_listed;          /* among the executor's regions */
    rn_dynamic_block *block; /* a dynamic value's, if it lies in one */

    const rn_use *present;   /* an input's, as rn_find_present gives it */
    rn_cache_keeper *keeper; /* a past's and its present's, if the caller keeps them */

    /* Where it lies instead, if it is an output's planned root or a dynamic output. */
    rn_output_blocks *output_blocks;

    rn_device_memory *memory; /* held, if a region finds it on the device */
} rn_slot;

typedef struct rn_executor rn_executor;

/* One node. */
typedef struct {
    rn_step step;
    const rn_node *node;
    const rn_tensor **inputs;
    rn_tensor **outputs;
    rn_executor **bodies;     /* each made on its first call */
    rn_device_runner *runner; /* a region's, likewise */
    bool is_dynamic;

    /* A dynamic node's. Unless its plan reads data, that is kept for inputs of these shapes. */
    bool plan_reads_data;
    rn_tensor *planned_inputs;
    rn_arena_mark before_plan;

    int64_t start_ns;
    int64_t duration_ns;
} rn_task;

struct rn_executor {
    rn_services services; /* first, so that its callbacks can find the rest */
    const rn_graph *graph;
    const rn_environment *environment;

    rn_arena arena;
    rn_planner planner;
    void **input_data;
    rn_slot *slots;
    rn_task *tasks;
    const rn_tensor **outputs;
    rn_output_blocks *output_blocks;        /* the caller's, for each output; or NULL */
    const rn_device_output *device_outputs; /* likewise */

    /* The plan, which holds for the shapes in the input slots and one generation of symbols. */
    bool is_planned;
    bool gains_from_threads;
    uint64_t generation;
    rn_arena plan_arena;
    rn_task **schedule;
    size_t schedule_length;
    rn_slot **borrowers; /* views of inputs, which move when the inputs do */
    size_t borrower_count;
    rn_allotment **regions;
    bool has_layout;
    rn_buffer block;
    rn_buffer scratch;

    rn_arena run_arena;
    bool has_dynamic_tasks;
    rn_arena kept_plans;
    int first_unkept_task;
    rn_dynamic_block *dynamic_blocks;
    rn_dynamic_block *input_blocks;
};

/* `environment` must outlive it. After changing anything there, read the symbols again. */
RN_MUST_CHECK rn_status rn_executor_create(const rn_graph *graph, const rn_environment *environment,
                                           rn_executor **executor);

/* NULL is allowed. */
void rn_executor_free(rn_executor *executor);

/* Sets an input for the next plan or run, borrowing its data. */
void rn_executor_bind(rn_executor *executor, int index, const rn_tensor *tensor);

/*
 * Has `keeper`, which is borrowed, place the present of an input that is a cache's past. Returns
 * the use of that present by the sink; NULL if the input is no past, or if `keeper` is NULL.
 */
const rn_use *rn_executor_keep_cache(rn_executor *executor, int index, rn_cache_keeper *keeper);

/* Plans for the bound shapes, unless that is done. */
RN_MUST_CHECK rn_status rn_executor_plan(rn_executor *executor);

/* If the executor has `output_blocks`, call this between the plan and each run. */
RN_MUST_CHECK rn_status rn_executor_take_output_blocks(rn_executor *executor);

/* Plans if need be, and runs. `outputs` then hold until the next plan or run, or lie in inputs. */
RN_MUST_CHECK rn_status rn_executor_run(rn_executor *executor);

/* The same for a caller who pauses: begin, and then run each task of the schedule in its order. */
RN_MUST_CHECK rn_status rn_executor_begin_run(rn_executor *executor);
RN_MUST_CHECK rn_status rn_executor_run_task(rn_executor *executor, rn_task *task);

static inline rn_slot *rn_executor_output_slot(const rn_executor *executor, size_t index)
{
    return &executor->slots[executor->graph->sink->inputs[index]->id];
}

/* Whether an output of the current plan lies in one of the inputs. */
static inline bool rn_executor_output_is_borrowed(const rn_executor *executor, size_t index)
{
    return rn_executor_output_slot(executor, index)->kind == RN_SLOT_BORROWED;
}

/* Binds a body's own inputs and its captures to `*body`, which the first call makes. */
RN_MUST_CHECK rn_status rn_executor_bind_body(rn_executor **body, const rn_environment *environment,
                                              const rn_graph *graph, const rn_tensor *const *inputs,
                                              const rn_tensor *const *captures);

/* Implements rn_services' `run_body` with such a `*body`. */
RN_MUST_CHECK rn_status rn_executor_run_body(rn_executor **body, const rn_environment *environment,
                                             const rn_run *ctx, int index,
                                             const rn_tensor *const *inputs,
                                             const rn_tensor *const **outputs);

/* The rest is for the executor's own files. */

static inline rn_status rn_task_plan(rn_executor *executor, rn_task *task, rn_infer *ctx)
{
    rn_step_operands operands = {task->inputs, task->outputs, &executor->services};
    return rn_step_plan(&task->step, ctx, &operands);
}

bool rn_executor_gains_from_threads(const rn_executor *executor);

/* Whether a node that has been inferred without its inputs' data needs that to be planned. */
bool rn_plan_depends_on_data(const rn_infer *ctx);

/* Plans a dynamic node if need be, and runs it. */
RN_MUST_CHECK rn_status rn_executor_run_dynamic(rn_executor *executor, rn_task *task);

/* Puts a dynamic node's outputs in the memory of one of its inputs, where that is possible. */
void rn_executor_place_in_input(rn_executor *executor, const rn_task *task, const rn_fact *facts);

/* Frees the dynamic blocks for a new run, and makes blocks of the inputs. */
void rn_executor_reset_blocks(rn_executor *executor);

/* These implement rn_services' `allocate`, `claim_input` and `share_output`. */
void *rn_executor_allocate_dynamic(const rn_run *ctx, int output, size_t size);
size_t rn_executor_claim_input(const rn_run *ctx, int index);
bool rn_executor_share_output(const rn_run *ctx, int output, const rn_tensor *source);

/* Calls the environment's observer on each output of a task that has just run. */
RN_MUST_CHECK rn_status rn_task_observe(const rn_task *task, const rn_environment *environment);

static inline rn_slot *rn_executor_slot(const rn_executor *executor, const rn_value *value)
{
    return &executor->slots[value->id];
}

/* The root that a borrowed or planned slot lies in, and how far into it. */
rn_slot *rn_slot_root(rn_slot *slot, size_t *offset);

/* A small view of a lent input is copied out, or the whole could not be changed while it lives. */
static inline bool rn_view_is_worthwhile(const rn_slot *root, size_t size, size_t whole_size)
{
    return !root->is_lent || size > whole_size / 2;
}

size_t rn_task_output_bytes(const rn_task *task);

/* Whether the operator lets a planned task's output 0 lie over an input, if there is room. */
bool rn_task_allows_overwriting(const rn_task *task, int index);

/* Decides where a planned task's outputs lie. False when that leaves it nothing to do. */
bool rn_executor_place(rn_executor *executor, const rn_task *task);

#endif
