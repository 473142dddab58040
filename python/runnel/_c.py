"""The functions of include/runnel/ that the package calls, without their prefix."""

from ctypes import (
    POINTER,
    Structure,
    c_bool,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_size_t,
    c_uint64,
    c_void_p,
)

from runnel._binding import CORE, Status

quick, slow = CORE.quick, CORE.slow


class Dim(Structure):
    _fields_ = (("constant", c_int64), ("sum", c_void_p))


# A tensor's dtype, shape, rank and data.
_PARTS = (c_int, POINTER(c_int64), c_int, c_void_p)

version = quick("version", c_char_p)
blas_use_one_thread = quick("blas_use_one_thread", None)
dim_print = quick("dim_print", c_size_t, Dim, c_char_p, c_size_t)
dtype_name = quick("dtype_name", c_char_p, c_int)
dtype_size = quick("dtype_size", c_size_t, c_int)

tensor_wrap = quick("tensor_wrap", Status, *_PARTS, c_void_p)
tensor_convert = slow("tensor_convert", Status, c_void_p, c_int, c_void_p)
tensor_free = quick("tensor_free", None, c_void_p)
tensor_dtype = quick("tensor_dtype", c_int, c_void_p)
tensor_rank = quick("tensor_rank", c_int, c_void_p)
tensor_shape = quick("tensor_shape", POINTER(c_int64), c_void_p)
tensor_count = quick("tensor_count", c_size_t, c_void_p)
tensor_data = quick("tensor_data", c_void_p, c_void_p)
tensor_strided_data = quick("tensor_strided_data", c_void_p, c_void_p, c_void_p)
tensor_item = quick("tensor_item", c_void_p, c_void_p, c_size_t)

thread_pool_create = quick("thread_pool_create", Status, c_int, c_void_p)
thread_pool_free = quick("thread_pool_free", None, c_void_p)

options_create = quick("options_create", Status, c_void_p)
options_free = quick("options_free", None, c_void_p)
options_set_threads = quick("options_set_threads", Status, c_void_p, c_int)
options_set_thread_pool = quick("options_set_thread_pool", None, c_void_p, c_void_p)
options_set_optimize = quick("options_set_optimize", None, c_void_p, c_bool)
options_set_map_files = quick("options_set_map_files", None, c_void_p, c_bool)
options_set_half_caches = quick("options_set_half_caches", None, c_void_p, c_bool)
options_set_load_time_limit = quick("options_set_load_time_limit", Status, c_void_p, c_double)
options_set_memory_limit = quick("options_set_memory_limit", None, c_void_p, c_size_t)
options_set_data_folder = quick("options_set_data_folder", Status, c_void_p, c_char_p)
options_pin_dim = quick("options_pin_dim", Status, c_void_p, c_char_p, c_int64)
options_add_gradient = quick("options_add_gradient", Status, c_void_p, *[c_char_p] * 4)
options_pin_input = quick("options_pin_input", Status, c_void_p, c_char_p, c_void_p)

model_load = slow("model_load", Status, c_char_p, c_void_p, c_void_p)
model_load_memory = slow("model_load_memory", Status, c_char_p, c_size_t, c_void_p, c_void_p)
model_free = quick("model_free", None, c_void_p)
model_input_count = quick("model_input_count", c_size_t, c_void_p)
model_output_count = quick("model_output_count", c_size_t, c_void_p)
model_input = quick("model_input", c_void_p, c_void_p, c_size_t)
model_output = quick("model_output", c_void_p, c_void_p, c_size_t)
model_default_input_count = quick("model_default_input_count", c_size_t, c_void_p)
model_default_input_at = quick("model_default_input_at", c_void_p, c_void_p, c_size_t)
model_find_cache = quick("model_find_cache", c_bool, c_void_p, c_size_t, c_void_p)
model_file_count = quick("model_file_count", c_size_t, c_void_p)
model_file = quick("model_file", c_char_p, c_void_p, c_size_t)
model_metadata_count = quick("model_metadata_count", c_size_t, c_void_p)
model_metadata_key = quick("model_metadata_key", c_char_p, c_void_p, c_size_t)
model_metadata_value = quick("model_metadata_value", c_char_p, c_void_p, c_size_t)

port_name = quick("port_name", c_char_p, c_void_p)
port_dtype = quick("port_dtype", c_int, c_void_p)
port_item = quick("port_item", c_void_p, c_void_p, c_size_t)
port_rank = quick("port_rank", c_int, c_void_p)
port_size = quick("port_size", c_int64, c_void_p, c_int)
port_dim = quick("port_dim", Dim, c_void_p, c_int)

session_create = quick("session_create", Status, c_void_p, c_void_p)
session_free = quick("session_free", None, c_void_p)
session_set_seed = quick("session_set_seed", None, c_void_p, c_uint64)
session_set_cancelled = quick("session_set_cancelled", None, c_void_p, c_bool)
session_set_time_limit = quick("session_set_time_limit", Status, c_void_p, c_double)
session_bind = quick("session_bind", Status, c_void_p, c_char_p, *_PARTS)
session_bind_at = quick("session_bind_at", Status, c_void_p, c_size_t, *_PARTS)
session_bind_tensor = quick("session_bind_tensor", Status, c_void_p, c_size_t, c_void_p)
session_bind_state = quick("session_bind_state", Status, c_void_p, c_char_p, c_char_p)
session_reset_state = quick("session_reset_state", None, c_void_p)
session_cut_caches = quick("session_cut_caches", Status, c_void_p, c_int64)
session_unbind = quick("session_unbind", Status, c_void_p, c_char_p)
session_run = slow("session_run", Status, c_void_p)
session_output_at = quick("session_output_at", c_void_p, c_void_p, c_size_t)
session_keep_output = quick("session_keep_output", Status, c_void_p, c_size_t, c_void_p)

stream_options_create = quick("stream_options_create", Status, c_void_p)
stream_options_free = quick("stream_options_free", None, c_void_p)
stream_options_add_axis = quick("stream_options_add_axis", Status, c_void_p, c_char_p)
stream_options_set_length_input = quick(
    "stream_options_set_length_input", Status, c_void_p, c_char_p
)
stream_options_set_rate = quick("stream_options_set_rate", Status, c_void_p, c_char_p, c_int64)
stream_options_set_input = quick("stream_options_set_input", Status, c_void_p, c_char_p, c_void_p)
stream_options_pin_dim = quick("stream_options_pin_dim", Status, c_void_p, c_char_p, c_int64)
stream_options_set_remainder = quick(
    "stream_options_set_remainder", Status, c_void_p, c_int64, c_int64
)
stream_options_set_capacity = quick("stream_options_set_capacity", Status, c_void_p, c_int64)
stream_options_set_quantum = quick("stream_options_set_quantum", Status, c_void_p, c_int64)
stream_options_set_threads = quick("stream_options_set_threads", Status, c_void_p, c_int)
stream_options_bind_state = quick("stream_options_bind_state", Status, c_void_p, c_char_p, c_char_p)
stream_options_set_window = quick(
    "stream_options_set_window", Status, c_void_p, c_char_p, c_int64, c_int64
)

stream_options_set_spread = quick("stream_options_set_spread", None, c_void_p, c_bool)

stream_open = slow("stream_open", Status, c_void_p, c_void_p, c_void_p)
stream_clone = slow("stream_clone", Status, c_void_p, c_void_p)
stream_close = quick("stream_close", None, c_void_p)
stream_push = slow("stream_push", Status, c_void_p, c_size_t, c_void_p, c_size_t, c_void_p)
stream_pull = slow("stream_pull", Status, c_void_p, c_size_t, c_void_p, c_size_t, c_void_p)
stream_flush = slow("stream_flush", Status, c_void_p)
stream_set_cancelled = quick("stream_set_cancelled", None, c_void_p, c_bool)
stream_set_seed = quick("stream_set_seed", None, c_void_p, c_uint64)
stream_set_time_limit = quick("stream_set_time_limit", Status, c_void_p, c_double)
stream_set_input = quick("stream_set_input", Status, c_void_p, c_char_p, c_void_p)
stream_reset = quick("stream_reset", None, c_void_p)
stream_input_frame = quick("stream_input_frame", c_void_p, c_void_p, c_size_t)
stream_output_frame = quick("stream_output_frame", c_void_p, c_void_p, c_size_t)
stream_input_axis = quick("stream_input_axis", c_int, c_void_p, c_size_t)
stream_output_axis = quick("stream_output_axis", c_int, c_void_p, c_size_t)
stream_output_rate = quick("stream_output_rate", None, c_void_p, c_size_t, c_void_p, c_void_p)
stream_output_lookahead = quick("stream_output_lookahead", c_int64, c_void_p, c_size_t)
stream_output_steady_lookahead = quick(
    "stream_output_steady_lookahead", c_int64, c_void_p, c_size_t
)
