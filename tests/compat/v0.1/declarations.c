/*
 * What programs compile against. C refuses a second declaration that differs from the first, so
 * this file compiles only while the headers agree with it. Layouts are those of 64-bit Linux.
 */
#include <runnel/card.h>
#include <runnel/runnel.h>

#define VALUE(name, value) _Static_assert((name) == (value), #name)
#define SIZE(type, size) _Static_assert(sizeof(type) == (size), #type)

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define HAS_TYPE(value, type) _Generic(value, type : 1, default : 0)

#define FIELD(type, name, field_type, offset) \
    _Static_assert(HAS_TYPE((type){0}.name, field_type) && offsetof(type, name) == (offset), #name)

VALUE(RN_FRAME_BY_FRAME, 1);

VALUE(RN_NO, 0);
VALUE(RN_YES, 1);
VALUE(RN_UNKNOWN, 2);
SIZE(rn_answer, 4);

VALUE(RN_BORDER_EDGE, 0);
VALUE(RN_BORDER_REFLECT, 1);
VALUE(RN_BORDER_WRAP, 2);
SIZE(rn_border, 4);

VALUE(RN_ISA_BEST, 0);
VALUE(RN_ISA_SCALAR, 1);
VALUE(RN_ISA_AVX2, 2);
VALUE(RN_ISA_AVX512, 3);
VALUE(RN_ISA_NEON, 4);
SIZE(rn_isa, 4);

VALUE(RN_GEMM_AUTO, 0);
VALUE(RN_GEMM_BLAS, 1);
SIZE(rn_gemm_choice, 4);

VALUE(RN_OK, 0);
VALUE(RN_INVALID_MODEL, 1);
VALUE(RN_UNSUPPORTED, 2);
VALUE(RN_BAD_INPUT, 3);
VALUE(RN_IO_ERROR, 4);
VALUE(RN_LIMIT, 5);
VALUE(RN_OUT_OF_MEMORY, 6);
VALUE(RN_CANCELLED, 7);
SIZE(rn_status, 4);

VALUE(RN_DTYPE_UNKNOWN, 0);
VALUE(RN_F32, 1);
VALUE(RN_U8, 2);
VALUE(RN_I8, 3);
VALUE(RN_U16, 4);
VALUE(RN_I16, 5);
VALUE(RN_I32, 6);
VALUE(RN_I64, 7);
VALUE(RN_STRING, 8);
VALUE(RN_BOOL, 9);
VALUE(RN_F16, 10);
VALUE(RN_F64, 11);
VALUE(RN_U32, 12);
VALUE(RN_U64, 13);
VALUE(RN_BF16, 16);
VALUE(RN_F8E4M3FN, 17);
VALUE(RN_F8E4M3FNUZ, 18);
VALUE(RN_F8E5M2, 19);
VALUE(RN_F8E5M2FNUZ, 20);
VALUE(RN_F8E8M0, 24);
VALUE(RN_U4, 21);
VALUE(RN_I4, 22);
VALUE(RN_F4E2M1, 23);
VALUE(RN_U2, 25);
VALUE(RN_I2, 26);
VALUE(RN_DTYPE_SEQUENCE, 61);
VALUE(RN_DTYPE_OPTIONAL, 62);
VALUE(RN_DTYPE_MAP, 63);
SIZE(rn_dtype, 4);

VALUE(RN_MAP_KEYS, 0);
VALUE(RN_MAP_VALUES, 1);

SIZE(rn_ints, 16);
FIELD(rn_ints, at, const int64_t *, 0);
FIELD(rn_ints, count, size_t, 8);

SIZE(rn_tensors, 16);
FIELD(rn_tensors, at, const rn_tensor *const *, 0);
FIELD(rn_tensors, count, size_t, 8);

SIZE(rn_wires, 16);
FIELD(rn_wires, at, const rn_wire *const *, 0);
FIELD(rn_wires, count, size_t, 8);

SIZE(rn_attributes, 16);
FIELD(rn_attributes, at, const rn_attribute *, 0);
FIELD(rn_attributes, count, size_t, 8);

SIZE(rn_string, 16);
FIELD(rn_string, bytes, const char *, 0);
FIELD(rn_string, length, size_t, 8);

/* Programs do not read the other fields, but their types decide how these are passed. */
SIZE(rn_attribute, 32);
FIELD(rn_attribute, name, const char *, 0);

SIZE(rn_dim, 16);
FIELD(rn_dim, constant, int64_t, 0);
FIELD(rn_dim, sum, const struct rn_dim_sum *, 8);

/* NOLINTBEGIN(readability-redundant-declaration) */

/* apply.h */
rn_tensor *rn_apply(rn_scope *scope, const char *domain, const char *name, rn_tensors inputs,
                    rn_attributes attributes);
void rn_apply_many(rn_scope *scope, const char *domain, const char *name, rn_tensors inputs,
                   rn_attributes attributes, rn_tensor **outputs, size_t output_count);

/* attributes.h */
rn_attribute rn_int_attribute(const char *name, int64_t value);
rn_attribute rn_ints_attribute(const char *name, rn_ints values);
rn_attribute rn_float_attribute(const char *name, float value);
rn_attribute rn_floats_attribute(const char *name, const float *values, size_t count);
rn_attribute rn_string_attribute(const char *name, const char *value);
rn_attribute rn_strings_attribute(const char *name, const char *const *values, size_t count);
rn_attribute rn_tensor_attribute(const char *name, const rn_tensor *value);
bool rn_attributes_has(rn_attributes attributes, const char *name);
rn_status rn_attributes_get_int(rn_attributes attributes, const char *name, int64_t *value);
rn_status rn_attributes_get_ints(rn_attributes attributes, const char *name, rn_ints *values);
rn_status rn_attributes_get_float(rn_attributes attributes, const char *name, float *value);
rn_status rn_attributes_get_floats(rn_attributes attributes, const char *name, const float **values,
                                   size_t *count);
rn_status rn_attributes_get_string(rn_attributes attributes, const char *name, const char **value);
rn_status rn_attributes_get_strings(rn_attributes attributes, const char *name,
                                    const char *const **values, size_t *count);
rn_status rn_attributes_get_tensor(rn_attributes attributes, const char *name,
                                   const rn_tensor **value);

/* blas.h */
void rn_blas_use_one_thread(void);

/* builder.h */
rn_status rn_builder_create(const rn_options *options, rn_builder **builder);
void rn_builder_free(rn_builder *builder);
const rn_wire *rn_builder_input(rn_builder *builder, const char *name, rn_dtype dtype,
                                const char *shape);
const rn_wire *rn_builder_constant(rn_builder *builder, const char *name, const rn_tensor *value);
const rn_wire *rn_builder_scalar(rn_builder *builder, rn_dtype dtype, double value);
const rn_wire *rn_builder_ints(rn_builder *builder, rn_ints values);
const rn_wire *rn_builder_apply(rn_builder *builder, const char *domain, const char *name,
                                rn_wires inputs, rn_attributes attributes);
void rn_builder_apply_many(rn_builder *builder, const char *domain, const char *name,
                           rn_wires inputs, rn_attributes attributes, const rn_wire **outputs,
                           size_t output_count);
void rn_builder_output(rn_builder *builder, const char *name, const rn_wire *wire);
void rn_builder_set_metadata(rn_builder *builder, const char *key, const char *value);
rn_builder *rn_builder_subgraph(rn_builder *builder);
rn_attribute rn_graph_attribute(const char *name, const rn_builder *subgraph);
rn_status rn_builder_finish(rn_builder *builder, rn_model **model);

/* card.h */
bool rn_path_is_card(const char *path);
rn_status rn_card_load(const char *path, rn_card **card);
void rn_card_free(rn_card *card);
rn_status rn_card_load_model(const rn_card *card, const rn_options *options, rn_model **model);
bool rn_card_has_stream(const rn_card *card);
rn_status rn_card_apply_stream(const rn_card *card, rn_stream_options *options);
const char *rn_card_model_path(const rn_card *card);
rn_status rn_card_apply_pins(const rn_card *card, rn_options *options);
rn_status rn_card_check_model(const rn_card *card, const rn_model *model);
const char *rn_card_json(const rn_card *card);

/* compute.h */
rn_tensor *rn_add(rn_scope *scope, const rn_tensor *left, const rn_tensor *right);
rn_tensor *rn_sub(rn_scope *scope, const rn_tensor *left, const rn_tensor *right);
rn_tensor *rn_mul(rn_scope *scope, const rn_tensor *left, const rn_tensor *right);
rn_tensor *rn_div(rn_scope *scope, const rn_tensor *left, const rn_tensor *right);
rn_tensor *rn_pow(rn_scope *scope, const rn_tensor *base, const rn_tensor *exponent);
rn_tensor *rn_maximum(rn_scope *scope, const rn_tensor *left, const rn_tensor *right);
rn_tensor *rn_minimum(rn_scope *scope, const rn_tensor *left, const rn_tensor *right);
rn_tensor *rn_neg(rn_scope *scope, const rn_tensor *tensor);
rn_tensor *rn_abs(rn_scope *scope, const rn_tensor *tensor);
rn_tensor *rn_relu(rn_scope *scope, const rn_tensor *tensor);
rn_tensor *rn_relu_derivative(rn_scope *scope, const rn_tensor *tensor);
rn_tensor *rn_sqrt(rn_scope *scope, const rn_tensor *tensor);
rn_tensor *rn_exp(rn_scope *scope, const rn_tensor *tensor);
rn_tensor *rn_ln(rn_scope *scope, const rn_tensor *tensor);
rn_tensor *rn_tanh(rn_scope *scope, const rn_tensor *tensor);
rn_tensor *rn_sigmoid(rn_scope *scope, const rn_tensor *tensor);
rn_tensor *rn_softmax(rn_scope *scope, const rn_tensor *tensor, int axis);
rn_tensor *rn_matmul(rn_scope *scope, const rn_tensor *left, const rn_tensor *right);
rn_tensor *rn_conv(rn_scope *scope, const rn_tensor *input, const rn_tensor *weights,
                   const rn_tensor *bias, rn_attributes attributes);
rn_tensor *rn_sum(rn_scope *scope, const rn_tensor *tensor, rn_ints axes, bool keep_dims);
rn_tensor *rn_mean(rn_scope *scope, const rn_tensor *tensor, rn_ints axes, bool keep_dims);
rn_tensor *rn_max(rn_scope *scope, const rn_tensor *tensor, rn_ints axes, bool keep_dims);
rn_tensor *rn_min(rn_scope *scope, const rn_tensor *tensor, rn_ints axes, bool keep_dims);
rn_tensor *rn_argmax(rn_scope *scope, const rn_tensor *tensor, rn_ints axes, bool keep_dims);
rn_tensor *rn_argmin(rn_scope *scope, const rn_tensor *tensor, rn_ints axes, bool keep_dims);
rn_tensor *rn_top_k(rn_scope *scope, const rn_tensor *tensor, int64_t k, int axis, bool largest,
                    rn_tensor **indices);

/* custom.h */
typedef rn_status rn_shape_fn(void *user, rn_shape_call *call);
typedef rn_status rn_run_fn(void *user, rn_run_call *call);
rn_status rn_options_add_operator(rn_options *options, const char *domain, const char *name,
                                  rn_shape_fn *shape, rn_run_fn *run, void *user, unsigned flags);
size_t rn_shape_call_input_count(const rn_shape_call *call);
size_t rn_shape_call_output_count(const rn_shape_call *call);
rn_attributes rn_shape_call_attributes(const rn_shape_call *call);
rn_dims *rn_shape_call_dims(rn_shape_call *call);
rn_dtype rn_shape_call_dtype(const rn_shape_call *call, size_t input);
int rn_shape_call_rank(const rn_shape_call *call, size_t input);
rn_dim rn_shape_call_dim(rn_shape_call *call, size_t input, int axis);
rn_dim rn_shape_call_unknown_dim(rn_shape_call *call);
rn_status rn_shape_call_set_output(rn_shape_call *call, size_t output, rn_dtype dtype,
                                   const rn_dim *shape, int rank);
rn_status rn_shape_call_set_output_like(rn_shape_call *call, size_t output, size_t input);
void rn_shape_call_mix_axis(rn_shape_call *call, size_t input, int axis);
size_t rn_run_call_input_count(const rn_run_call *call);
size_t rn_run_call_output_count(const rn_run_call *call);
rn_attributes rn_run_call_attributes(const rn_run_call *call);
const rn_tensor *rn_run_call_input(const rn_run_call *call, size_t index);
rn_tensor *rn_run_call_output(rn_run_call *call, size_t index);
rn_status rn_run_call_allocate_output(rn_run_call *call, size_t index, rn_ints shape);

/* dim.h */
rn_status rn_dims_create(rn_dims **dims);
void rn_dims_free(rn_dims *dims);
rn_status rn_dims_status(rn_dims *dims);
rn_dim rn_dim_int(int64_t value);
rn_dim rn_dim_symbol(rn_dims *dims, const char *name);
rn_dim rn_dim_import(rn_dims *dims, rn_dim dim);
rn_dim rn_dim_add(rn_dims *dims, rn_dim left, rn_dim right);
rn_dim rn_dim_sub(rn_dims *dims, rn_dim left, rn_dim right);
rn_dim rn_dim_mul(rn_dims *dims, rn_dim left, rn_dim right);
rn_dim rn_dim_floor_div(rn_dims *dims, rn_dim dividend, rn_dim divisor);
rn_dim rn_dim_ceil_div(rn_dims *dims, rn_dim dividend, rn_dim divisor);
rn_dim rn_dim_min(rn_dims *dims, rn_dim left, rn_dim right);
rn_dim rn_dim_max(rn_dims *dims, rn_dim left, rn_dim right);
rn_dim rn_dim_mod(rn_dims *dims, rn_dim dividend, rn_dim divisor);
bool rn_dim_divide(rn_dims *dims, rn_dim dividend, rn_dim divisor, rn_dim *quotient,
                   int64_t *denominator);
rn_dim rn_dim_substitute(rn_dims *dims, rn_dim dim, const char *name, rn_dim replacement);
rn_answer rn_dim_equal(rn_dims *dims, rn_dim left, rn_dim right);
rn_answer rn_dim_less_equal(rn_dims *dims, rn_dim left, rn_dim right);
bool rn_dim_get_int(rn_dim dim, int64_t *value);
rn_status rn_dim_evaluate(rn_dim dim, const char *const *names, const int64_t *values, size_t count,
                          int64_t *result);
size_t rn_dim_print(rn_dim dim, char *buffer, size_t capacity);

/* generator.h */
rn_status rn_generator_create(uint64_t seed, rn_generator **generator);
void rn_generator_free(rn_generator *generator);
void rn_generator_set_seed(rn_generator *generator, uint64_t seed);

/* inspect.h */
size_t rn_operators_report(char *buffer, size_t capacity);
size_t rn_model_report(const rn_model *model, char *buffer, size_t capacity);
void rn_session_set_profiling(rn_session *session, bool profiling);
size_t rn_session_report(const rn_session *session, char *buffer, size_t capacity);
typedef void rn_observer_fn(void *user, const char *name, const rn_tensor *value);
void rn_session_set_observer(rn_session *session, rn_observer_fn *observer, void *user);

/* library.h */
const char *rn_version(void);

/* load.h */
rn_status rn_model_load(const char *path, const rn_options *options, rn_model **model);
rn_status rn_model_load_memory(const void *bytes, size_t size, const rn_options *options,
                               rn_model **model);
rn_status rn_tensor_load_pb(const char *path, const rn_port *port, rn_tensor **tensor);

/* look.h */
rn_dtype rn_dtype_of(rn_scope *scope, const rn_tensor *tensor);
rn_ints rn_shape(rn_scope *scope, const rn_tensor *tensor);
rn_tensor *rn_shape_tensor(rn_scope *scope, const rn_tensor *tensor);
int64_t rn_size(rn_scope *scope, const rn_tensor *tensor, int axis);
rn_ints rn_strides(rn_scope *scope, const rn_tensor *tensor);
double rn_get(rn_scope *scope, const rn_tensor *tensor, rn_ints index);
int64_t rn_get_integer(rn_scope *scope, const rn_tensor *tensor, rn_ints index);
void rn_set(rn_scope *scope, rn_tensor *tensor, rn_ints index, double value);
void rn_set_integer(rn_scope *scope, rn_tensor *tensor, rn_ints index, int64_t value);
size_t rn_copy_out(rn_scope *scope, const rn_tensor *tensor, rn_dtype dtype, void *buffer,
                   size_t capacity);
rn_tensors rn_items(rn_scope *scope, const rn_tensor *sequence);
const rn_tensor *rn_item(rn_scope *scope, const rn_tensor *sequence, int64_t index);
rn_tensor *rn_lowest(rn_scope *scope, rn_dtype dtype);
rn_tensor *rn_highest(rn_scope *scope, rn_dtype dtype);
const char *rn_format(rn_scope *scope, const rn_tensor *tensor);

/* make.h */
const rn_tensor *rn_number(rn_scope *scope, double value);
const rn_tensor *rn_integer(rn_scope *scope, int64_t value);
rn_tensor *rn_scalar(rn_scope *scope, rn_dtype dtype, double value);
rn_tensor *rn_from_data(rn_scope *scope, rn_dtype dtype, rn_ints shape, const void *data);
const rn_tensor *rn_borrow(rn_scope *scope, rn_dtype dtype, rn_ints shape, const void *data);
rn_tensor *rn_clone(rn_scope *scope, const rn_tensor *tensor);
rn_tensor *rn_cast(rn_scope *scope, const rn_tensor *tensor, rn_dtype dtype);
rn_tensor *rn_empty(rn_scope *scope, rn_dtype dtype, rn_ints shape);
rn_tensor *rn_zeros(rn_scope *scope, rn_dtype dtype, rn_ints shape);
rn_tensor *rn_ones(rn_scope *scope, rn_dtype dtype, rn_ints shape);
rn_tensor *rn_full(rn_scope *scope, rn_dtype dtype, rn_ints shape, double value);
rn_tensor *rn_empty_like(rn_scope *scope, const rn_tensor *like);
rn_tensor *rn_zeros_like(rn_scope *scope, const rn_tensor *like);
rn_tensor *rn_ones_like(rn_scope *scope, const rn_tensor *like);
rn_tensor *rn_full_like(rn_scope *scope, const rn_tensor *like, double value);
rn_tensor *rn_range(rn_scope *scope, rn_dtype dtype, double start, double stop, double step);
rn_tensor *rn_linspace(rn_scope *scope, rn_dtype dtype, double first, double last, int64_t count);
rn_tensor *rn_logspace(rn_scope *scope, rn_dtype dtype, double first, double last, int64_t count,
                       double base);
rn_tensor *rn_eye(rn_scope *scope, rn_dtype dtype, int64_t rows, int64_t columns);

/* mask.h */
rn_tensor *rn_equal(rn_scope *scope, const rn_tensor *left, const rn_tensor *right);
rn_tensor *rn_not_equal(rn_scope *scope, const rn_tensor *left, const rn_tensor *right);
rn_tensor *rn_less(rn_scope *scope, const rn_tensor *left, const rn_tensor *right);
rn_tensor *rn_less_equal(rn_scope *scope, const rn_tensor *left, const rn_tensor *right);
rn_tensor *rn_greater(rn_scope *scope, const rn_tensor *left, const rn_tensor *right);
rn_tensor *rn_greater_equal(rn_scope *scope, const rn_tensor *left, const rn_tensor *right);
rn_tensor *rn_and(rn_scope *scope, const rn_tensor *left, const rn_tensor *right);
rn_tensor *rn_or(rn_scope *scope, const rn_tensor *left, const rn_tensor *right);
rn_tensor *rn_xor(rn_scope *scope, const rn_tensor *left, const rn_tensor *right);
rn_tensor *rn_not(rn_scope *scope, const rn_tensor *mask);
rn_tensor *rn_all(rn_scope *scope, const rn_tensor *tensor, rn_ints axes, bool keep_dims);
rn_tensor *rn_any(rn_scope *scope, const rn_tensor *tensor, rn_ints axes, bool keep_dims);
rn_tensor *rn_where(rn_scope *scope, const rn_tensor *mask, const rn_tensor *if_true,
                    const rn_tensor *if_false);
rn_tensor *rn_masked_select(rn_scope *scope, const rn_tensor *tensor, const rn_tensor *mask);
rn_tensor *rn_nonzero(rn_scope *scope, const rn_tensor *tensor);
rn_tensor *rn_mask_indices(rn_scope *scope, const rn_tensor *vector);

/* model.h */
void rn_model_free(rn_model *model);
size_t rn_model_input_count(const rn_model *model);
size_t rn_model_output_count(const rn_model *model);
const rn_port *rn_model_input(const rn_model *model, size_t index);
const rn_port *rn_model_output(const rn_model *model, size_t index);
const rn_port *rn_model_default_input(const rn_model *model, const char *name);
rn_status rn_model_find_input(const rn_model *model, const char *name, size_t *index);
rn_status rn_model_find_output(const rn_model *model, const char *name, size_t *index);
size_t rn_model_metadata_count(const rn_model *model);
const char *rn_model_metadata_key(const rn_model *model, size_t index);
const char *rn_model_metadata_value(const rn_model *model, size_t index);
const char *rn_model_metadata(const rn_model *model, const char *key);
const char *rn_port_name(const rn_port *port);
rn_dtype rn_port_dtype(const rn_port *port);
const char *rn_port_type_text(const rn_port *port);
const rn_port *rn_port_item(const rn_port *port, size_t index);
int rn_port_rank(const rn_port *port);
int64_t rn_port_size(const rn_port *port, int axis);
rn_dim rn_port_dim(const rn_port *port, int axis);
const char *rn_port_shape_text(const rn_port *port);

/* move.h */
rn_tensor *rn_reshape(rn_scope *scope, const rn_tensor *tensor, rn_ints shape);
rn_tensor *rn_expand(rn_scope *scope, const rn_tensor *tensor, rn_ints shape);
rn_tensor *rn_permute(rn_scope *scope, const rn_tensor *tensor, rn_ints axes);
rn_tensor *rn_transpose(rn_scope *scope, const rn_tensor *tensor, int axis, int other_axis);
rn_tensor *rn_move_axis(rn_scope *scope, const rn_tensor *tensor, int axis, int destination);
rn_tensor *rn_roll(rn_scope *scope, const rn_tensor *tensor, int axis, int64_t shift);
rn_tensor *rn_flip(rn_scope *scope, const rn_tensor *tensor, rn_ints axes);
rn_tensor *rn_pad(rn_scope *scope, const rn_tensor *tensor, rn_ints axes, rn_ints before,
                  rn_ints after, const rn_tensor *value);
rn_tensor *rn_pad_border(rn_scope *scope, const rn_tensor *tensor, rn_ints axes, rn_ints before,
                         rn_ints after, rn_border border);
rn_tensor *rn_squeeze(rn_scope *scope, const rn_tensor *tensor, rn_ints axes);
rn_tensor *rn_unsqueeze(rn_scope *scope, const rn_tensor *tensor, rn_ints axes);
rn_tensor *rn_narrow(rn_scope *scope, const rn_tensor *tensor, int axis, int64_t start,
                     int64_t length);
rn_tensor *rn_slice(rn_scope *scope, const rn_tensor *tensor, int axis, int64_t start, int64_t stop,
                    int64_t step);
rn_tensor *rn_cat(rn_scope *scope, rn_tensors tensors, int axis);
rn_tensor *rn_stack(rn_scope *scope, rn_tensors tensors, int axis);
rn_tensor *rn_split(rn_scope *scope, const rn_tensor *tensor, int axis, rn_ints sizes);
rn_tensor *rn_chunk(rn_scope *scope, const rn_tensor *tensor, int axis, int64_t count);
rn_tensor *rn_unbind(rn_scope *scope, const rn_tensor *tensor, int axis);
rn_tensor *rn_gather(rn_scope *scope, const rn_tensor *tensor, int axis, const rn_tensor *indices);
rn_tensor *rn_index_select(rn_scope *scope, const rn_tensor *tensor, int axis,
                           const rn_tensor *indices);
rn_tensor *rn_take(rn_scope *scope, const rn_tensor *tensor, const rn_tensor *indices);

/* options.h */
typedef void *rn_allocate_fn(void *user, size_t size, size_t alignment);
typedef void rn_release_fn(void *user, void *memory);
rn_status rn_options_create(rn_options **options);
rn_status rn_options_clone(const rn_options *source, rn_options **options);
void rn_options_free(rn_options *options);
rn_status rn_options_set_threads(rn_options *options, int threads);
void rn_options_set_optimize(rn_options *options, bool optimize);
void rn_options_set_isa(rn_options *options, rn_isa isa);
void rn_options_set_gemm(rn_options *options, rn_gemm_choice choice);
void rn_options_set_allocator(rn_options *options, rn_allocate_fn *allocate, rn_release_fn *release,
                              void *user);
void rn_options_set_memory_limit(rn_options *options, size_t bytes);
size_t rn_options_memory_limit(const rn_options *options);
rn_status rn_options_set_load_time_limit(rn_options *options, double seconds);
rn_status rn_options_set_data_folder(rn_options *options, const char *path);
rn_status rn_options_pin_dim(rn_options *options, const char *symbol, int64_t size);
rn_status rn_options_pin_input(rn_options *options, const char *name, const rn_tensor *value);
void rn_options_clear_pins(rn_options *options);
rn_status rn_options_add_gradient(rn_options *options, const char *name, const char *y,
                                  const char *x, const char *seed);

/* random.h */
rn_tensor *rn_uniform(rn_scope *scope, rn_generator *generator, rn_dtype dtype, rn_ints shape,
                      double low, double high);
rn_tensor *rn_standard_uniform(rn_scope *scope, rn_generator *generator, rn_dtype dtype,
                               rn_ints shape);
rn_tensor *rn_normal(rn_scope *scope, rn_generator *generator, rn_dtype dtype, rn_ints shape,
                     double mean, double deviation);
rn_tensor *rn_standard_normal(rn_scope *scope, rn_generator *generator, rn_dtype dtype,
                              rn_ints shape);
rn_tensor *rn_log_normal(rn_scope *scope, rn_generator *generator, rn_dtype dtype, rn_ints shape,
                         double mean, double deviation);
rn_tensor *rn_exponential(rn_scope *scope, rn_generator *generator, rn_dtype dtype, rn_ints shape,
                          double scale);
rn_tensor *rn_gamma(rn_scope *scope, rn_generator *generator, rn_dtype dtype, rn_ints shape,
                    double concentration, double scale);
rn_tensor *rn_bernoulli(rn_scope *scope, rn_generator *generator, rn_dtype dtype, rn_ints shape,
                        double probability);
rn_tensor *rn_random_permutation(rn_scope *scope, rn_generator *generator, int64_t count);
rn_tensor *rn_glorot_normal(rn_scope *scope, rn_generator *generator, rn_dtype dtype, rn_ints shape,
                            int64_t fan_in, int64_t fan_out);
rn_tensor *rn_glorot_uniform(rn_scope *scope, rn_generator *generator, rn_dtype dtype,
                             rn_ints shape, int64_t fan_in, int64_t fan_out);

/* scope.h */
rn_status rn_scope_create(const rn_options *options, rn_scope **scope);
void rn_scope_free(rn_scope *scope);
void rn_scope_reset(rn_scope *scope);
rn_status rn_scope_status(const rn_scope *scope);
const char *rn_scope_message(const rn_scope *scope);
bool rn_scope_check(rn_scope *scope, rn_status status);
rn_status rn_scope_keep(rn_scope *scope, const rn_tensor *tensor, rn_tensor **kept);
void rn_scope_set_generator(rn_scope *scope, rn_generator *generator);

/* session.h */
rn_status rn_session_create(const rn_model *model, rn_session **session);
void rn_session_free(rn_session *session);
rn_status rn_session_set_threads(rn_session *session, int threads);
void rn_session_set_seed(rn_session *session, uint64_t seed);
void rn_session_set_generator(rn_session *session, rn_generator *generator);
rn_status rn_session_bind(rn_session *session, const char *name, rn_dtype dtype,
                          const int64_t *shape, int rank, const void *data);
rn_status rn_session_bind_at(rn_session *session, size_t index, rn_dtype dtype,
                             const int64_t *shape, int rank, const void *data);
rn_status rn_session_bind_tensor(rn_session *session, size_t index, const rn_tensor *tensor);
rn_status rn_session_bind_output(rn_session *session, size_t index, void *buffer, size_t capacity);
rn_status rn_session_reserve(rn_session *session);
rn_status rn_session_run(rn_session *session);
void rn_session_set_cancelled(rn_session *session, bool cancelled);
rn_status rn_session_set_time_limit(rn_session *session, double seconds);
const rn_tensor *rn_session_output(const rn_session *session, const char *name);
const rn_tensor *rn_session_output_at(const rn_session *session, size_t index);

/* status.h */
const char *rn_last_error(void);
rn_status rn_fail(rn_status status, const char *format, ...);

/* stream.h */
rn_status rn_stream_open(const rn_model *model, const rn_stream_options *options,
                         rn_stream **stream);
void rn_stream_close(rn_stream *stream);
rn_status rn_stream_push(rn_stream *stream, size_t input, const void *frames, size_t count,
                         size_t *taken);
rn_status rn_stream_push_group(rn_stream *const *streams, size_t stream_count, size_t input,
                               const void *const *frames, const size_t *counts, size_t *taken);
rn_status rn_stream_pull(rn_stream *stream, size_t output, void *frames, size_t capacity,
                         size_t *pulled);
rn_status rn_stream_flush(rn_stream *stream);
void rn_stream_set_cancelled(rn_stream *stream, bool cancelled);
rn_status rn_stream_set_time_limit(rn_stream *stream, double seconds);
void rn_stream_reset(rn_stream *stream);
rn_status rn_stream_clone(const rn_stream *source, rn_stream **stream);
rn_status rn_stream_copy(rn_stream *target, const rn_stream *source);
size_t rn_stream_state_size(const rn_stream *stream);
const rn_tensor *rn_stream_input_frame(const rn_stream *stream, size_t input);
const rn_tensor *rn_stream_output_frame(const rn_stream *stream, size_t output);
int rn_stream_input_axis(const rn_stream *stream, size_t input);
int rn_stream_output_axis(const rn_stream *stream, size_t output);
void rn_stream_output_rate(const rn_stream *stream, size_t output, int64_t *frames,
                           int64_t *input_frames);
int64_t rn_stream_output_lookahead(const rn_stream *stream, size_t output);
rn_status rn_stream_report(const rn_model *model, const rn_stream_options *options, char *buffer,
                           size_t capacity, size_t *length);

/* stream_options.h */
rn_status rn_stream_options_create(rn_stream_options **options);
void rn_stream_options_free(rn_stream_options *options);
rn_status rn_stream_options_add_axis(rn_stream_options *options, const char *axis);
rn_status rn_stream_options_set_rate(rn_stream_options *options, const char *input, int64_t frames);
rn_status rn_stream_options_set_input(rn_stream_options *options, const char *name,
                                      const rn_tensor *value);
rn_status rn_stream_options_pin_dim(rn_stream_options *options, const char *symbol, int64_t size);
rn_status rn_stream_options_set_remainder(rn_stream_options *options, int64_t modulus,
                                          int64_t remainder);
rn_status rn_stream_options_set_capacity(rn_stream_options *options, int64_t frames);
rn_status rn_stream_options_set_quantum(rn_stream_options *options, int64_t frames);
rn_status rn_stream_options_set_threads(rn_stream_options *options, int threads);
rn_status rn_stream_options_bind_state(rn_stream_options *options, const char *output,
                                       const char *input);
rn_status rn_stream_options_set_window(rn_stream_options *options, const char *input,
                                       int64_t window, int64_t hop);

/* tensor.h */
const char *rn_dtype_name(rn_dtype dtype);
size_t rn_dtype_size(rn_dtype dtype);
rn_status rn_tensor_create(rn_dtype dtype, const int64_t *shape, int rank, rn_tensor **tensor);
rn_status rn_tensor_wrap(rn_dtype dtype, const int64_t *shape, int rank, void *data,
                         rn_tensor **tensor);
rn_status rn_tensor_clone(const rn_tensor *source, rn_tensor **tensor);
rn_status rn_tensor_create_container(rn_dtype dtype, const rn_tensor *const *items, size_t count,
                                     rn_tensor **tensor);
rn_status rn_tensor_convert(const rn_tensor *source, rn_dtype dtype, rn_tensor **tensor);
void rn_tensor_free(rn_tensor *tensor);
rn_dtype rn_tensor_dtype(const rn_tensor *tensor);
int rn_tensor_rank(const rn_tensor *tensor);
const int64_t *rn_tensor_shape(const rn_tensor *tensor);
size_t rn_tensor_count(const rn_tensor *tensor);
size_t rn_tensor_bytes(const rn_tensor *tensor);
const void *rn_tensor_data(const rn_tensor *tensor);
void *rn_tensor_mutable_data(rn_tensor *tensor);
const rn_tensor *rn_tensor_item(const rn_tensor *container, size_t index);

/* NOLINTEND(readability-redundant-declaration) */
