/*
 * What the host passes to the kernels. Both C and OpenCL C compile this file, so it has only int
 * and float, which the two lay out alike. Sizes, strides and places count elements.
 */
#ifndef OCL_KERNELS_ARGUMENTS_H
#define OCL_KERNELS_ARGUMENTS_H

enum {
    OCL_WINDOW_RANK = 3, /* a window with fewer spatial axes has leading ones of size 1 */

    /* A work item of a product has whole vectors of this many rows and columns. */
    OCL_VECTOR = 4,

    /* In multiples of the work-group's side: what a group of attention takes at a time. */
    OCL_ATTENTION_QUERIES = 2,
    OCL_ATTENTION_KEYS = 4,
    OCL_ATTENTION_COLUMNS = 4,

    /* Likewise, the side of the tile that a group transposes. */
    OCL_TRANSPOSED_SIDES = 2,

    OCL_OUTSIDE = -1, /* in a table of places: there is no such element */
};

/*
 * A *walk* leads from an element's place in row-major order to its places in some operands. Its
 * table has, for each axis, the size and then each operand's stride.
 */
typedef struct {
    int count;
    int rank;
} ocl_walk;

/* The numbers of rn_activation_kind. */
enum {
    OCL_NO_ACTIVATION,
    OCL_RELU,
    OCL_CLIP,
    OCL_LEAKY_RELU,
    OCL_SIGMOID,
    OCL_TANH,
    OCL_HARD_SIGMOID,
    OCL_HARD_SWISH,
    OCL_SILU,
    OCL_GELU_ERF,
    OCL_GELU_TANH,
};

typedef struct {
    float scale;
    int has_bias;
    int has_residual;
    int residual_last;
    int activation;
    float alpha;
    float beta;
} ocl_epilogue;

/* Matrices of rows x depth times depth x columns. The depth may be cut into parts. */
typedef struct {
    int matrices;
    int rows;
    int columns;
    int depth;
    int parts;
    int part_depth;
    ocl_epilogue epilogue;
} ocl_product;

/*
 * Some sequences, each of which a *team* of work items goes along. The data is [outer, length,
 * inner]. A long sequence may be cut into parts, each of which has a team.
 */
typedef struct {
    int count; /* outer x inner */
    int length;
    int inner;
    int team_size; /* a power of two */
    int parts;
    int part_length;
} ocl_sequences;

typedef struct {
    ocl_product product;
    ocl_walk batch; /* through the left and the right operand */
    int left_row_stride;
    int left_depth_stride;
    int right_depth_stride;
    int right_column_stride;
    int channels;       /* of the bias */
    ocl_sequences dots; /* for a product of few rows */
} ocl_matmul;

/* Along one axis, a window at position p reads the input at origin + p step + tap tap_step. */
typedef struct {
    int positions;
    int origin;
    int step;
    int taps;
    int tap_step;
    int input_size;
    int input_stride;
    int output_stride;
    int weight_stride; /* in taps of the weights */
    int padded_end;    /* for an average that counts padding */
} ocl_window_axis;

typedef struct {
    ocl_window_axis axes[OCL_WINDOW_RANK];
    int images;
    int input_image_stride;
    int input_channel_stride;
    int output_start;
    int output_image_stride;
    int output_channel_stride;
    int is_channels_last;
} ocl_window;

/* Each group is a matrix, and each position a row. The weights are [taps, in, groups x out]. */
typedef struct {
    ocl_product product;
    ocl_window window;
    int in_channels; /* of a group */
    int first_tap;
} ocl_conv;

enum {
    OCL_POOL_MAX,
    OCL_POOL_AVERAGE,
    OCL_POOL_PADDED_AVERAGE,
    OCL_POOL_L1,
    OCL_POOL_L2,
};

typedef struct {
    ocl_window window;
    int channels;
    int count; /* of the output */
    int kind;
} ocl_pool;

enum {
    OCL_FOLD_SUM,
    OCL_FOLD_SUM_ABS,
    OCL_FOLD_SUM_SQUARES,
    OCL_FOLD_PRODUCT,
    OCL_FOLD_LOG_SUM_EXP,
    OCL_FOLD_MIN,
    OCL_FOLD_MAX,
    OCL_FOLD_LARGEST_NUMBER, /* passes over NaN, as a pool does */
};

enum {
    OCL_FINISH_NONE,
    OCL_FINISH_MEAN,
    OCL_FINISH_SQRT,
    OCL_FINISH_LOG,
    OCL_FINISH_PLACE, /* of the extreme */

    OCL_FOLD_STATE_BYTES = 16,
};

typedef struct {
    ocl_sequences sequences;
    int kind;
    int finish;
    int wants_last;   /* among equal extremes */
    int whole_length; /* what a mean is divided by */
    int joins_parts;  /* the sequences are the states of an earlier launch */
} ocl_fold;

typedef struct {
    ocl_sequences sequences;
    int takes_log;
} ocl_softmax;

typedef struct {
    ocl_sequences sequences;
    ocl_walk walk; /* through the scale and the bias */
    float epsilon;
    int centres;
    int has_bias;
    int gives_mean;
    int gives_factor;
} ocl_norm;

typedef struct {
    int count;
    int channels;
    int inner;
    float epsilon;
} ocl_batch_norm;

/* As rn_head_layout. */
typedef struct {
    int start;
    int batch_stride;
    int head_stride;
    int row_stride;
    int group;
} ocl_heads;

enum {
    OCL_NO_MASK,
    OCL_ADDED_MASK,
    OCL_BOOL_MASK,
};

/* As rn_attention and its rn_scoring. */
typedef struct {
    ocl_heads query;
    ocl_heads key;
    ocl_heads value;
    ocl_heads mask;
    ocl_heads output;
    int heads;
    int queries;
    int keys;
    int key_size;
    int value_size;
    int mask_kind;
    int mask_key_stride;
    int has_sinks;

    float scale;
    float softcap;
    float mask_fill;
    int is_causal;
    int band;
    float soft_fill;
    int soft_fill_is_added;
    int soft_only_by_age;
    int zeroes_blind;
    int zeroes_nan;
} ocl_attention;

typedef struct {
    ocl_walk walk; /* through the input and the output */
    int input_start;
    int output_start;
} ocl_copy;

/* A copy whose two innermost axes cross. The walk is over the others. */
typedef struct {
    ocl_copy outer;
    int rows;    /* adjacent in the input */
    int columns; /* adjacent in the output */
    int input_column_stride;
    int output_row_stride;
} ocl_transpose;

typedef struct {
    ocl_walk walk; /* through the data, but for the gathered axis, and through the indices */
    int axis_size;
    int axis_stride;
    int check; /* what tells this launch's fault from others; never 0 */
} ocl_gather;

/* The first index that was outside its axis. */
typedef struct {
    int check;
    int low_bits;
    int high_bits;
} ocl_fault;

/* As rn_resampling. */
typedef struct {
    int count; /* of the output */
    int input_size;
    int output_size;
    int inner;
    int taps;
} ocl_resample;

#endif
