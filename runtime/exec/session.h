/* What a session holds. */
#ifndef RN_EXEC_SESSION_H
#define RN_EXEC_SESSION_H

#include "runnel/session.h"
#include "runtime/exec/executor.h"
#include "runtime/exec/model.h"

typedef struct {
    rn_cached_tensor value;
    rn_buffer callers; /* never released here */
    rn_buffer copy;    /* for a result that may lie in, or point into, the caller's inputs */
} rn_output_binding;

typedef enum {
    RN_INPUT_MISSING, /* also after a failed bind, which a default must not hide */
    RN_INPUT_DEFAULT,
    RN_INPUT_ZEROS, /* state that is yet to start, whose shape follows from the other inputs */
    RN_INPUT_BOUND,
} rn_input_state;

typedef struct {
    rn_input_state state;
    rn_tensor tensor;         /* not dense if it lies in the keeper's past */
    rn_buffer copy;           /* for data that the next run could overwrite */
    rn_device_memory *memory; /* held, if the caller's tensor lies on the device */
    rn_cache_keeper keeper;
    const rn_output_binding *feedback; /* what each run binds to it, if it is state */
} rn_input_binding;

enum {
    RN_AXES_AS_NAMED,
    RN_AXES_UNRELATED, /* axes with one name differ in size, or a declared scalar has axes */
};

/* The inputs that a run is given, by their indices in the model. It is the key of their graph. */
typedef struct {
    size_t axes; /* first, where a stream's key has its own size */
    size_t count;
    size_t inputs[]; /* and after them, for each, the axes that it has though declared a scalar */
} rn_feed;

/* One of the model's graphs that the session has needed. */
typedef struct rn_session_graph {
    const rn_executable *executable;
    rn_executor *executor; /* NULL until it is run */
    struct rn_session_graph *next;
} rn_session_graph;

struct rn_session {
    const rn_model *model;
    rn_arena arena;
    rn_arena store;
    rn_environment environment;
    rn_input_binding *inputs; /* those with a default included */
    rn_output_binding *outputs;
    rn_output_blocks *output_blocks;  /* for each output; NULL unless they are shared */
    rn_device_output *device_outputs; /* for each output */

    rn_session_graph graphs; /* the main one, and then variants */
    rn_feed *feed;
    rn_tensor *fed_shapes; /* for each of the feed's inputs */

    rn_executor *executor; /* the one for `feed`; NULL once the bound inputs or shapes change */
    rn_executor *finished; /* the one whose run gave `outputs`; NULL when there are none */
    bool was_profiled;
};

/* Lists the feed and sets the executor for it, which may take building a variant. */
RN_MUST_CHECK rn_status rn_session_choose_executor(rn_session *session);

/* Gives a shape and data to the state that starts from zeros. */
RN_MUST_CHECK rn_status rn_session_start_state(rn_session *session);

/* Binds the feed's inputs, and the keepers of those that are caches, to the chosen executor. */
RN_MUST_CHECK rn_status rn_session_pass_inputs(rn_session *session);

/* Checks that every input of the feed has data, and what that data points at. */
RN_MUST_CHECK rn_status rn_session_check_inputs(const rn_session *session);

/* Checks, before a run can write to any, that the outputs whose sizes are planned fit their
 * buffers. */
RN_MUST_CHECK rn_status rn_session_check_buffers(const rn_session *session);

/* Makes the results of the executor that has just run the session's outputs. */
RN_MUST_CHECK rn_status rn_session_deliver_outputs(rn_session *session);

/* Binds those outputs to the inputs that are state. */
RN_MUST_CHECK rn_status rn_session_feed_state_back(rn_session *session);

void rn_session_drop_outputs(rn_session *session);

/* Gets the memory into which an output of up to `size` bytes is gathered, should it be read. */
RN_MUST_CHECK rn_status rn_output_reserve_dense(rn_output_binding *output,
                                                const rn_allocator *allocator, size_t size);

/* The rest is for tensors on a device. */

/* Fails if `memory`, which may be NULL, lies on another device than the model's. */
RN_MUST_CHECK rn_status rn_session_check_device(const rn_session *session, const rn_port *port,
                                                const rn_device_memory *memory);

/* Tells the executor where its input at `position` lies, and fetches it if the CPU will read it. */
RN_MUST_CHECK rn_status rn_session_pass_device_input(rn_session *session, int position,
                                                     rn_input_binding *input);

/* Checks that no region would write to memory that is also read, or written as another output. */
RN_MUST_CHECK rn_status rn_session_check_device_outputs(const rn_session *session);

/* Where a region has left an output that is to stay on the device; NULL if none has. */
rn_device_memory *rn_session_output_memory(const rn_session *session, size_t index);

/* Makes such an output a tensor on the device, and copies it there if the CPU has delivered it. */
RN_MUST_CHECK rn_status rn_session_deliver_to_device(rn_session *session, size_t index);

#endif
