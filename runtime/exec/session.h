/* What a session holds. */
#ifndef RN_EXEC_SESSION_H
#define RN_EXEC_SESSION_H

#include "runnel/session.h"
#include "runtime/exec/executor.h"
#include "runtime/exec/model.h"

typedef struct {
    bool is_bound;
    rn_buffer copy; /* for data that the next run could overwrite */
} rn_input_binding;

typedef struct {
    rn_tensor tensor;
    rn_buffer callers; /* never released here */
    rn_buffer copy;    /* for a result that may lie in, or point into, the caller's inputs */
} rn_output_binding;

struct rn_session {
    const rn_model *model;
    rn_arena arena;
    rn_arena store;
    rn_environment environment;
    rn_input_binding *inputs;
    rn_tensor *bound; /* for each input */
    rn_output_binding *outputs;

    rn_executor *main;
    rn_executor *unrelated; /* for when axes with one name differ in size */
    rn_executor *executor;  /* the one for the bound shapes; NULL once they change */
    rn_executor *finished;  /* the one whose run gave `outputs`; NULL when there are none */
    bool was_profiled;
};

/* Checks that every input has data, and what that data points at. */
RN_MUST_CHECK rn_status rn_session_check_inputs(const rn_session *session);

/* Makes the results of the executor that has just run the session's outputs. */
RN_MUST_CHECK rn_status rn_session_deliver_outputs(rn_session *session);

#endif
