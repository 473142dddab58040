/* Runners: each is a session of the engine, which takes and gives values. One thread uses it. */
#ifndef ORT_RUNNER_H
#define ORT_RUNNER_H

#include "bindings/onnxruntime/value.h"
#include "runnel/session.h"

/* The arguments of Run. */
typedef struct {
    const OrtRunOptions *options; /* may be NULL */
    const char *const *input_names;
    const OrtValue *const *inputs;
    size_t input_count;
    const char *const *output_names;
    OrtValue **outputs; /* each is a value to fill, or NULL for one to be made */
    size_t output_count;
} ort_request;

typedef struct {
    const rn_port *port;
    bool is_fed;           /* by this request */
    bool is_bound;         /* by this one or an earlier one */
    const rn_tensor *item; /* what an optional holds */
    rn_tensor *unstaged;
} ort_runner_input;

typedef struct ort_runner {
    const rn_model *model;
    rn_session *session;
    ort_runner_input *inputs; /* those with a default included */
    size_t input_count;

    /* For each place in a request, the port that was there last. Programs keep their order. */
    size_t *usual_inputs;
    size_t *usual_outputs;

    struct ort_runner *next;
} ort_runner;

OrtStatus *ort_runner_create(const rn_model *model, ort_runner **runner);
void ort_runner_free(ort_runner *runner);

/* Binds all that a run of the request needs, and unbinds the rest. */
OrtStatus *ort_runner_bind(ort_runner *runner, const ort_request *request);

/* After that run, fills in the request's outputs. On failure, those that were NULL still are. */
OrtStatus *ort_runner_deliver(ort_runner *runner, const ort_request *request);

#endif
