/* Puts each flag's value in its place among the arguments. */
#include "cli/arguments/arguments.h"

#include "loaders/data/failure.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_THREADS = 256,
    MAX_RUNS = 10000000,
};

static const char *const isa_names[] = {
    [RN_ISA_BEST] = "best",     [RN_ISA_SCALAR] = "scalar", [RN_ISA_AVX2] = "avx2",
    [RN_ISA_AVX512] = "avx512", [RN_ISA_NEON] = "neon",     NULL,
};

static const char *const gemm_names[] = {[RN_GEMM_AUTO] = "auto", [RN_GEMM_BLAS] = "blas", NULL};

static const char *const decimal_names[] = {
    [RN_DECIMAL_AUTO] = "auto",
    [RN_DECIMAL_POINT] = "point",
    [RN_DECIMAL_COMMA] = "comma",
    NULL,
};

/* Returns the position of `word` among the choices, or -1. */
static int parse_choice(const char *word, const char *const *choices, cli_flag flag)
{
    for (int i = 0; choices[i]; i++) {
        if (strcmp(word, choices[i]) == 0) {
            return i;
        }
    }

    failure_set("\"%s\" is not one of: %s", word, flags[flag].help);
    return -1;
}

static bool store_text_value(cli_flag flag, const char *word, text_settings *text)
{
    switch (flag) {
    case FLAG_TEXT:
        words_append(&text->texts, word);
        return true;
    case FLAG_STOP:
        words_append(&text->stops, word);
        return true;
    case FLAG_QUERY:
        text->query = word;
        return true;
    case FLAG_PROMPT:
        text->prompt = word;
        return true;
    case FLAG_SYSTEM:
        text->system = word;
        return true;
    case FLAG_MAX_TOKENS:
        return parse_integer(word, 1, MAX_SIZE, &text->max_tokens);
    case FLAG_TEMPERATURE:
        return parse_real(word, &text->temperature);
    case FLAG_TOP_P:
        return parse_real(word, &text->top_p);
    case FLAG_REPETITION_PENALTY:
        return parse_real(word, &text->repetition_penalty);
    default:
        return true;
    }
}

static bool store_table_value(cli_flag flag, const char *word, table_settings *table)
{
    if (flag != FLAG_DECIMAL) {
        words_append(flag == FLAG_KEEP ? &table->kept : &table->columns, word);
        return true;
    }

    int choice = parse_choice(word, decimal_names, flag);
    table->decimal = (rn_decimal_mark)choice;
    return choice >= 0;
}

static bool store_compile_value(cli_flag flag, const char *word, compile_settings *compile)
{
    if (flag == FLAG_LARGEST) {
        return parse_dim(word, &compile->largest);
    }
    *(flag == FLAG_NAME ? &compile->name : &compile->target) = word;
    return true;
}

static bool store_stream_value(cli_flag flag, const char *word, cli_arguments *arguments)
{
    switch (flag) {
    case FLAG_AXIS:
        words_append(&arguments->stream.axes, word);
        return true;
    case FLAG_LENGTH:
        words_append(&arguments->stream.lengths, word);
        return true;
    case FLAG_STATE:
        words_append(&arguments->stream.states, word);
        return strchr(word, '=') || FAIL("\"%s\" is not of the form OUTPUT=INPUT", word);
    case FLAG_ONLY:
        arguments->only = word;
        return true;
    case FLAG_CHUNK:
        return parse_chunk(word, &arguments->stream.chunk);
    case FLAG_PCM:
        return parse_pcm(word, &arguments->pcm);
    case FLAG_THRESHOLD:
        return parse_real(word, &arguments->threshold);
    case FLAG_WINDOW:
        return parse_window(word, &arguments->stream.windows);
    case FLAG_HOP:
        return parse_hop(word, &arguments->stream.hops);
    case FLAG_RATE:
        return parse_rate(word, &arguments->stream.rates);
    case FLAG_CAPACITY:
        return parse_integer(word, 1, MAX_SIZE, &arguments->stream.capacity);
    case FLAG_QUANTUM:
        return parse_integer(word, 1, MAX_SIZE, &arguments->stream.quantum);
    case FLAG_REMAINDER:
        return parse_remainder(word, &arguments->stream.remainder, &arguments->stream.modulus);
    default:
        return store_text_value(flag, word, &arguments->text);
    }
}

bool arguments_store(cli_arguments *arguments, cli_flag flag, const char *word)
{
    int choice = 0;

    switch (flag) {
    case FLAG_INPUT:
        words_append(&arguments->inputs, word);
        return true;
    case FLAG_PIN:
        words_append(&arguments->pins, word);
        return strchr(word, '=') || FAIL("\"%s\" is not of the form NAME=VALUE", word);
    case FLAG_COLUMNS:
    case FLAG_KEEP:
    case FLAG_DECIMAL:
        return store_table_value(flag, word, &arguments->table);
    case FLAG_NAME:
    case FLAG_TARGET:
    case FLAG_LARGEST:
        return store_compile_value(flag, word, &arguments->compile);
    case FLAG_GRADIENT:
        return parse_gradient(word, &arguments->gradients);
    case FLAG_OUTPUT:
        arguments->output_path = word;
        return true;
    case FLAG_DEVICE:
        arguments->device = word;
        return true;
    case FLAG_CACHE:
        arguments->cache_folder = word;
        return true;
    case FLAG_VARIANT:
        arguments->variant = word;
        return true;
    case FLAG_LANGUAGE:
        arguments->language = word;
        return true;
    case FLAG_TRACE:
        arguments->trace_path = word;
        return true;
    case FLAG_DIM:
        return parse_dim(word, &arguments->dims);
    case FLAG_THREADS:
        return parse_integer(word, 1, MAX_THREADS, &arguments->threads);
    case FLAG_SAMPLE_RATE:
        return parse_integer(word, 1, RN_MAX_SAMPLE_RATE, &arguments->sample_rate);
    case FLAG_HOST_RATE:
        return parse_integer(word, 1, RN_MAX_SAMPLE_RATE, &arguments->host_rate);
    case FLAG_SEED:
        return parse_integer(word, 0, INT64_MAX, &arguments->seed);
    case FLAG_TOP_K:
        return parse_integer(word, 1, MAX_SIZE, &arguments->top_k);
    case FLAG_RUNS:
        return parse_integer(word, 1, MAX_RUNS, &arguments->runs);
    case FLAG_SECONDS:
        return parse_seconds(word, &arguments->seconds);
    case FLAG_TIME_LIMIT:
        return parse_seconds(word, &arguments->time_limit);
    case FLAG_LOAD_TIME_LIMIT:
        return parse_seconds(word, &arguments->load_time_limit);
    case FLAG_MEMORY_LIMIT:
        return parse_bytes(word, &arguments->memory_limit);
    case FLAG_ISA:
        choice = parse_choice(word, isa_names, flag);
        arguments->isa = (rn_isa)choice;
        return choice >= 0;
    case FLAG_FORMAT:
        choice = parse_choice(word, transcript_format_names, flag);
        arguments->transcript_format = (transcript_format)choice;
        return choice >= 0;
    case FLAG_GEMM:
        choice = parse_choice(word, gemm_names, flag);
        arguments->gemm = (rn_gemm_choice)choice;
        return choice >= 0;
    default:
        return store_stream_value(flag, word, arguments);
    }
}

bool arguments_have(const cli_arguments *arguments, cli_flag flag)
{
    return arguments->given[flag];
}

cli_flag arguments_first_of(const cli_arguments *arguments, flag_list list)
{
    while (*list != FLAG_COUNT && !arguments_have(arguments, *list)) {
        list++;
    }
    return *list;
}

bool arguments_have_any(const cli_arguments *arguments, flag_list list)
{
    return arguments_first_of(arguments, list) != FLAG_COUNT;
}

void arguments_free(cli_arguments *arguments)
{
    settings_free(&arguments->dims);
    settings_free(&arguments->compile.largest);
    settings_free(&arguments->stream.windows);
    settings_free(&arguments->stream.hops);
    settings_free(&arguments->stream.rates);
    gradients_free(&arguments->gradients);

    free(arguments->stream.axes.items);
    free(arguments->stream.states.items);
    free(arguments->stream.lengths.items);
    free(arguments->table.columns.items);
    free(arguments->table.kept.items);
    free(arguments->text.texts.items);
    free(arguments->text.stops.items);
    free(arguments->operands.items);
    free(arguments->inputs.items);
    free(arguments->pins.items);
}
