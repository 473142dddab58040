/*
 * The recognizer for CTC models. A long recording goes through in windows that overlap, and each
 * frame is taken from the window in which it has sound on both sides.
 */
#include "loaders/base/try.h"
#include "pipeline/text/token_inputs.h"
#include "pipeline/transcribe/ctc_phrases.h"
#include "pipeline/transcribe/recognizer.h"
#include "runnel/session.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Less may be too short for a model's convolutions, and is filled with silence. */
#define LEAST_SECONDS 0.125

enum {
    MARGINS_PER_WINDOW = 6
};

typedef struct {
    const rn_transcribe_section *section;
    ctc_alphabet alphabet;
    rn_model *model;
    const rn_audio_section *audio;
    size_t input;
    size_t output;

    /* In samples. A margin is what a window gives up at each end where it meets another. */
    size_t window;
    size_t margin;
    size_t least;
} ctc_model;

typedef struct {
    const ctc_model *model;
    rn_session *session;
    rn_tensor *input;
    rn_tensor *mask;
    rn_tensor *scores;

    float *samples; /* room for a window, and one more that tells whether the sound goes on */
    size_t count;
    size_t position; /* of the first of them in the sound */
    double samples_per_frame;
    ctc_phrasing phrasing;
} ctc_state;

static rn_status choose_window(const rn_card_port *sections, ctc_model *model)
{
    const rn_port *port = rn_model_input(model->model, model->input);
    int64_t fixed = rn_port_rank(port) > 0 ? rn_port_size(port, rn_port_rank(port) - 1) : -1;
    if (sections->features && sections->features->frames > 0) {
        return STATUS_REFUSE("\"frames\" would cut speech off; give the length in \"samples\"");
    }
    if (sections->features && sections->features->samples > 0) {
        fixed = sections->features->samples;
    }

    double rate = model->audio->sample_rate;
    double window = fixed > 1 ? (double)fixed : round(model->section->window * rate);
    if (window > RN_MAX_FITTED_LENGTH) {
        return STATUS_FAIL(RN_LIMIT, "a window may have %d samples", RN_MAX_FITTED_LENGTH);
    }

    model->window = (size_t)window;
    model->margin = model->window / MARGINS_PER_WINDOW;
    model->least = fixed > 1 ? model->window : (size_t)(LEAST_SECONDS * rate);
    return RN_OK;
}

static rn_status load(const rn_card *card, const rn_options *options, void *parts, int *sample_rate)
{
    ctc_model *model = parts;
    model->section = rn_card_transcribe(card);

    const rn_card_port *sections = rn_card_input_at(card, 0);
    if (!sections || !sections->audio) {
        return STATUS_FAIL(RN_INVALID_MODEL,
                           "the first of a CTC model's \"inputs\" in its card needs \"audio\"");
    }
    model->audio = sections->audio;
    *sample_rate = model->audio->sample_rate;

    STATUS_TRY(rn_alphabet_read(model->section, &model->alphabet));
    STATUS_TRY(rn_card_load_model(card, options, &model->model));
    STATUS_TRY(rn_model_find_input(model->model, sections->name, &model->input));
    if (model->section->output) {
        STATUS_TRY(rn_model_find_output(model->model, model->section->output, &model->output));
    }
    return choose_window(sections, model);
}

static void unload(void *parts)
{
    ctc_model *model = parts;
    rn_model_free(model->model);
    rn_alphabet_release(&model->alphabet);
}

static rn_status open_state(const void *parts, void *opaque)
{
    const ctc_model *model = parts;
    ctc_state *state = opaque;

    state->model = model;
    state->samples = calloc(model->window + 1, sizeof *state->samples);
    return state->samples ? rn_session_create(model->model, &state->session) : STATUS_FAIL_MEMORY();
}

static void close_state(void *opaque)
{
    ctc_state *state = opaque;
    rn_session_free(state->session);
    rn_tensor_free(state->input);
    rn_tensor_free(state->mask);
    rn_tensor_free(state->scores);
    free(state->samples);
}

static rn_status start(void *opaque, const rn_transcribe_request *request)
{
    if (request->language || request->translates) {
        return STATUS_REFUSE("a CTC model writes the language that it was trained on; only "
                             "Whisper takes a language, or translates");
    }

    ctc_state *state = opaque;
    state->count = 0;
    state->position = 0;
    state->phrasing =
        (ctc_phrasing){&state->model->alphabet, .blank = state->model->section->blank};
    return RN_OK;
}

static rn_status bind_samples(ctc_state *state, size_t count)
{
    const ctc_model *model = state->model;
    const rn_port *port = rn_model_input(model->model, model->input);
    const rn_sound sound = {state->samples, count, RN_F32, model->audio->sample_rate, 1};

    rn_tensor *shaped = NULL;
    STATUS_TRY(rn_sound_prepare(&sound, model->audio, port, &shaped));
    rn_tensor_free(state->input);
    rn_status status = rn_tensor_convert(shaped, rn_port_dtype(port), &state->input);
    rn_tensor_free(shaped);

    return status == RN_OK ? rn_session_bind_tensor(state->session, model->input, state->input)
                           : status;
}

static rn_status make_mask(const rn_port *port, size_t count, rn_tensor **mask)
{
    int64_t *ones = calloc(count, sizeof *ones);
    if (!ones) {
        return STATUS_FAIL_MEMORY();
    }

    for (size_t i = 0; i < count; i++) {
        ones[i] = 1;
    }
    rn_status status = rn_token_input_make(port, ones, 1, count, mask);
    free(ones);
    return status;
}

/* Some exports ask which samples are sound, and not the padding of a batch. */
static rn_status bind_mask(ctc_state *state, size_t count)
{
    const rn_port *port = NULL;
    for (size_t i = 0; (port = rn_model_input(state->model->model, i)); i++) {
        if (rn_token_input_kind(NULL, port) == TOKEN_INPUT_MASK) {
            rn_tensor_free(state->mask);
            state->mask = NULL;
            STATUS_TRY(make_mask(port, count, &state->mask));
            return rn_session_bind_tensor(state->session, i, state->mask);
        }
    }
    return RN_OK;
}

typedef struct {
    const float *values;
    size_t frames;
    size_t classes;
} frame_scores;

static rn_status score_frames(ctc_state *state, size_t count, frame_scores *scores)
{
    STATUS_TRY(bind_samples(state, count));
    STATUS_TRY(bind_mask(state, count));
    STATUS_TRY(rn_session_run(state->session));

    const rn_tensor *output = rn_session_output_at(state->session, state->model->output);
    int rank = rn_tensor_rank(output);
    size_t classes = rank > 1 ? (size_t)rn_tensor_shape(output)[rank - 1] : 0;
    if (classes <= state->model->section->blank || rn_tensor_count(output) == 0) {
        return STATUS_FAIL(RN_INVALID_MODEL,
                           "the output must be [batch, frames, classes], with the blank, %zu, "
                           "among the classes",
                           state->model->section->blank);
    }

    rn_tensor_free(state->scores);
    STATUS_TRY(rn_tensor_convert(output, RN_F32, &state->scores));
    *scores =
        (frame_scores){rn_tensor_data(state->scores), rn_tensor_count(output) / classes, classes};
    return RN_OK;
}

static rn_status find_best(frame_scores scores, size_t frame, size_t *best)
{
    const float *row = scores.values + frame * scores.classes;

    *best = 0;
    for (size_t i = 0; i < scores.classes; i++) {
        if (isnan(row[i])) {
            return STATUS_REFUSE("the model's scores are not numbers");
        }
        *best = row[i] > row[*best] ? i : *best;
    }
    return RN_OK;
}

/* Takes the frames between two of the window's samples. */
static rn_status take_frames(ctc_state *state, frame_scores scores, size_t from, size_t to,
                             transcript_draft *draft)
{
    double step = state->samples_per_frame;
    double rate = state->model->audio->sample_rate;
    size_t end = (size_t)round((double)to / step);

    for (size_t i = (size_t)round((double)from / step); i < end && i < scores.frames; i++) {
        ctc_frame frame = {
            .start = ((double)state->position + (double)i * step) / rate,
            .end = ((double)state->position + fmin((double)(i + 1) * step, (double)to)) / rate,
        };
        STATUS_TRY(find_best(scores, i, &frame.best));
        STATUS_TRY(rn_ctc_add_frame(&state->phrasing, frame, draft));
    }
    return RN_OK;
}

static rn_status hear_window(ctc_state *state, size_t end, transcript_draft *draft)
{
    const ctc_model *model = state->model;
    size_t count = state->count < model->window ? state->count : model->window;
    for (; count < model->least; count++) {
        state->samples[count] = 0;
    }

    /*
     * A model loses a frame or so at the ends, so the ratio of samples to frames is not exact.
     * Windows must meet exactly, and the difference from a shorter run cancels that loss.
     */
    frame_scores shorter = {0};
    size_t shorter_count = 0;
    if (state->position == 0 && state->count > model->window && model->least < model->window) {
        shorter_count = 2 * model->margin;
        STATUS_TRY(score_frames(state, shorter_count, &shorter));
    }

    frame_scores scores;
    STATUS_TRY(score_frames(state, count, &scores));
    if (scores.frames <= shorter.frames) {
        return STATUS_FAIL(RN_INVALID_MODEL,
                           "the output's frames do not follow the sound's length");
    }
    if (state->position == 0) {
        state->samples_per_frame =
            (double)(count - shorter_count) / (double)(scores.frames - shorter.frames);
    }
    return take_frames(state, scores, state->position > 0 ? model->margin : 0, end, draft);
}

static rn_status advance(void *opaque, rn_sound_reader *reader, transcript_draft *draft)
{
    ctc_state *state = opaque;
    const ctc_model *model = state->model;

    size_t added = 0;
    STATUS_TRY(rn_sound_reader_read(reader, state->samples + state->count,
                                    model->window + 1 - state->count, &added));
    state->count += added;
    if (state->count == 0) {
        return STATUS_REFUSE("the sound holds no samples");
    }

    bool is_last = state->count <= model->window;
    size_t end = is_last ? state->count : model->window - model->margin;
    STATUS_TRY(hear_window(state, end, draft));
    draft->result.seconds_done = (double)(state->position + end) / model->audio->sample_rate;

    if (is_last) {
        STATUS_TRY(rn_ctc_end_phrase(&state->phrasing, draft));
        draft->result.seconds = draft->result.seconds_done;
        draft->result.is_complete = true;
        return RN_OK;
    }

    size_t stride = end - model->margin;
    state->position += stride;
    state->count -= stride;
    memmove(state->samples, state->samples + stride, state->count * sizeof *state->samples);
    return RN_OK;
}

static void set_cancelled(void *opaque, bool cancelled)
{
    const ctc_state *state = opaque;
    rn_session_set_cancelled(state->session, cancelled);
}

const speech_recognizer rn_ctc_recognizer = {
    .model_size = sizeof(ctc_model),
    .state_size = sizeof(ctc_state),
    .load = load,
    .unload = unload,
    .open = open_state,
    .close = close_state,
    .start = start,
    .advance = advance,
    .set_cancelled = set_cancelled,
};
