/* What this release adds to runnel-card, and all of runnel-pipeline. The headers must agree. */
#include <runnel/chat.h>
#include <runnel/pipeline.h>
#include <runnel/processor.h>

#define FIXED(expression, value) _Static_assert((expression) == (value), #expression)
#define FIELD_AT(type, field, offset) FIXED(offsetof(type, field), offset)

/* NOLINTBEGIN(readability-redundant-declaration) */

const rn_card_port *rn_card_input(const rn_card *card, const char *name);
const rn_card_port *rn_card_output(const rn_card *card, const char *name);
const rn_card_port *rn_card_input_at(const rn_card *card, size_t index);
const rn_card_port *rn_card_output_at(const rn_card *card, size_t index);
const rn_card_dim *rn_card_dim_at(const rn_card *card, size_t index);
bool rn_card_has_pins(const rn_card *card);
const rn_card_stream *rn_card_stream_section(const rn_card *card);
int rn_card_sample_rate(const rn_card *card);
bool rn_card_needs_stream(const rn_card *card);

rn_status rn_chat_template_load(const char *path, rn_chat_template **chat);
void rn_chat_template_free(rn_chat_template *chat);
rn_status rn_chat_template_render(const rn_chat_template *chat, const rn_conversation *conversation,
                                  char **text);

rn_status rn_picture_prepare(const rn_picture *picture, const rn_image_section *section,
                             const rn_port *input, rn_tensor **tensor);
rn_status rn_picture_restore(const rn_tensor *tensor, const rn_image_section *section,
                             rn_tensor **pixels, size_t *clipped);
bool rn_picture_shape_of(const rn_port *port, rn_image_layout layout, rn_picture_shape *shape);
rn_status rn_sound_prepare(const rn_sound *sound, const rn_audio_section *section,
                           const rn_port *input, rn_tensor **tensor);
rn_status rn_sound_reader_create(const rn_sound_source *source, const rn_audio_section *section,
                                 rn_sound_reader **reader);
void rn_sound_reader_free(rn_sound_reader *reader);
const rn_audio_section *rn_sound_reader_format(const rn_sound_reader *reader);
int64_t rn_sound_reader_length(const rn_sound_reader *reader);
rn_status rn_sound_reader_read(rn_sound_reader *reader, float *samples, size_t wanted,
                               size_t *count);
rn_status rn_sound_reader_read_all(rn_sound_reader *reader, const rn_port *input,
                                   rn_tensor **tensor);
void rn_result_free(rn_result *result);
const rn_scored_label *rn_result_label(const rn_result *result, size_t index);
const rn_time_segment *rn_result_segment(const rn_result *result, size_t index);
rn_status rn_labels_create(const rn_labels_section *section, rn_labels **labels);
void rn_labels_free(rn_labels *labels);
rn_status rn_labels_count_classes(const rn_labels *labels, const rn_tensor *scores,
                                  size_t *classes);
rn_status rn_labels_rank(const rn_labels *labels, const rn_tensor *scores, size_t top_k,
                         rn_result **result);
rn_status rn_segments_find(const rn_segments_section *section, const rn_tensor *values,
                           double seconds, rn_result **result);
double rn_frame_seconds(const rn_stream *stream, size_t output, int64_t frame, int sample_rate);
rn_status rn_segmenter_create(const rn_segments_section *section, const rn_stream *stream,
                              size_t output, int sample_rate, rn_segmenter **segmenter);
void rn_segmenter_free(rn_segmenter *segmenter);
const rn_time_segment *rn_segmenter_push(rn_segmenter *segmenter, double value);
const rn_time_segment *rn_segmenter_flush(rn_segmenter *segmenter);
rn_status rn_pipeline_create(const rn_card *card, const rn_model *model, rn_pipeline **pipeline);
rn_status rn_pipeline_load(const char *card_path, const rn_options *options,
                           rn_pipeline **pipeline);
void rn_pipeline_free(rn_pipeline *pipeline);
rn_status rn_pipeline_set_picture(rn_pipeline *pipeline, const char *input,
                                  const rn_picture *picture);
rn_status rn_pipeline_set_sound(rn_pipeline *pipeline, const char *input, const rn_sound *sound);
rn_status rn_pipeline_set_tensor(rn_pipeline *pipeline, const char *input, const rn_tensor *tensor);
void rn_pipeline_clear_inputs(rn_pipeline *pipeline);
void rn_pipeline_set_top_k(rn_pipeline *pipeline, size_t top_k);
rn_status rn_pipeline_set_time_limit(rn_pipeline *pipeline, double seconds);
void rn_pipeline_set_cancelled(rn_pipeline *pipeline, bool cancelled);
rn_status rn_pipeline_run(rn_pipeline *pipeline, rn_result **result);
rn_session *rn_pipeline_session(rn_pipeline *pipeline);

rn_status rn_processor_open(const rn_model *model, const rn_stream_options *options, int model_rate,
                            int host_rate, rn_processor **processor);
rn_status rn_processor_clone(const rn_processor *source, rn_processor **processor);
void rn_processor_close(rn_processor *processor);
size_t rn_processor_latency(const rn_processor *processor);
size_t rn_processor_input_channels(const rn_processor *processor);
size_t rn_processor_output_channels(const rn_processor *processor);
size_t rn_processor_channels_of(const rn_processor *processor, size_t output, size_t *first);
rn_stream *rn_processor_stream(rn_processor *processor);
rn_status rn_processor_run(rn_processor *processor, const float *const *inputs,
                           float *const *outputs, size_t frames);
rn_status rn_processor_run_interleaved(rn_processor *processor, const float *input, float *output,
                                       size_t frames);
rn_status rn_processor_flush(rn_processor *processor);
void rn_processor_reset(rn_processor *processor);

/* NOLINTEND(readability-redundant-declaration) */

FIXED(RN_FIT_STRETCH, 0);
FIXED(RN_FIT_CROP, 1);
FIXED(RN_FIT_LETTERBOX, 2);
FIXED(RN_FILTER_BILINEAR, 0);
FIXED(RN_FILTER_BICUBIC, 1);
FIXED(RN_CHANNELS_BY_SHAPE, 0);
FIXED(RN_CHANNELS_RGB, 1);
FIXED(RN_CHANNELS_BGR, 2);
FIXED(RN_CHANNELS_GRAY, 3);
FIXED(RN_LAYOUT_BY_SHAPE, 0);
FIXED(RN_LAYOUT_NCHW, 1);
FIXED(RN_LAYOUT_NHWC, 2);
FIXED(RN_SCORES_RAW, 0);
FIXED(RN_SCORES_SOFTMAX, 1);
FIXED(RN_SCORES_SIGMOID, 2);
FIXED(RN_CARD_WINDOW_ALL, -1);
FIXED(RN_PIXELS_RGB, 0);
FIXED(RN_PIXELS_BGR, 1);
FIXED(RN_PIXELS_RGBA, 2);
FIXED(RN_PIXELS_BGRA, 3);
FIXED(RN_PIXELS_GRAY, 4);

/* Layouts with 64-bit pointers. A struct that only the library makes may grow at its end. */
#if UINTPTR_MAX == UINT64_MAX
FIELD_AT(rn_image_section, width, 0);
FIELD_AT(rn_image_section, height, 8);
FIELD_AT(rn_image_section, shorter_edge, 16);
FIELD_AT(rn_image_section, fit, 24);
FIELD_AT(rn_image_section, filter, 28);
FIELD_AT(rn_image_section, fill, 32);
FIELD_AT(rn_image_section, channels, 36);
FIELD_AT(rn_image_section, layout, 40);
FIELD_AT(rn_image_section, full_scale, 48);
FIELD_AT(rn_image_section, mean, 56);
FIELD_AT(rn_image_section, std, 80);
FIXED(sizeof(rn_image_section), 168);

FIELD_AT(rn_audio_section, sample_rate, 0);
FIELD_AT(rn_audio_section, channels, 4);
FIXED(sizeof(rn_audio_section), 40);

FIELD_AT(rn_labels_section, file, 0);
FIELD_AT(rn_labels_section, names, 8);
FIELD_AT(rn_labels_section, name_count, 16);
FIELD_AT(rn_labels_section, activation, 24);
FIELD_AT(rn_labels_section, top_k, 32);
FIXED(sizeof(rn_labels_section), 72);

FIELD_AT(rn_segments_section, threshold, 0);
FIELD_AT(rn_segments_section, max_gap, 8);
FIXED(sizeof(rn_segments_section), 48);

FIELD_AT(rn_card_port, name, 0);
FIELD_AT(rn_card_port, image, 8);
FIELD_AT(rn_card_port, audio, 16);
FIELD_AT(rn_card_port, labels, 24);
FIELD_AT(rn_card_port, segments, 32);

FIELD_AT(rn_card_dim, name, 0);
FIELD_AT(rn_card_dim, size, 8);
FIXED(sizeof(rn_card_dim), 16);

FIELD_AT(rn_card_state, output, 0);
FIELD_AT(rn_card_state, input, 8);
FIXED(sizeof(rn_card_state), 16);

FIELD_AT(rn_card_streamed_input, name, 0);
FIELD_AT(rn_card_streamed_input, window, 8);
FIELD_AT(rn_card_streamed_input, hop, 16);
FIELD_AT(rn_card_streamed_input, rate, 24);
FIXED(sizeof(rn_card_streamed_input), 32);

FIELD_AT(rn_card_stream, axes, 0);
FIELD_AT(rn_card_stream, axis_count, 8);
FIELD_AT(rn_card_stream, states, 16);
FIELD_AT(rn_card_stream, state_count, 24);
FIELD_AT(rn_card_stream, inputs, 32);
FIELD_AT(rn_card_stream, input_count, 40);
FIELD_AT(rn_card_stream, capacity, 48);
FIELD_AT(rn_card_stream, quantum, 56);
FIELD_AT(rn_card_stream, modulus, 64);
FIELD_AT(rn_card_stream, remainder, 72);
FIELD_AT(rn_card_stream, length_inputs, 80);
FIELD_AT(rn_card_stream, length_input_count, 88);

FIELD_AT(rn_picture, pixels, 0);
FIELD_AT(rn_picture, width, 8);
FIELD_AT(rn_picture, height, 16);
FIELD_AT(rn_picture, format, 24);
FIELD_AT(rn_picture, stride, 32);
FIXED(sizeof(rn_picture), 40);

FIELD_AT(rn_picture_shape, layout, 0);
FIELD_AT(rn_picture_shape, rank, 4);
FIELD_AT(rn_picture_shape, channels, 8);
FIELD_AT(rn_picture_shape, height, 16);
FIELD_AT(rn_picture_shape, width, 24);
FIXED(sizeof(rn_picture_shape), 32);

FIELD_AT(rn_chat_message, role, 0);
FIELD_AT(rn_chat_message, content, 8);
FIXED(sizeof(rn_chat_message), 16);

FIELD_AT(rn_conversation, messages, 0);
FIELD_AT(rn_conversation, message_count, 8);
FIELD_AT(rn_conversation, wants_reply, 16);
FIELD_AT(rn_conversation, variables, 24);
FIXED(sizeof(rn_conversation), 64);

FIELD_AT(rn_sound, samples, 0);
FIELD_AT(rn_sound, frames, 8);
FIELD_AT(rn_sound, dtype, 16);
FIELD_AT(rn_sound, sample_rate, 20);
FIELD_AT(rn_sound, channels, 24);
FIXED(sizeof(rn_sound), 32);

FIELD_AT(rn_sound_source, read, 0);
FIELD_AT(rn_sound_source, context, 8);
FIELD_AT(rn_sound_source, sample_rate, 16);
FIELD_AT(rn_sound_source, channels, 20);
FIELD_AT(rn_sound_source, seconds, 24);
FIXED(sizeof(rn_sound_source), 32);

FIELD_AT(rn_scored_label, output, 0);
FIELD_AT(rn_scored_label, row, 8);
FIELD_AT(rn_scored_label, seconds, 16);
FIELD_AT(rn_scored_label, index, 24);
FIELD_AT(rn_scored_label, name, 32);
FIELD_AT(rn_scored_label, score, 40);

FIELD_AT(rn_time_segment, output, 0);
FIELD_AT(rn_time_segment, start, 8);
FIELD_AT(rn_time_segment, end, 16);
#endif
