/* What a session holds. */
#ifndef RN_EXEC_SESSION_H
#define RN_EXEC_SESSION_H

#include "runnel/session.h"
#include "runtime/exec/executor.h"
#include "runtime/exec/model.h"

typedef enum {
    RN_INPUT_MISSING, /* also after a failed bind, which a default must not hide */
    RN_INPUT_DEFAULT,
    RN_INPUT_BOUND,
} rn_input_state;

typedef struct {
    rn_input_state state;
    rn_tensor tensor;
    rn_buffer copy; /* for data that the next run could overwrite */
} rn_input_binding;

typedef struct {
    rn_tensor tensor;
    rn_buffer callers; /* never released here */
    rn_buffer copy;    /* for a result that may lie in, or point into, the caller's inputs */
} rn_output_binding;

enum {
    RN_AXES_AS_NAMED,
    RN_AXES_UNRELATED, /* axes with one name differ in size */
};

/* The inputs that a run is given, by their indices in the model. It is the key of their graph. */
typedef struct {
    size_t axes; /* first, where a stream's key has its own size */
    size_t count;
    size_t inputs[];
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

    rn_session_graph graphs; /* the main one, and then variants */
    rn_feed *feed;
    rn_tensor *fed_shapes; /* for each of the feed's inputs */

    rn_executor *executor; /* the one for `feed`; NULL once the bound inputs or shapes change */
    rn_executor *finished; /* the one whose run gave `outputs`; NULL when there are none */
    bool was_profiled;
};

/* Lists the feed and sets the executor for it, which may take building a variant. */
RN_MUST_CHECK rn_status rn_session_choose_executor(rn_session *session);

/* Checks that every input of the feed has data, and what that data points at. */
RN_MUST_CHECK rn_status rn_session_check_inputs(const rn_session *session);

/* Makes the results of the executor that has just run the session's outputs. */
RN_MUST_CHECK rn_status rn_session_deliver_outputs(rn_session *session);

#endif
