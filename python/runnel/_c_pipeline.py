"""The functions and structs of runnel-pipeline that the package uses, without their prefix.

Import this only when it is needed, so that a program that only calls `run` needs no resampler.
"""

from ctypes import (
    POINTER,
    Structure,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_size_t,
    c_uint64,
    c_void_p,
)

from runnel._binding import Library, Status

_LIBRARY = Library("runnel-pipeline")
quick, slow = _LIBRARY.quick, _LIBRARY.slow


class Picture(Structure):
    _fields_ = (
        ("pixels", c_void_p),
        ("width", c_int64),
        ("height", c_int64),
        ("format", c_int),
        ("stride", c_size_t),
    )


class Sound(Structure):
    _fields_ = (
        ("samples", c_void_p),
        ("frames", c_size_t),
        ("dtype", c_int),
        ("sample_rate", c_int),
        ("channels", c_int),
    )


class AudioSection(Structure):
    _fields_ = (("sample_rate", c_int), ("channels", c_int), ("reserved", c_uint64 * 4))


class ScoredLabel(Structure):
    _fields_ = (
        ("output", c_size_t),
        ("row", c_size_t),
        ("seconds", c_double),
        ("index", c_size_t),
        ("name", c_char_p),
        ("score", c_double),
    )


class TimeSegment(Structure):
    _fields_ = (("output", c_size_t), ("start", c_double), ("end", c_double))


create = slow("pipeline_create", Status, c_void_p, c_void_p, c_void_p)
free = quick("pipeline_free", None, c_void_p)
set_picture = slow("pipeline_set_picture", Status, c_void_p, c_char_p, POINTER(Picture))
set_sound = slow("pipeline_set_sound", Status, c_void_p, c_char_p, POINTER(Sound))
set_tensor = slow("pipeline_set_tensor", Status, c_void_p, c_char_p, c_void_p)
clear_inputs = quick("pipeline_clear_inputs", None, c_void_p)
set_top_k = quick("pipeline_set_top_k", None, c_void_p, c_size_t)
set_time_limit = quick("pipeline_set_time_limit", Status, c_void_p, c_double)
session = quick("pipeline_session", c_void_p, c_void_p)
run = slow("pipeline_run", Status, c_void_p, c_void_p)

result_free = quick("result_free", None, c_void_p)
result_label = quick("result_label", POINTER(ScoredLabel), c_void_p, c_size_t)
result_segment = quick("result_segment", POINTER(TimeSegment), c_void_p, c_size_t)

sound_prepare = slow(
    "sound_prepare", Status, POINTER(Sound), POINTER(AudioSection), c_void_p, c_void_p
)

processor_open = slow("processor_open", Status, c_void_p, c_void_p, c_int, c_int, c_void_p)
processor_clone = slow("processor_clone", Status, c_void_p, c_void_p)
processor_close = quick("processor_close", None, c_void_p)
processor_latency = quick("processor_latency", c_size_t, c_void_p)
processor_input_channels = quick("processor_input_channels", c_size_t, c_void_p)
processor_output_channels = quick("processor_output_channels", c_size_t, c_void_p)
processor_channels_of = quick("processor_channels_of", c_size_t, c_void_p, c_size_t, c_void_p)
processor_stream = quick("processor_stream", c_void_p, c_void_p)
processor_run_interleaved = slow(
    "processor_run_interleaved", Status, c_void_p, c_void_p, c_void_p, c_size_t
)
processor_flush = slow("processor_flush", Status, c_void_p)
processor_reset = quick("processor_reset", None, c_void_p)
