/* runnel generate: text from a language model, as it is made. */
#include "runnel/generate.h"
#include "cli/arguments/card.h"
#include "cli/arguments/settings.h"
#include "cli/base/json.h"
#include "cli/base/memory.h"
#include "cli/base/text.h"
#include "cli/commands/command.h"
#include "cli/inputs/lines.h"
#include "cli/os/stopping.h"
#include "cli/os/terminal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* A model that only continues text seldom ends it. */
    USUAL_MAX_TOKENS = 256
};

typedef struct {
    const cli_arguments *arguments;
    rn_language_model *model;
    rn_generation *generation;
    rn_chat_message *messages; /* their contents are owned */
    size_t message_count;
} generate_job;

/* What Ctrl-C stops in a conversation. */
static rn_generation *interruptible;

static void interrupt(void)
{
    rn_generation_set_cancelled(interruptible, true);
}

static bool apply_settings(const cli_arguments *arguments, rn_generation *generation)
{
    const text_settings *text = &arguments->text;
    rn_sampling sampling = *rn_generation_sampling(generation);

    if (arguments_have(arguments, FLAG_TEMPERATURE)) {
        sampling.temperature = text->temperature;
    }
    if (arguments_have(arguments, FLAG_TOP_K)) {
        sampling.top_k = (size_t)arguments->top_k;
    }
    if (arguments_have(arguments, FLAG_TOP_P)) {
        sampling.top_p = text->top_p;
    }
    if (arguments_have(arguments, FLAG_REPETITION_PENALTY)) {
        sampling.repetition_penalty = text->repetition_penalty;
    }
    if (arguments_have(arguments, FLAG_SEED)) {
        rn_generation_set_seed(generation, (uint64_t)arguments->seed);
    }

    bool narrows = arguments_have(arguments, FLAG_TOP_K) || arguments_have(arguments, FLAG_TOP_P);
    if (narrows && sampling.temperature == 0 && !arguments_have(arguments, FLAG_TEMPERATURE)) {
        sampling.temperature = 1;
    }

    size_t usual = arguments_have(arguments, FLAG_CHAT) ? 0 : USUAL_MAX_TOKENS;
    rn_generation_set_max_tokens(generation, text->max_tokens ? (size_t)text->max_tokens : usual);
    return succeeded(rn_generation_set_sampling(generation, &sampling)) &&
           succeeded(
               rn_generation_set_stop_strings(generation, text->stops.items, text->stops.count));
}

static bool open_job(generate_job *job)
{
    const cli_arguments *arguments = job->arguments;
    model_settings settings = settings_for_model(arguments);
    TRY(card_is_given(arguments, "text"));
    TRY(settings.pins.count + settings.dims.count + settings.gradients.count == 0 ||
        FAIL("a language model takes its pins and sizes from a card, and has no gradients"));

    status_show("Loading %s", arguments->model_path);
    rn_options *options = NULL;
    bool ok = runner_make_options(&settings, &options) &&
              succeeded(rn_language_model_create(arguments->card, options, &job->model)) &&
              succeeded(rn_generation_create(job->model, &job->generation)) &&
              apply_settings(arguments, job->generation);

    rn_options_free(options);
    status_erase();
    return ok;
}

static void print_json(const rn_generated *result, double first_seconds, double seconds)
{
    static const char *const ends[] = {[RN_TEXT_STOP_TOKEN] = "stop_token",
                                       [RN_TEXT_STOP_STRING] = "stop_string",
                                       [RN_TEXT_MAX_TOKENS] = "max_tokens"};

    cJSON *report = cJSON_CreateObject();
    cJSON_AddStringToObject(report, "text", result->text.bytes);
    cJSON_AddStringToObject(report, "end", ends[result->end]);
    cJSON_AddNumberToObject(report, "prompt_tokens", (double)result->prompt_tokens);
    cJSON_AddNumberToObject(report, "reused_tokens", (double)result->reused_tokens);
    cJSON_AddNumberToObject(report, "first_piece_seconds", first_seconds);
    cJSON_AddNumberToObject(report, "seconds", seconds);

    cJSON *tokens = cJSON_AddArrayToObject(report, "tokens");
    for (size_t i = 0; i < result->tokens.count; i++) {
        cJSON_AddItemToArray(tokens, cJSON_CreateNumber((double)result->tokens.ids[i]));
    }
    json_print(report);
    cJSON_Delete(report);
}

/* Prints the text that has been started, and ends its last line. */
static bool write_text(const generate_job *job)
{
    bool wants_json = arguments_have(job->arguments, FLAG_JSON);
    double start = clock_seconds();
    double first_seconds = 0;

    bool ok = true;
    rn_string piece = {"", 0};
    while (ok && piece.bytes) {
        ok = succeeded(rn_generation_next(job->generation, &piece));
        first_seconds = first_seconds > 0 ? first_seconds : clock_seconds() - start;
        if (piece.bytes && !wants_json) {
            print_prose(piece);
            TRY(fflush(stdout) == 0 ||
                FAIL("cannot write to standard output: %s", strerror(errno)));
        }
    }

    const rn_generated *result = rn_generation_result(job->generation);
    if (wants_json && ok) {
        print_json(result, first_seconds, clock_seconds() - start);
    } else if (!wants_json && (ok || result->text.length > 0)) {
        putchar('\n');
    }
    fflush(stdout);

    if (result->end == RN_TEXT_MAX_TOKENS && !arguments_have(job->arguments, FLAG_MAX_TOKENS)) {
        PRINT_NOTE("stopped after %d tokens; --max-tokens allows more", USUAL_MAX_TOKENS);
    }
    return ok;
}

static void add_message(generate_job *job, const char *role, const char *content)
{
    job->messages = grow_array(job->messages, job->message_count, sizeof *job->messages);
    job->messages[job->message_count++] = (rn_chat_message){role, must_exist(strdup(content))};
}

static bool reply_to(generate_job *job, const char *message)
{
    add_message(job, "user", message);
    const rn_conversation conversation = {
        .messages = job->messages,
        .message_count = job->message_count,
        .wants_reply = true,
    };
    TRY(succeeded(rn_generation_start_chat(job->generation, &conversation)));

    bool ok = write_text(job);
    add_message(job, "assistant", rn_generation_result(job->generation)->text.bytes);
    return ok;
}

/* On a terminal, Ctrl-C ends only the reply. */
static bool take_turn(generate_job *job, const char *message, bool is_terminal)
{
    interruptible = job->generation;
    rn_generation_set_cancelled(job->generation, false);

    if (is_terminal) {
        stops_catch_control_c(interrupt);
    }
    bool ok = reply_to(job, message) || failure_library_status() == RN_CANCELLED;
    if (is_terminal) {
        stops_release_control_c();
    }
    return ok;
}

/* Each line is a message. */
static bool converse(generate_job *job)
{
    bool is_terminal = terminal_is(stdin);
    if (is_terminal) {
        fprintf(stderr, "Type a message. Ctrl-C stops a reply, and %s ends the conversation.\n",
                terminal_end_key);
    }

    bool ok = true;
    while (ok) {
        fputs(is_terminal ? "\n> " : "", stderr);
        char *line = terminal_read_line();
        if (!line) {
            fputs(is_terminal ? "\n" : "", stderr);
            break;
        }

        lines_drop_ending(line);
        ok = *line == '\0' || take_turn(job, line, is_terminal);
        free(line);
    }
    return ok;
}

/* The prompt is NULL for a conversation. The caller frees it. */
static bool read_prompt(const cli_arguments *arguments, char **prompt)
{
    if (arguments->text.prompt) {
        *prompt = must_exist(strdup(arguments->text.prompt));
        return true;
    }
    if (arguments->inputs.count > 0) {
        TRY(arguments->inputs.count == 1 || FAIL("a prompt is one file"));
        TRY(lines_read_text(arguments->inputs.items[0], prompt));
        lines_drop_ending(*prompt);
        return true;
    }
    return arguments_have(arguments, FLAG_CHAT) ||
           FAIL("give a prompt with --prompt TEXT or -i FILE, or talk to the model with --chat");
}

static bool respond(generate_job *job, const char *prompt)
{
    if (!arguments_have(job->arguments, FLAG_CHAT)) {
        return succeeded(rn_generation_start(job->generation, prompt)) && write_text(job);
    }

    if (job->arguments->text.system) {
        add_message(job, "system", job->arguments->text.system);
    }
    return prompt ? reply_to(job, prompt) : converse(job);
}

static int generate(const cli_arguments *arguments)
{
    generate_job job = {.arguments = arguments};
    char *prompt = NULL;
    bool ok = read_prompt(arguments, &prompt) && open_job(&job) && respond(&job, prompt);

    for (size_t i = 0; i < job.message_count; i++) {
        free((char *)job.messages[i].content);
    }
    free(job.messages);
    free(prompt);
    rn_generation_free(job.generation);
    rn_language_model_free(job.model);
    return command_finish(ok);
}

const cli_command command_generate = {
    .name = "generate",
    .summary = "Write text with a language model",
    .synopsis = "FOLDER --prompt TEXT [--chat] [--max-tokens N] [--temperature X]",
    .details =
        "FOLDER is a model as Hugging Face lays it out, or a card. Standard output is the new\n"
        "text alone. -i takes the prompt from a file, or from standard input for -.\n"
        "--chat without a prompt is a conversation, with a message on each line.\n",
    .grammar =
        {
            .operand = "FOLDER",
            .flags = FLAG_LIST(FLAG_PROMPT, FLAG_INPUT, FLAG_CHAT, FLAG_SYSTEM, FLAG_MAX_TOKENS,
                               FLAG_TEMPERATURE, FLAG_TOP_K, FLAG_TOP_P, FLAG_REPETITION_PENALTY,
                               FLAG_STOP, FLAG_JSON),
            .exclusive = FLAG_LIST(FLAG_PROMPT, FLAG_INPUT),
        },
    .run = generate,
};
