/* Reads a command line with getopt_long, and checks that its flags go together. */
#include "cli/arguments/command_line.h"

#include "cli/base/memory.h"
#include "loaders/card/suggest.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_CHUNK = 160,

    /* What getopt_long returns for an operand, and for the first flag's long form. */
    OPERAND_CODE = 1,
    FIRST_LONG_CODE = 256,
};

/* Once the model is named, further words continue -i, as in `-i a.npy b.npy`. */
static bool store_operand(const cli_grammar *grammar, const char *word, cli_arguments *arguments)
{
    TRY(grammar->operand || FAIL("this command takes no \"%s\"", word));
    if (arguments->operands.count == 0 || grammar->takes_many) {
        words_append(&arguments->operands, word);
        return true;
    }
    if (arguments->inputs.count > 0) {
        words_append(&arguments->inputs, word);
        return true;
    }
    return FAIL("\"%s\" is one %s too many%s", word, grammar->operand,
                grammar_accepts(grammar, FLAG_INPUT) ? "; put -i before an input" : "");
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
        if (!grammar_accepts(grammar, flag)) {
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

    rn_suggestion suggestion = {.typed = name};
    for (cli_flag flag = 0; flag < FLAG_COUNT; flag++) {
        if (grammar_accepts(grammar, flag)) {
            rn_suggestion_offer(&suggestion, flags[flag].name);
        }
    }

    failure_set("there is no option \"%s\"", word);
    if (suggestion.nearest) {
        failure_set("%s; did you mean \"--%s\"?", failure_message(), suggestion.nearest);
    }
    free(name);
    return false;
}

/* getopt_long takes any start of a name, which a later flag could make mean something else. */
static bool is_abbreviation(const char *word, cli_flag flag)
{
    return strncmp(word, "--", 2) == 0 && strcspn(word + 2, "=") < strlen(flags[flag].name);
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
    if (flag == FLAG_COUNT || is_abbreviation(word, flag)) {
        return refuse_option(grammar, word);
    }

    arguments->given[flag] = true;
    return arguments_store(arguments, flag, optarg) || FAIL_WITHIN("--%s", flags[flag].name);
}

static bool check_exclusive(const cli_grammar *grammar, const cli_arguments *arguments)
{
    const char *earlier = NULL;

    for (cli_flag flag = 0; flag < FLAG_COUNT; flag++) {
        if (arguments_have(arguments, flag) && flag_list_has(grammar->exclusive, flag)) {
            TRY(!earlier || FAIL("--%s and --%s do not go together", earlier, flags[flag].name));
            earlier = flags[flag].name;
        }
    }
    return true;
}

/* The first of these flags that is neither given nor implied, or FLAG_COUNT. */
static cli_flag first_missing(const cli_arguments *arguments, flag_list list)
{
    for (; list && *list != FLAG_COUNT; list++) {
        if (!arguments_have(arguments, *list) && !flag_list_has(arguments->implied, *list)) {
            return *list;
        }
    }
    return FLAG_COUNT;
}

bool command_line_check_needs(const cli_arguments *arguments)
{
    cli_flag missing = first_missing(arguments, arguments->grammar->required);
    bool card_could_give = arguments->card && missing == FLAG_AXIS;
    TRY(missing == FLAG_COUNT || FAIL("no --%s was given%s", flags[missing].name,
                                      card_could_give ? ", and the card has no \"stream\"" : ""));

    for (cli_flag flag = 0; flag < FLAG_COUNT; flag++) {
        missing =
            first_missing(arguments, arguments_have(arguments, flag) ? flags[flag].needs : NULL);
        TRY(missing == FLAG_COUNT ||
            FAIL("--%s needs --%s%s", flags[flag].name, flags[missing].name,
                 grammar_accepts(arguments->grammar, missing) ? "" : " from a card"));
    }

    cli_flag clashing = arguments_first_of(arguments, FLAG_LIST(SESSION_FLAGS));
    return clashing == FLAG_COUNT || !arguments_have(arguments, FLAG_AXIS) ||
           FAIL("--%s and --axis do not go together", flags[clashing].name);
}

static bool has_only_cards(const cli_arguments *arguments)
{
    for (size_t i = 0; i < arguments->operands.count; i++) {
        TRY(rn_path_is_card(arguments->operands.items[i]));
    }
    return arguments->operands.count > 0;
}

bool command_line_parse(const cli_grammar *grammar, int count, char **words, cli_arguments *result)
{
    *result = (cli_arguments){.grammar = grammar, .stream.chunk = DEFAULT_CHUNK};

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

    TRY(result->operands.count > 0 || grammar->takes_none || arguments_have(result, FLAG_HELP) ||
        FAIL("no %s was given", grammar->operand));
    return check_exclusive(grammar, result) &&
           (arguments_have(result, FLAG_HELP) || has_only_cards(result) ||
            command_line_check_needs(result));
}
