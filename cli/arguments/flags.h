/* Every flag of every command, and which of them a command accepts. */
#ifndef CLI_ARGUMENTS_FLAGS_H
#define CLI_ARGUMENTS_FLAGS_H

#include <stdbool.h>

/* In the order of the help. */
typedef enum {
    FLAG_INPUT,
    FLAG_OUTPUT,
    FLAG_COLUMNS,
    FLAG_KEEP,
    FLAG_DECIMAL,
    FLAG_TEXT,
    FLAG_QUERY,
    FLAG_PROMPT,
    FLAG_CHAT,
    FLAG_SYSTEM,
    FLAG_MAX_TOKENS,
    FLAG_TEMPERATURE,
    FLAG_TOP_P,
    FLAG_REPETITION_PENALTY,
    FLAG_STOP,
    FLAG_LANGUAGE,
    FLAG_TRANSLATE,
    FLAG_FORMAT,
    FLAG_OPTIMIZED,
    FLAG_DOT,
    FLAG_CARD,
    FLAG_VERIFY,
    FLAG_RUNS,
    FLAG_SECONDS,
    FLAG_PROFILE,
    FLAG_TRACE,
    FLAG_NAME,
    FLAG_TARGET,
    FLAG_LARGEST,
    FLAG_MAIN,
    FLAG_JSON,
    FLAG_AXIS,
    FLAG_CHUNK,
    FLAG_BLOCK,
    FLAG_HOST_RATE,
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
    FLAG_LENGTH,
    FLAG_CAPACITY,
    FLAG_REMAINDER,
    FLAG_QUANTUM,
    FLAG_SPREAD,
    FLAG_TIME_LIMIT,

    /* Every command takes the rest. */
    FLAG_THREADS,
    FLAG_DEVICE,
    FLAG_VARIANT,
    FLAG_DIM,
    FLAG_PIN,
    FLAG_GRADIENT,
    FLAG_SAMPLE_RATE,
    FLAG_SEED,
    FLAG_NO_OPTIMIZE,
    FLAG_ISA,
    FLAG_GEMM,
    FLAG_MAP_FILES,
    FLAG_CACHE,
    FLAG_HALF_CACHES,
    FLAG_MEMORY_LIMIT,
    FLAG_LOAD_TIME_LIMIT,
    FLAG_HELP,

    FLAG_COUNT,
    FLAG_FIRST_SHARED = FLAG_THREADS,
} cli_flag;

/* Some flags, with FLAG_COUNT after the last. NULL is an empty list. */
typedef const cli_flag *flag_list;

#define FLAG_LIST(...) ((const cli_flag[]){__VA_ARGS__, FLAG_COUNT})

bool flag_list_has(flag_list list, cli_flag flag);

/* Those that describe a stream. All but one shape its plan alone. */
#define PLAN_FLAGS                                                                       \
    FLAG_AXIS, FLAG_STATE, FLAG_WINDOW, FLAG_HOP, FLAG_RATE, FLAG_LENGTH, FLAG_CAPACITY, \
        FLAG_REMAINDER, FLAG_QUANTUM
#define STREAM_FLAGS PLAN_FLAGS, FLAG_SPREAD

/* Those that describe a table. */
#define TABLE_FLAGS FLAG_COLUMNS, FLAG_KEEP, FLAG_DECIMAL

/* Those that concern a session's run, which a stream does not make. */
#define SESSION_FLAGS FLAG_VERIFY, FLAG_PROFILE, FLAG_TRACE

typedef struct {
    const char *name;
    const char *value; /* NULL for a switch */
    const char *help;
    char letter;
    flag_list needs; /* another flag, without which it means nothing */
} flag_description;

extern const flag_description flags[FLAG_COUNT];

/* What one command accepts. */
typedef struct {
    const char *operand; /* what to call it in messages, such as "MODEL"; NULL for none */
    bool takes_many;     /* whether there may be more than one operand */
    bool takes_none;     /* whether there may be no operand */
    flag_list flags;     /* beside the shared flags */
    flag_list required;
    flag_list exclusive; /* of which at most one may be given */

    /* How its help describes -o and -i, where that differs from the rest; or NULL. */
    const flag_description *output;
    const flag_description *input;
} cli_grammar;

const flag_description *grammar_describe(const cli_grammar *grammar, cli_flag flag);

bool grammar_accepts(const cli_grammar *grammar, cli_flag flag);

/* Prints a line for each flag that it accepts. */
void grammar_print_flags(const cli_grammar *grammar);

#endif
