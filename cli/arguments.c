/* Describes the flags, and reads a command line with getopt_long. */
#include "cli/arguments.h"

#include "cli/memory.h"
#include "cli/table.h"
#include "loaders/card/spelling.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_THREADS = 256,
    MAX_RUNS = 10000000,
    DEFAULT_CHUNK = 160,

    /* What getopt_long returns for an operand, and for the first flag's long form. */
    OPERAND_CODE = 1,
    FIRST_LONG_CODE = 256,
};

static const struct {
    const char *name;
    const char *value; /* NULL for a switch */
    const char *help;
    char letter;
    flag_set needs; /* another flag, without which it means nothing */
} flags[FLAG_COUNT] = {
    [FLAG_INPUT] = {"input", "[NAME=]FILE", "an input: sound, a picture, NumPy, JSON or a .pb",
                    'i'},
    [FLAG_OUTPUT] = {"output", "OUT.npz", "save the outputs; or one as .npy, .png or sound", 'o'},
    [FLAG_OPTIMIZED] = {"optimized", NULL, "also list the nodes of the graph that runs"},
    [FLAG_DOT] = {"dot", NULL, "draw that graph, for Graphviz"},
    [FLAG_CARD] = {"card", NULL, "draft a model card"},
    [FLAG_VERIFY] = {"verify", NULL, "name the first value that the optimizer changes"},
    [FLAG_RUNS] = {"runs", "N", "time exactly N runs"},
    [FLAG_SECONDS] = {"seconds", "S", "time runs for S seconds (default: 1)"},
    [FLAG_PROFILE] = {"profile", NULL, "show time and GFLOP/s by operator and by node"},
    [FLAG_TRACE] = {"trace", "FILE", "save one run as a Chrome trace"},
    [FLAG_JSON] = {"json", NULL, "print JSON"},
    [FLAG_AXIS] = {"axis", "AXIS", "stream along a symbol or INPUT:INDEX"},
    [FLAG_CHUNK] = {"chunk", "N", "frames in a push (default: 160), or random",
                    .needs = FLAG_BIT(FLAG_AXIS)},
    [FLAG_PCM] = {"pcm", "TYPE[:HZ[:CH]]", "sound is raw u8, s16, s24, s32 or f32"},
    [FLAG_ONLY] = {"only", "OUTPUT", "write just this output"},
    [FLAG_RAW] = {"raw", NULL, "write the output's bytes, for a pipe"},
    [FLAG_SEGMENTS] = {"segments", NULL, "print the seconds in which the output is high"},
    [FLAG_THRESHOLD] = {"threshold", "X", "high is above X (default: 0.5)",
                        .needs = FLAG_BIT(FLAG_SEGMENTS)},
    [FLAG_TOP_K] = {"top-k", "N", "print the N best of a card's labels"},
    [FLAG_STATE] = {"state", "OUTPUT=INPUT", "feed an output back at the next step",
                    .needs = FLAG_BIT(FLAG_AXIS)},
    [FLAG_WINDOW] = {"window", "[INPUT=]N", "a step sees N frames, or all",
                     .needs = FLAG_BIT(FLAG_AXIS)},
    [FLAG_HOP] = {"hop", "[INPUT=]N", "a step takes N new frames", .needs = FLAG_BIT(FLAG_AXIS)},
    [FLAG_RATE] = {"rate", "INPUT=N", "this input has N frames for each of the others'",
                   .needs = FLAG_BIT(FLAG_AXIS)},
    [FLAG_CAPACITY] = {"capacity", "N", "let caches grow to N frames",
                       .needs = FLAG_BIT(FLAG_AXIS)},
    [FLAG_REMAINDER] = {"remainder", "R/M", "promise a length of R modulo M",
                        .needs = FLAG_BIT(FLAG_AXIS)},
    [FLAG_QUANTUM] = {"quantum", "N", "work on up to N input frames at once",
                      .needs = FLAG_BIT(FLAG_AXIS)},
    [FLAG_THREADS] = {"threads", "N", "work on N threads (default: one per core)"},
    [FLAG_DIM] = {"dim", "SYMBOL=N", "fix the size of the input axes called SYMBOL"},
    [FLAG_PIN] = {"pin", "NAME=VALUE", "make an input a constant: a number, JSON or a file"},
    [FLAG_GRADIENT] = {"gradient", "[NAME=]Y,X[,SEED]", "add the gradient of Y by X as an output"},
    [FLAG_SAMPLE_RATE] = {"sample-rate", "HZ", "resample sound files to this rate"},
    [FLAG_SEED] = {"seed", "N", "make the random operators repeatable"},
    [FLAG_NO_OPTIMIZE] = {"no-optimize", NULL, "do not fold or fuse the graph"},
    [FLAG_ISA] = {"isa", "NAME", "scalar, avx2, avx512, neon or best (default)"},
    [FLAG_GEMM] = {"gemm", "NAME", "auto (default), or blas for OpenBLAS throughout"},
    [FLAG_HELP] = {"help", NULL, "show this help", 'h'},
};

static const char *const isa_names[] = {
    [RN_ISA_BEST] = "best",     [RN_ISA_SCALAR] = "scalar", [RN_ISA_AVX2] = "avx2",
    [RN_ISA_AVX512] = "avx512", [RN_ISA_NEON] = "neon",     NULL,
};

static const char *const gemm_names[] = {[RN_GEMM_AUTO] = "auto", [RN_GEMM_BLAS] = "blas", NULL};

static bool accepts(const cli_grammar *grammar, cli_flag flag)
{
    return flag >= FLAG_FIRST_SHARED || (grammar->flags & FLAG_BIT(flag));
}

bool arguments_have(const cli_arguments *arguments, cli_flag flag)
{
    return arguments->given & FLAG_BIT(flag);
}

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

void words_append(word_list *list, const char *word)
{
    list->items = grow_array(list->items, list->count, sizeof *list->items);
    list->items[list->count++] = word;
}

static bool store_stream_value(cli_flag flag, const char *word, cli_arguments *arguments)
{
    switch (flag) {
    case FLAG_AXIS:
        words_append(&arguments->axes, word);
        return true;
    case FLAG_STATE:
        words_append(&arguments->states, word);
        return strchr(word, '=') || FAIL("\"%s\" is not of the form OUTPUT=INPUT", word);
    case FLAG_ONLY:
        arguments->only = word;
        return true;
    case FLAG_CHUNK:
        return parse_chunk(word, &arguments->chunk);
    case FLAG_PCM:
        return parse_pcm(word, &arguments->pcm);
    case FLAG_THRESHOLD:
        return parse_real(word, &arguments->threshold);
    case FLAG_WINDOW:
        return parse_window(word, &arguments->windows);
    case FLAG_HOP:
        return parse_hop(word, &arguments->hops);
    case FLAG_RATE:
        return parse_rate(word, &arguments->rates);
    case FLAG_CAPACITY:
        return parse_integer(word, 1, MAX_SIZE, &arguments->capacity);
    case FLAG_QUANTUM:
        return parse_integer(word, 1, MAX_SIZE, &arguments->quantum);
    case FLAG_REMAINDER:
        return parse_remainder(word, &arguments->remainder, &arguments->modulus);
    default:
        return true;
    }
}

static bool store_value(cli_flag flag, const char *word, cli_arguments *arguments)
{
    int choice = 0;

    switch (flag) {
    case FLAG_INPUT:
        words_append(&arguments->inputs, word);
        return true;
    case FLAG_PIN:
        words_append(&arguments->pins, word);
        return strchr(word, '=') || FAIL("\"%s\" is not of the form NAME=VALUE", word);
    case FLAG_GRADIENT:
        return parse_gradient(word, &arguments->gradients);
    case FLAG_OUTPUT:
        arguments->output_path = word;
        return true;
    case FLAG_TRACE:
        arguments->trace_path = word;
        return true;
    case FLAG_DIM:
        return parse_dim(word, &arguments->dims);
    case FLAG_THREADS:
        return parse_integer(word, 1, MAX_THREADS, &arguments->threads);
    case FLAG_SAMPLE_RATE:
        return parse_integer(word, 1, MAX_SAMPLE_RATE, &arguments->sample_rate);
    case FLAG_SEED:
        return parse_integer(word, 0, INT64_MAX, &arguments->seed);
    case FLAG_TOP_K:
        return parse_integer(word, 1, MAX_SIZE, &arguments->top_k);
    case FLAG_RUNS:
        return parse_integer(word, 1, MAX_RUNS, &arguments->runs);
    case FLAG_SECONDS:
        return parse_seconds(word, &arguments->seconds);
    case FLAG_ISA:
        choice = parse_choice(word, isa_names, flag);
        arguments->isa = (rn_isa)choice;
        return choice >= 0;
    case FLAG_GEMM:
        choice = parse_choice(word, gemm_names, flag);
        arguments->gemm = (rn_gemm_choice)choice;
        return choice >= 0;
    default:
        return store_stream_value(flag, word, arguments);
    }
}

/* Once the model is named, further words continue -i, as in `-i a.npy b.npy`. */
static bool store_operand(const cli_grammar *grammar, const char *word, cli_arguments *arguments)
{
    TRY(grammar->operand || FAIL("the command takes no operand, but \"%s\" was given", word));

    if (arguments->operands.count == 0 || grammar->takes_many) {
        words_append(&arguments->operands, word);
        return true;
    }
    if (arguments->inputs.count > 0) {
        words_append(&arguments->inputs, word);
        return true;
    }
    return FAIL("\"%s\" is one %s too many%s", word, grammar->operand,
                accepts(grammar, FLAG_INPUT) ? "; put -i before an input" : "");
}

/* The flag that getopt_long means by `code`, or FLAG_COUNT. */
static cli_flag flag_for(int code)
{
    cli_flag found = 0;
    while (found < FLAG_COUNT && code != FIRST_LONG_CODE + (int)found &&
           (code == 0 || code != flags[found].letter)) {
        found++;
    }
    return found;
}

typedef struct {
    struct option long_forms[FLAG_COUNT + 1];
    char letters[2 * FLAG_COUNT + sizeof "-:"];
} getopt_tables;

static void fill_tables(const cli_grammar *grammar, getopt_tables *tables)
{
    /* The prefix asks for operands in their order, and for errors to be left to us. */
    *tables = (getopt_tables){.letters = "-:"};
    char *letter = tables->letters + strlen(tables->letters);
    struct option *long_form = tables->long_forms;

    for (cli_flag flag = 0; flag < FLAG_COUNT; flag++) {
        if (!accepts(grammar, flag)) {
            continue;
        }

        *long_form++ = (struct option){
            .name = flags[flag].name,
            .has_arg = flags[flag].value ? required_argument : no_argument,
            .val = FIRST_LONG_CODE + (int)flag,
        };
        if (flags[flag].letter) {
            *letter++ = flags[flag].letter;
            letter = stpcpy(letter, flags[flag].value ? ":" : "");
        }
    }
}

static bool refuse_option(const cli_grammar *grammar, const char *word)
{
    const char *start = word + strspn(word, "-");
    char *name = must_exist(strndup(start, strcspn(start, "=")));

    rn_spelling spelling = {.typed = name};
    for (cli_flag flag = 0; flag < FLAG_COUNT; flag++) {
        if (accepts(grammar, flag)) {
            rn_spelling_offer(&spelling, flags[flag].name);
        }
    }

    failure_set("there is no option \"%s\"", word);
    if (spelling.nearest) {
        failure_set("%s; did you mean \"--%s\"?", failure_message(), spelling.nearest);
    }
    free(name);
    return false;
}

/* Acts on one result of getopt_long, which came from `word`. */
static bool store(const cli_grammar *grammar, int code, const char *word, cli_arguments *arguments)
{
    if (code == OPERAND_CODE) {
        return store_operand(grammar, word, arguments);
    }
    if (code == ':') {
        return FAIL("%s needs a value", word);
    }

    cli_flag flag = flag_for(code);
    if (flag == FLAG_COUNT) {
        return refuse_option(grammar, word);
    }

    arguments->given |= FLAG_BIT(flag);
    return store_value(flag, optarg, arguments) || FAIL_WITHIN("--%s", flags[flag].name);
}

static bool check_exclusive(const cli_grammar *grammar, const cli_arguments *arguments)
{
    const char *earlier = NULL;

    for (cli_flag flag = 0; flag < FLAG_COUNT; flag++) {
        if (arguments->given & grammar->exclusive & FLAG_BIT(flag)) {
            TRY(!earlier || FAIL("--%s and --%s do not go together", earlier, flags[flag].name));
            earlier = flags[flag].name;
        }
    }
    return true;
}

static const char *first_name(flag_set set)
{
    return flags[__builtin_ctzll(set)].name;
}

bool arguments_check_needs(const cli_arguments *arguments)
{
    flag_set present = arguments->given | arguments->implied;
    flag_set missing = arguments->grammar->required & ~present;
    TRY(!missing || FAIL("no --%s was given%s", first_name(missing),
                         arguments->card ? ", and the card has no \"stream\"" : ""));

    for (cli_flag flag = 0; flag < FLAG_COUNT; flag++) {
        missing = arguments_have(arguments, flag) ? flags[flag].needs & ~present : 0;
        TRY(!missing || FAIL("--%s needs --%s%s", flags[flag].name, first_name(missing),
                             missing & ~arguments->grammar->flags ? " from a card" : ""));
    }

    flag_set clashing = arguments_have(arguments, FLAG_AXIS) ? present & SESSION_FLAGS : 0;
    return !clashing || FAIL("--%s and --axis do not go together", first_name(clashing));
}

static bool has_only_cards(const cli_arguments *arguments)
{
    for (size_t i = 0; i < arguments->operands.count; i++) {
        TRY(rn_path_is_card(arguments->operands.items[i]));
    }
    return arguments->operands.count > 0;
}

bool arguments_parse(const cli_grammar *grammar, int count, char **words, cli_arguments *result)
{
    *result = (cli_arguments){.grammar = grammar, .chunk = DEFAULT_CHUNK};

    getopt_tables tables;
    fill_tables(grammar, &tables);

    while (optind < count) {
        const char *word = words[optind];
        int code = getopt_long(count, words, tables.letters, tables.long_forms, NULL);
        if (code < 0) {
            break;
        }
        TRY(store(grammar, code, word, result));
    }

    /* What follows "--". */
    for (int i = optind; i < count; i++) {
        TRY(store_operand(grammar, words[i], result));
    }

    TRY(result->operands.count > 0 || !grammar->operand || arguments_have(result, FLAG_HELP) ||
        FAIL("no %s was given", grammar->operand));
    return check_exclusive(grammar, result) &&
           (arguments_have(result, FLAG_HELP) || has_only_cards(result) ||
            arguments_check_needs(result));
}

void arguments_free(cli_arguments *arguments)
{
    settings_free(&arguments->dims);
    settings_free(&arguments->windows);
    settings_free(&arguments->hops);
    settings_free(&arguments->rates);
    gradients_free(&arguments->gradients);

    free(arguments->axes.items);
    free(arguments->states.items);
    free(arguments->operands.items);
    free(arguments->inputs.items);
    free(arguments->pins.items);
}

void arguments_print_help(const cli_grammar *grammar)
{
    text_table rows = {.alignment = "ll"};

    for (cli_flag flag = 0; flag < FLAG_COUNT; flag++) {
        if (!accepts(grammar, flag)) {
            continue;
        }

        const char short_form[] = {'-', flags[flag].letter, ',', '\0'};
        char *forms = format_string("%3s --%s %s", flags[flag].letter ? short_form : "",
                                    flags[flag].name, flags[flag].value ? flags[flag].value : "");
        table_add(&rows, forms);
        table_add(&rows, flags[flag].help);
        free(forms);
    }
    table_finish(&rows);
}
