/* A model that is ready to be written out: what one of the drivers runs, and what callers see. */
#ifndef RN_CODEGEN_PROGRAM_H
#define RN_CODEGEN_PROGRAM_H

#include "codegen/codegen.h"
#include "runtime/base/members.h"
#include "runtime/exec/model.h"

typedef enum {
    RN_PROGRAM_FIXED,
    RN_PROGRAM_SIZED,
    RN_PROGRAM_STREAMED,
} rn_program_kind;

typedef enum {
    RN_PORT_WHOLE,
    RN_PORT_FRAMES,
    RN_PORT_STATIC,   /* of a stream, and may be set */
    RN_PORT_INTERNAL, /* of a stream: state, or a constant */
} rn_port_kind;

typedef struct {
    const rn_port *port;
    rn_port_kind kind;
    rn_tensor tensor; /* the largest, or one frame; without data */

    /* In a stream, it has `frames` for every `per` of the first streamed input. */
    int64_t frames;
    int64_t per;
    int64_t lookahead;
} rn_program_port;

/* Bytes of the caller's memory. */
typedef struct {
    size_t state;
    size_t scratch;
} rn_memory_needs;

typedef struct {
    rn_program_kind kind;
    const void *root;
    const rn_type *root_type;
    const rn_executable *executable;
    bool has_executor; /* for its graph, or for a body */
    bool runs_in_steps;
    rn_memory_needs memory;

    rn_program_port *inputs;
    size_t input_count;
    rn_program_port *outputs;
    size_t output_count;

    const rn_largest_size *sizes; /* of a sized program */
    size_t size_count;
    int64_t hop; /* of a stream */
} rn_program;

/*
 * These make one in `arena`, or refuse a model whose memory cannot be bounded. It points into the
 * model, or into the stream, which they run.
 */
RN_MUST_CHECK rn_status rn_program_make_whole(const rn_codegen_request *request, rn_arena *arena,
                                              rn_program *program);
RN_MUST_CHECK rn_status rn_program_make_streamed(rn_stream *stream, rn_arena *arena,
                                                 rn_program *program);

#endif
