/* What a model can be compiled for: a table of kernels, and what a compiler needs to build it. */
#ifndef RN_CODEGEN_TARGETS_H
#define RN_CODEGEN_TARGETS_H

#include "codegen/source/engine.h"
#include "ops/kernels/gemm.h"
#include "ops/kernels/integer_gemm.h"

typedef struct {
    const char *name;
    const char *table;     /* the name of its kernels in the library, and in the compiled model */
    const char *processor; /* as the build names it; NULL for any */
    const char *texts[2];  /* of its kernels; the second may be NULL */

    /* For the generated file. Each may be NULL. */
    const char *condition; /* under which it builds */
    const char *header;
    const char *gcc_features;
    const char *clang_features;

    size_t pointer_size;

    /* How a table of four lanes differs from the others. Any machine can stand in for one. */
    size_t tile_rows;
    bool has_dot_instruction;

    bool is_for_size;    /* and not for speed */
    bool has_little_ram; /* so a stream takes few frames at a time, unless it is told otherwise */
} rn_target;

/* The kernels that a load uses on this machine. It must stay where it is. */
typedef struct {
    const rn_target *target;
    const rn_kernels *kernels;

    rn_kernels stand_in;
    struct rn_gemm_kernels gemm;
    struct rn_integer_gemm_kernels integer_gemm;
} rn_target_choice;

RN_MUST_CHECK rn_status rn_target_find(const char *name, const rn_target **target);

/* Fills an empty engine: with one text for all targets, and then those of this one's kernels. */
RN_MUST_CHECK rn_status rn_target_read_engine(const rn_target *target, rn_engine *engine);

/* As rn_codegen_create chooses. */
RN_MUST_CHECK rn_status rn_target_choose(const char *name, rn_isa isa, rn_target_choice *choice);

#endif
