/* The command line: every flag of every command, and what the user gave. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "runnel/options.h"

/* In the order of the help. */
typedef enum {
    FLAG_INPUT,
    FLAG_OUTPUT,
    FLAG_OPTIMIZED,
    FLAG_DOT,
    FLAG_VERIFY,
    FLAG_RUNS,
    FLAG_SECONDS,
    FLAG_PROFILE,
    FLAG_TRACE,
    FLAG_JSON,

    /* Every command takes the rest. */
    FLAG_THREADS,
    FLAG_DIM,
    FLAG_PIN,
    FLAG_SAMPLE_RATE,
    FLAG_NO_OPTIMIZE,
    FLAG_ISA,
    FLAG_GEMM,
    FLAG_HELP,

    FLAG_COUNT,
    FLAG_FIRST_SHARED = FLAG_THREADS,
} cli_flag;

#define FLAG_BIT(flag) (1U << (flag))

/* What one command accepts. */
typedef struct {
    const char *operand; /* what to call it in messages, such as "MODEL" */
    bool takes_many;     /* whether there may be more than one operand */
    unsigned flags;      /* FLAG_BITs, beside the shared flags */
    unsigned exclusive;  /* FLAG_BITs, of which at most one may be given */
} cli_grammar;

typedef struct {
    const char **items;
    size_t count;
} word_list;

typedef struct {
    char *symbol;
    int64_t size;
} dim_setting;

/* Words are borrowed from the command line. What was not given is 0 or NULL. */
typedef struct {
    unsigned given; /* FLAG_BITs */
    word_list operands;
    word_list inputs;
    word_list pins;
    dim_setting *dims;
    size_t dim_count;
    const char *output_path;
    const char *trace_path;
    int64_t threads;
    int64_t sample_rate;
    int64_t runs;
    double seconds;
    rn_isa isa;
    rn_gemm_choice gemm;
} cli_arguments;

/* `words` starts with the command's name. Failure means wrong usage; free the result either way. */
bool arguments_parse(const cli_grammar *grammar, int count, char **words, cli_arguments *arguments);
void arguments_free(cli_arguments *arguments);

bool arguments_have(const cli_arguments *arguments, cli_flag flag);

void arguments_print_help(const cli_grammar *grammar);

#endif
