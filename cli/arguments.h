/* The command line: every flag of every command, and what the user gave. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "cli/values.h"
#include "runnel/card.h"

#include <cJSON.h>

/* In the order of the help. */
typedef enum {
    FLAG_INPUT,
    FLAG_OUTPUT,
    FLAG_OPTIMIZED,
    FLAG_DOT,
    FLAG_CARD,
    FLAG_VERIFY,
    FLAG_RUNS,
    FLAG_SECONDS,
    FLAG_PROFILE,
    FLAG_TRACE,
    FLAG_JSON,
    FLAG_AXIS,
    FLAG_CHUNK,
    FLAG_PCM,
    FLAG_ONLY,
    FLAG_RAW,
    FLAG_SEGMENTS,
    FLAG_THRESHOLD,
    FLAG_TOP_K,
    FLAG_STATE,
    FLAG_WINDOW,
    FLAG_HOP,
    FLAG_RATE,
    FLAG_CAPACITY,
    FLAG_REMAINDER,
    FLAG_QUANTUM,

    /* Every command takes the rest. */
    FLAG_THREADS,
    FLAG_DIM,
    FLAG_PIN,
    FLAG_GRADIENT,
    FLAG_SAMPLE_RATE,
    FLAG_SEED,
    FLAG_NO_OPTIMIZE,
    FLAG_ISA,
    FLAG_GEMM,
    FLAG_HELP,

    FLAG_COUNT,
    FLAG_FIRST_SHARED = FLAG_THREADS,
} cli_flag;

typedef uint64_t flag_set;

#define FLAG_BIT(flag) ((flag_set)1 << (flag))

/* Those that describe a stream. */
#define STREAM_FLAGS                                                                           \
    (FLAG_BIT(FLAG_AXIS) | FLAG_BIT(FLAG_STATE) | FLAG_BIT(FLAG_WINDOW) | FLAG_BIT(FLAG_HOP) | \
     FLAG_BIT(FLAG_RATE) | FLAG_BIT(FLAG_CAPACITY) | FLAG_BIT(FLAG_REMAINDER) |                \
     FLAG_BIT(FLAG_QUANTUM))

/* Those that concern a session's run, which a stream does not make. */
#define SESSION_FLAGS \
    (FLAG_BIT(FLAG_VERIFY) | FLAG_BIT(FLAG_PROFILE) | FLAG_BIT(FLAG_TRACE) | FLAG_BIT(FLAG_SEED))

/* What one command accepts. */
typedef struct {
    const char *operand; /* what to call it in messages, such as "MODEL"; NULL if there is none */
    bool takes_many;     /* whether there may be more than one operand */
    flag_set flags;      /* beside the shared flags */
    flag_set required;
    flag_set exclusive; /* of which at most one may be given */
} cli_grammar;

typedef struct {
    const char **items;
    size_t count;
} word_list;

void words_append(word_list *list, const char *word);

/* Words are borrowed from the command line. What was not given is 0, NULL or its default. */
typedef struct {
    const cli_grammar *grammar;
    flag_set given;
    word_list operands;
    word_list inputs;
    word_list pins;
    gradient_list gradients;
    setting_list dims;
    const char *output_path;
    const char *trace_path;
    int64_t threads;
    int64_t sample_rate;
    int64_t seed;
    int64_t runs;
    double seconds;
    rn_isa isa;
    rn_gemm_choice gemm;

    word_list axes;
    word_list states;
    setting_list windows;
    setting_list hops;
    setting_list rates;
    int64_t chunk;
    int64_t capacity;
    int64_t quantum;
    int64_t remainder;
    int64_t modulus;
    pcm_format pcm;
    const char *only;
    double threshold;
    int64_t top_k;

    /* card_open sets these. */
    const char *model_path;
    rn_card *card;    /* NULL without one */
    cJSON *card_tree; /* its contents */
    flag_set implied; /* by the card, for other flags that need them */
} cli_arguments;

/* `words` starts with the command's name. Failure means wrong usage; free the result either way. */
bool arguments_parse(const cli_grammar *grammar, int count, char **words, cli_arguments *arguments);
void arguments_free(cli_arguments *arguments);

/* Whether each flag has those that it needs. With cards, parsing leaves this until they are open.
 */
bool arguments_check_needs(const cli_arguments *arguments);

bool arguments_have(const cli_arguments *arguments, cli_flag flag);

void arguments_print_help(const cli_grammar *grammar);

#endif
