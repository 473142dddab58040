/*
 * The operator contract. An operator is one constant rn_op, whose callbacks run in this order:
 *
 *     infer     at load, with symbolic dims, and again with integers whenever shapes change
 *     prepare   once per model
 *     plan      after each concrete infer
 *     run       for each run
 *
 * Shared code has checked arity and dtypes, and parsed attributes, before any of them is called.
 * Callbacks keep no state of their own, since many threads run one model at once. Unless a node has
 * bodies, `plan` and `run` do not look at its values in the graph, which a compiled model may lack.
 */
#ifndef RN_GRAPH_OP_H
#define RN_GRAPH_OP_H

#include "runtime/base/integer.h"
#include "runtime/graph/attr.h"
#include "runtime/graph/infer.h"
#include "runtime/graph/run.h"
#include "runtime/graph/timing.h"

#include <limits.h>

enum {
    RN_OPTIONAL = 1 << 0,
    RN_FUSED = 1 << 1,      /* optional, and given only by rewrite rules, never by a file */
    RN_VARIADIC = 1 << 2,   /* the last entry, standing for one or more; with RN_OPTIONAL, any */
    RN_SAME_DTYPE = 1 << 3, /* all inputs marked so have one dtype */

    /*
     * Outputs hold only elements of the inputs marked so, at places that their values have no say
     * in. Inference then runs the operator to see where the elements of a symbolic shape go.
     */
    RN_MOVED = 1 << 4,

    /* Output 0 may be given this input's memory when they have as many elements of one size. */
    RN_IN_PLACE = 1 << 5,

    /* Read only through memcpy or rn_convert, so a large table can stay where it was loaded. */
    RN_UNALIGNED = 1 << 6,

    /* A 16-bit constant here passes for float32 in RN_SAME_DTYPE, as it is widened when packed. */
    RN_WEIGHTS = 1 << 7,

    /* With RN_IN_PLACE: their counts may differ, as long as that memory has room. */
    RN_RESIZED = 1 << 8,

    /* Output 0 is this cache with more tokens. `run` begins with rn_run_extend_cache. */
    RN_EXTENDED = 1 << 9,

    /* It may be a cache that has room after each head, which `run` learns from rn_run_room. */
    RN_ROOMY = 1 << 10,

    /* With RN_EXTENDED: the cache holds only the last tokens, so it cannot be cut back. */
    RN_SLIDING = 1 << 11,
};

typedef struct {
    rn_dtype_set dtypes;
    unsigned flags;
} rn_input_spec;

enum {
    RN_OP_PURE = 1 << 0,        /* the same inputs give the same outputs */
    RN_OP_VIEW = 1 << 1,        /* the output is input 0 under another shape; there is no `run` */
    RN_OP_COMMUTATIVE = 1 << 2, /* in its first two inputs */

    /* Each output element follows from the same place of the inputs, broadcast as NumPy does. */
    RN_OP_ELEMENTWISE = 1 << 3,

    /* `infer` copes with inputs of unknown rank; others are skipped, their outputs unknown. */
    RN_OP_ANY_RANK = 1 << 4,

    /* It can take far longer than reading its operands, and `plan` gives no flops: never folded. */
    RN_OP_UNMEASURED = 1 << 5,
};

/* The dtypes that `plan` and `run` see. Shared code converts through scratch memory. */
typedef enum {
    RN_COMPUTE_AS_IS,
    RN_COMPUTE_WIDE,   /* only f32, f64, i64 and u64 */
    RN_COMPUTE_DOUBLE, /* only f64, i64 and u64 */
} rn_compute;

enum {
    RN_MAX_GROUP = 64,
    RN_ANY_COUNT = INT_MAX,
};

/* What an operator whose `prepare` packs weights says of it, so that a model holds them once. */
typedef struct {
    /*
     * A bit for each input that `prepare` reads, which is only its dtype unless it is a constant.
     * Nodes that agree in these inputs and in their params share one result.
     */
    uint32_t inputs;

    /* Optional. Zeroes what `prepare` does not read, such as an activation, in a copy of params. */
    void (*clear_unread)(void *params);

    /*
     * Writes one of the `unpackable_inputs` to `target`, at any alignment, as it was before it was
     * packed. `ctx` is as `prepare` left it, but packed inputs must not be read.
     */
    rn_status (*unpack)(const rn_prepare *ctx, int input, void *target);
} rn_packer;

struct rn_members;
struct rn_rewrite;
struct rn_type;
struct rn_value;

struct rn_op {
    rn_op_id id;
    const char *domain; /* NULL for the default one */
    const char *name;
    int first_opset; /* 0 for 1 */
    unsigned flags;
    rn_compute compute;

    const rn_input_spec *inputs; /* NULL for one input of any tensor type */
    int input_count;
    int max_outputs; /* 0 for 1 */

    const rn_attr_spec *attrs;
    size_t params_size;

    /* Describes params that hold a pointer or a size_t. RN_OP_RAW_PARAMS sets it. */
    const struct rn_type *params_type;

    /* Instead of `attrs`, for an operator that takes any: fills zeroed params, from `arena`. */
    rn_status (*parse)(const rn_attr *attrs, size_t count, rn_arena *arena, void *params);

    /* Whatever tells apart the operators that share callbacks. */
    const void *data;

    /*
     * Instead of all the callbacks below: builds what replaces a node, as a rule does. The node's
     * outputs are unknown until then. Without RN_OP_ANY_RANK, it waits for the ranks of the inputs.
     */
    struct rn_value *(*expand)(struct rn_rewrite *rewrite);

    /* Sets the dtype and shape of every output, and refuses whatever `run` could not survive. */
    rn_status (*infer)(rn_infer *ctx);

    /* Optional. Packs constant operands. `run` must also work without it having been called. */
    rn_status (*prepare)(rn_prepare *ctx);
    const rn_packer *packer; /* optional */

    /* Optional. Works out tiles, strides and scratch for concrete shapes. */
    rn_status (*plan)(rn_plan *ctx);

    /*
     * Computes. Never allocates, and fails only on a fault in the data, such as a bad index. When
     * every output is empty, neither `plan` nor `run` is called. Not needed by a view, nor by an
     * operator whose `infer` gives the contents for concrete shapes.
     */
    rn_status (*run)(const rn_run *ctx);

    /* Optional. How it moves along a time axis; without this it cannot be on a stream's way. */
    rn_status (*stream)(rn_timing *ctx);

    /*
     * Optional. Up to RN_MAX_GROUP runs of one prepared node, each for another stream, as one. The
     * streams' whole inputs, such as a bias, are the same: they are constants.
     */
    rn_status (*run_group)(const rn_run *const *calls, size_t count);

    /* With `prepare`. Lists a node's `prepared`, as runtime/base/members.h describes. */
    void (*list)(struct rn_members *members, const rn_node *node);
};

#define RN_OP_PARAMS(params_type, specs) .params_size = sizeof(params_type), .attrs = (specs)

/* RN_OP_INPUTS({RN_FLOATS, RN_SAME_DTYPE}, {RN_INDICES, RN_OPTIONAL}) */
#define RN_OP_INPUTS(...)                           \
    .inputs = (const rn_input_spec[]){__VA_ARGS__}, \
    .input_count = sizeof((const rn_input_spec[]){__VA_ARGS__}) / sizeof(rn_input_spec)

#define RN_OP_NO_INPUTS .inputs = (const rn_input_spec[]){{0, 0}}, .input_count = 0

/* The entry that governs input `index`, or NULL when the operator has no such input. */
const rn_input_spec *rn_op_input(const rn_op *op, int index);

/* How many entries a node's list of inputs has at least: absent ones are there, as NULL. */
int rn_op_input_slots(const rn_op *op);

/* Whether an output may be left out. The first may not, nor any of a variable number. */
bool rn_op_output_is_optional(const rn_op *op, int index);

/* Checks that a node has the inputs that its operator needs, and no more of them or of outputs. */
RN_MUST_CHECK rn_status rn_op_check_arity(const rn_op *op, struct rn_value *const *inputs,
                                          int input_count, int output_count);

/* Makes a node's params in `arena`. They may keep pointers into `attrs`. */
RN_MUST_CHECK rn_status rn_op_parse(const rn_op *op, const rn_attr *attrs, size_t count,
                                    rn_arena *arena, void **params);

/* Checks the dtypes that are known. */
RN_MUST_CHECK rn_status rn_op_check_dtypes(const rn_infer *ctx);

#endif
