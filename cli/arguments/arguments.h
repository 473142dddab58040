/* What the user gave on the command line. */
#ifndef CLI_ARGUMENTS_ARGUMENTS_H
#define CLI_ARGUMENTS_ARGUMENTS_H

#include "cli/arguments/flags.h"
#include "cli/arguments/values.h"
#include "cli/inputs/table_settings.h"
#include "cli/inputs/text_settings.h"
#include "cli/showing/transcript.h"
#include "runnel/card.h"

typedef struct {
    const char *name;
    const char *target;
    setting_list largest;
} compile_settings;

/* Words are borrowed from the command line. What was not given is 0, NULL or its default. */
typedef struct {
    const cli_grammar *grammar;
    bool given[FLAG_COUNT];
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
    size_t memory_limit;
    double time_limit;
    double load_time_limit;
    rn_isa isa;
    rn_gemm_choice gemm;

    stream_settings stream;
    pcm_format pcm;
    const char *only;
    double threshold;
    int64_t top_k;
    int64_t host_rate;
    table_settings table;
    text_settings text;
    compile_settings compile;
    const char *device;
    const char *cache_folder;
    const char *variant;
    const char *language;
    transcript_format transcript_format;

    /* card_open sets these. */
    const char *model_path;
    rn_card *card;     /* NULL without one */
    flag_list implied; /* by the card, for other flags that need them */
} cli_arguments;

/* Takes a flag's value, which is NULL for a switch. A word of the wrong form is a failure. */
bool arguments_store(cli_arguments *arguments, cli_flag flag, const char *word);

void arguments_free(cli_arguments *arguments);

bool arguments_have(const cli_arguments *arguments, cli_flag flag);

/* The first of these flags that was given, or FLAG_COUNT. */
cli_flag arguments_first_of(const cli_arguments *arguments, flag_list list);

bool arguments_have_any(const cli_arguments *arguments, flag_list list);

#endif
