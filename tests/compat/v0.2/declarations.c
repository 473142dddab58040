/* What this release adds for programs to compile against. The headers must agree with it. */
#include <runnel/runnel.h>

/* NOLINTBEGIN(readability-redundant-declaration) */

rn_status rn_thread_pool_create(int threads, rn_thread_pool **pool);
void rn_thread_pool_free(rn_thread_pool *pool);
void rn_options_set_thread_pool(rn_options *options, rn_thread_pool *pool);

typedef void rn_cache_listener_fn(void *user, const rn_model *model);
rn_status rn_options_set_cache_folder(rn_options *options, const char *path);
void rn_options_set_cache_listener(rn_options *options, rn_cache_listener_fn *listener, void *user);
rn_cache_use rn_model_cache_use(const rn_model *model);
const char *rn_model_cache_problem(const rn_model *model);
_Static_assert(RN_CACHE_OFF == 0 && RN_CACHE_HIT == 1 && RN_CACHE_WRITTEN == 2 &&
                   RN_CACHE_REFUSED == 3 && RN_CACHE_FAILED == 4,
               "the uses of a cache keep their numbers");

size_t rn_model_default_input_count(const rn_model *model);
const rn_port *rn_model_default_input_at(const rn_model *model, size_t index);
rn_status rn_session_unbind(rn_session *session, const char *name);

void rn_options_set_map_files(rn_options *options, bool map_files);
void rn_options_set_half_caches(rn_options *options, bool half_caches);
bool rn_model_find_cache(const rn_model *model, size_t input, size_t *output);
rn_status rn_session_bind_state(rn_session *session, const char *output, const char *input);
rn_status rn_session_keep_caches(rn_session *session);
void rn_session_reset_state(rn_session *session);
rn_status rn_session_cut_caches(rn_session *session, int64_t length);
rn_status rn_session_keep_output(const rn_session *session, size_t index, rn_tensor **kept);
rn_status rn_session_share_outputs(rn_session *session);
const void *rn_tensor_strided_data(const rn_tensor *tensor, int64_t *strides);
size_t rn_model_file_count(const rn_model *model);
const char *rn_model_file(const rn_model *model, size_t index);
rn_status rn_stream_options_set_length_input(rn_stream_options *options, const char *input);
int64_t rn_stream_output_steady_lookahead(const rn_stream *stream, size_t output);
void rn_stream_set_seed(rn_stream *stream, uint64_t seed);

void rn_stream_prepare_thread(void);
rn_status rn_stream_set_input(rn_stream *stream, const char *name, const rn_tensor *value);
int64_t rn_stream_input_rate(const rn_stream *stream, size_t input);
int64_t rn_stream_hop(const rn_stream *stream);
void rn_stream_options_set_spread(rn_stream_options *options, bool spreads);

rn_status rn_options_set_opset(rn_options *options, int opset);
_Static_assert(RN_F6E2M3 == 27 && RN_F6E3M2 == 28, "dtypes have ONNX's numbers");

size_t rn_model_operators_report(const rn_model *model, char *buffer, size_t capacity);

rn_status rn_options_supply_weight(rn_options *options, const char *name, const rn_tensor *value);
rn_status rn_options_supply_data_file(rn_options *options, const char *location, const void *bytes,
                                      size_t size);
rn_status rn_options_supply_dim(rn_options *options, const char *symbol, int64_t size);

rn_status rn_model_load_copy(const void *bytes, size_t size, const rn_options *options,
                             rn_model **model);
const char *rn_model_graph_doc(const rn_model *model);
int rn_port_declared_shape(const rn_port *port, const rn_declared_axis **axes);

/* NOLINTEND(readability-redundant-declaration) */
