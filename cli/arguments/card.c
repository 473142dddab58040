/* Puts a card's settings behind the flags. The card library has checked every value. */
#include "cli/arguments/card.h"

#include "cli/base/memory.h"
#include "loaders/os/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const flag_list implied_by_threshold = FLAG_LIST(FLAG_SEGMENTS);

static bool has_threshold(const rn_card *card)
{
    const rn_card_port *output = NULL;
    for (size_t i = 0; (output = rn_card_output_at(card, i)); i++) {
        if (output->segments || output->boxes || output->mask) {
            return true;
        }
    }
    return false;
}

static bool fixes_time_axis(const cli_arguments *arguments)
{
    const rn_card_stream *stream = rn_card_stream_section(arguments->card);
    for (size_t i = 0; stream && i < stream->axis_count; i++) {
        for (size_t j = 0; j < arguments->dims.count; j++) {
            if (strcmp(stream->axes[i], arguments->dims.items[j].name) == 0) {
                return true;
            }
        }
    }
    return false;
}

/* `run` has no flags for streams. It streams only what a whole run would not give. */
static bool uses_stream(const cli_arguments *arguments)
{
    bool must_stream = flag_list_has(arguments->grammar->required, FLAG_AXIS);
    TRY(must_stream || !arguments_have_any(arguments, FLAG_LIST(SESSION_FLAGS, FLAG_LARGEST)));
    TRY(!flag_list_has(arguments->grammar->flags, FLAG_LARGEST) || !fixes_time_axis(arguments));

    return flag_list_has(arguments->grammar->flags, FLAG_AXIS) ||
           rn_card_needs_stream(arguments->card);
}

static bool has_one_for_all(const setting_list *settings)
{
    for (size_t i = 0; i < settings->count; i++) {
        if (!settings->items[i].name) {
            return true;
        }
    }
    return false;
}

static void append_settings(setting_list *merged, const setting_list *given)
{
    for (size_t i = 0; i < given->count; i++) {
        settings_add(merged, given->items[i].name, given->items[i].size);
    }
}

/* The card's sizes come first, so that the flags win. A flag for all inputs leaves them out. */
static void merge_steps(const rn_card_stream *card, const stream_settings *given,
                        stream_settings *merged)
{
    for (size_t i = 0; i < card->input_count; i++) {
        const rn_card_streamed_input *input = &card->inputs[i];
        if (input->window != 0 && !has_one_for_all(&given->windows)) {
            bool is_all = input->window == RN_CARD_WINDOW_ALL;
            settings_add(&merged->windows, input->name, is_all ? WINDOW_ALL : input->window);
        }
        if (input->hop > 0 && !has_one_for_all(&given->hops)) {
            settings_add(&merged->hops, input->name, input->hop);
        }
        if (input->rate > 0) {
            settings_add(&merged->rates, input->name, input->rate);
        }
    }

    append_settings(&merged->windows, &given->windows);
    append_settings(&merged->hops, &given->hops);
    append_settings(&merged->rates, &given->rates);
}

static void append_copies(word_list *merged, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        words_append(merged, must_exist(strdup(words[i])));
    }
}

/* Any --axis replaces all of the card's axes, and so it is with --length and --state. */
static void merge_words(const rn_card_stream *card, const stream_settings *given,
                        stream_settings *merged)
{
    append_copies(&merged->axes, given->axes.items, given->axes.count);
    if (given->axes.count == 0) {
        append_copies(&merged->axes, card->axes, card->axis_count);
    }

    append_copies(&merged->lengths, given->lengths.items, given->lengths.count);
    if (given->lengths.count == 0) {
        append_copies(&merged->lengths, card->length_inputs, card->length_input_count);
    }

    append_copies(&merged->states, given->states.items, given->states.count);
    for (size_t i = 0; given->states.count == 0 && i < card->state_count; i++) {
        const rn_card_state *state = &card->states[i];
        words_append(&merged->states, format_string("%s=%s", state->output, state->input));
    }
}

/* A push of less than a step would do no work, which would make nonsense of its time. */
static void choose_chunk(stream_settings *merged)
{
    const setting_list *steps = merged->hops.count > 0 ? &merged->hops : &merged->windows;
    int64_t step = steps->count > 0 ? steps->items[steps->count - 1].size : 0;
    if (step > 0 && step <= MAX_CHUNK) {
        merged->chunk = step;
    }
}

/* The lists become the arguments' own, even when the card adds nothing. */
static void merge_stream(const rn_card_stream *card, cli_arguments *arguments)
{
    const stream_settings given = arguments->stream;
    stream_settings *merged = &arguments->stream;
    *merged = (stream_settings){
        .spreads = arguments_have(arguments, FLAG_SPREAD),
        .chunk = given.chunk,
        .capacity = given.capacity > 0 ? given.capacity : card->capacity,
        .quantum = given.quantum > 0 ? given.quantum : card->quantum,
        .modulus = given.modulus > 0 ? given.modulus : card->modulus,
        .remainder = given.modulus > 0 ? given.remainder : card->remainder,
    };
    merge_words(card, &given, merged);
    merge_steps(card, &given, merged);

    if (card->axis_count > 0) {
        arguments->given[FLAG_AXIS] = true;
    }
    if (card->axis_count > 0 && !arguments_have(arguments, FLAG_CHUNK)) {
        choose_chunk(merged);
    }
}

bool card_open(const cli_arguments *given, const char *path, cli_arguments *merged)
{
    *merged = *given;
    merged->model_path = path;

    bool ok = given->variant
                  ? succeeded(rn_card_load_folder(path, given->variant, &merged->card))
                  : !rn_path_is_card(path) || succeeded(rn_card_open(path, &merged->card));
    if (merged->card) {
        merged->model_path = rn_card_model_path(merged->card);
        merged->implied = has_threshold(merged->card) ? implied_by_threshold : NULL;
    }

    merge_stream(rn_card_stream_section(uses_stream(merged) ? merged->card : NULL), merged);
    return ok;
}

bool card_is_given(const cli_arguments *arguments, const char *section)
{
    const char *path = arguments->model_path;
    if (arguments->card) {
        return true;
    }
    if (rn_path_target(path) == PATH_TO_NOTHING) {
        return FAIL("%s: %s", path, strerror(errno));
    }
    return FAIL("%s is a bare model; give its folder, or a card that has \"%s\"", path, section);
}

void card_close(cli_arguments *merged)
{
    words_free_owned(&merged->stream.axes);
    words_free_owned(&merged->stream.states);
    words_free_owned(&merged->stream.lengths);
    settings_free(&merged->stream.windows);
    settings_free(&merged->stream.hops);
    settings_free(&merged->stream.rates);

    rn_card_free(merged->card);
}
