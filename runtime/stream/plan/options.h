/* What rn_stream_options holds. */
#ifndef RN_STREAM_OPTIONS_H
#define RN_STREAM_OPTIONS_H

#include "runnel/stream_options.h"
#include "runtime/base/arena.h"
#include "runtime/tensor/tensor.h"

/* Of a rate, and of a modulus. */
enum {
    RN_LARGEST_RATIO = 1 << 16
};

typedef enum {
    RN_CHOICE_AXIS,
    RN_CHOICE_LENGTH,
    RN_CHOICE_INPUT,  /* has a `tensor` */
    RN_CHOICE_DIM,    /* has a `size` */
    RN_CHOICE_RATE,   /* has a `hop` */
    RN_CHOICE_STATE,  /* names the input, and has an `output` */
    RN_CHOICE_WINDOW, /* has a `size` and a `hop` */
} rn_choice_kind;

/* One call of a setter that takes a name. */
typedef struct rn_choice {
    rn_choice_kind kind;
    const char *name;
    const char *output;
    int64_t size;
    int64_t hop;
    rn_tensor tensor;
    struct rn_choice *next;
} rn_choice;

/* The signal has modulus * n + remainder frames, for some n. */
typedef struct {
    int64_t modulus;
    int64_t remainder;
    int64_t capacity;
    int64_t quantum;
} rn_stream_sizes;

struct rn_stream_options {
    rn_arena arena;
    rn_choice *choices; /* the latest first */
    rn_stream_sizes sizes;
    int threads;
    bool wants_spread;
};

/* The latest choice of a kind for `name`, or NULL. */
const rn_choice *rn_choice_find(const rn_stream_options *options, rn_choice_kind kind,
                                const char *name);

#endif
