/* Puts a card's settings behind the flags. The card library has checked every value. */
#include "cli/arguments/card.h"

#include "cli/base/json.h"
#include "cli/base/memory.h"

#include <stdlib.h>
#include <string.h>

static bool shows_segments(const cli_arguments *arguments)
{
    const cJSON *outputs = json_member(arguments->card_tree, "outputs");
    const cJSON *output = NULL;
    cJSON_ArrayForEach (output, outputs) {
        if (json_member(output, "segments")) {
            return true;
        }
    }
    return false;
}

/* `run` has no flags for streams. It streams only what a whole run would not give. */
static bool uses_stream(const cli_arguments *arguments, const cJSON *stream)
{
    bool must_stream = arguments->grammar->required & FLAG_BIT(FLAG_AXIS);
    TRY(stream && (must_stream || !(arguments->given & SESSION_FLAGS)));

    return (arguments->grammar->flags & FLAG_BIT(FLAG_AXIS)) || json_member(stream, "state") ||
           json_member(stream, "inputs") || shows_segments(arguments);
}

/* Settings are the card's for each input, unless a flag is for all, and then those of the flags. */
static setting_list merge_settings(const cJSON *stream, const char *key, const setting_list *given)
{
    bool is_replaced = false;
    for (size_t i = 0; i < given->count; i++) {
        is_replaced |= !given->items[i].name;
    }

    setting_list merged = {0};
    const cJSON *inputs = is_replaced ? NULL : json_member(stream, "inputs");
    const cJSON *input = NULL;
    cJSON_ArrayForEach (input, inputs) {
        const cJSON *size = json_member(input, key);
        if (size) {
            settings_add(&merged, input->string,
                         cJSON_IsNumber(size) ? (int64_t)size->valuedouble : WINDOW_ALL);
        }
    }

    for (size_t i = 0; i < given->count; i++) {
        settings_add(&merged, given->items[i].name, given->items[i].size);
    }
    return merged;
}

/* The words of the flags if there are any, and else the card's: AXIS, or OUTPUT=INPUT. */
static word_list merge_words(const cJSON *items, const word_list *given)
{
    word_list merged = {0};
    for (size_t i = 0; i < given->count; i++) {
        words_append(&merged, must_exist(strdup(given->items[i])));
    }

    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, (given->count == 0 ? items : NULL)) {
        words_append(&merged, item->string ? format_string("%s=%s", item->string, item->valuestring)
                                           : must_exist(strdup(item->valuestring)));
    }
    return merged;
}

/* A push of less than a step would do no work, which would make nonsense of its time. */
static void choose_chunk(cli_arguments *arguments)
{
    const setting_list *steps = arguments->hops.count > 0 ? &arguments->hops : &arguments->windows;
    if (steps->count > 0 && !arguments_have(arguments, FLAG_CHUNK)) {
        int64_t step = steps->items[steps->count - 1].size;
        arguments->chunk = step > 0 && step <= MAX_CHUNK ? step : arguments->chunk;
    }
}

/* `stream` may be NULL. Either way, the lists become the arguments' own. */
static void merge_stream(const cJSON *stream, cli_arguments *arguments)
{
    arguments->axes = merge_words(json_member(stream, "axis"), &arguments->axes);
    arguments->states = merge_words(json_member(stream, "state"), &arguments->states);
    arguments->windows = merge_settings(stream, "window", &arguments->windows);
    arguments->hops = merge_settings(stream, "hop", &arguments->hops);
    arguments->rates = merge_settings(stream, "rate", &arguments->rates);

    if (stream) {
        arguments->given |= FLAG_BIT(FLAG_AXIS);
        choose_chunk(arguments);
    }
    if (!arguments_have(arguments, FLAG_CAPACITY)) {
        arguments->capacity = (int64_t)json_number(stream, "capacity");
    }
    if (!arguments_have(arguments, FLAG_QUANTUM)) {
        arguments->quantum = (int64_t)json_number(stream, "quantum");
    }
    if (!arguments_have(arguments, FLAG_REMAINDER)) {
        arguments->modulus = (int64_t)json_number(json_member(stream, "length"), "modulus");
        arguments->remainder = (int64_t)json_number(json_member(stream, "length"), "remainder");
    }
}

bool card_open(const cli_arguments *given, const char *path, cli_arguments *merged)
{
    *merged = *given;
    merged->model_path = path;

    bool ok = !rn_path_is_card(path) || succeeded(rn_card_load(path, &merged->card));
    if (merged->card) {
        merged->model_path = rn_card_model_path(merged->card);
        merged->card_tree = must_exist(cJSON_Parse(rn_card_json(merged->card)));
        merged->implied = shows_segments(merged) ? FLAG_BIT(FLAG_SEGMENTS) : 0;
    }

    const cJSON *stream = json_member(merged->card_tree, "stream");
    merge_stream(uses_stream(merged, stream) ? stream : NULL, merged);
    return ok;
}

static void free_words(word_list *words)
{
    for (size_t i = 0; i < words->count; i++) {
        free((char *)words->items[i]);
    }
    free(words->items);
}

void card_close(cli_arguments *merged)
{
    free_words(&merged->axes);
    free_words(&merged->states);
    settings_free(&merged->windows);
    settings_free(&merged->hops);
    settings_free(&merged->rates);

    cJSON_Delete(merged->card_tree);
    rn_card_free(merged->card);
}
