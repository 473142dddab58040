/* The step that cuts a text into words, at the matches of a pattern. */
#include "pipeline/text/tokenizer/steps/steps.h"

#include "loaders/base/try.h"

/* The word that is being gathered, from stretches that are either a match or between two. */
typedef struct {
    step_state *state;
    text_view text;
    size_t start;
    size_t end;
    bool ends_in_match;
} open_word;

static bool joins(split_behavior behavior, bool follows_match, bool is_match)
{
    switch (behavior) {
    case SPLIT_MERGED_WITH_PREVIOUS:
        return is_match && !follows_match;
    case SPLIT_MERGED_WITH_NEXT:
        return follows_match && !is_match;
    case SPLIT_CONTIGUOUS:
        return follows_match == is_match;
    default:
        return false;
    }
}

static rn_status close_word(open_word *word)
{
    const splitting *settings = word->state->step.settings;
    text_view text = slice_of(word->text, word->start, word->end);
    word->start = word->end;

    bool is_removed = settings->behavior == SPLIT_REMOVED && word->ends_in_match;
    return is_removed ? RN_OK : pass_on(word->state, text);
}

static rn_status add_stretch(open_word *word, size_t end, bool is_found)
{
    const splitting *settings = word->state->step.settings;
    bool is_match = is_found != settings->is_inverted;
    if (!joins(settings->behavior, word->ends_in_match, is_match)) {
        STATUS_TRY(close_word(word));
    }

    word->end = end;
    word->ends_in_match = is_match;
    return RN_OK;
}

static rn_status split(step_state *state, text_view text)
{
    const splitting *settings = state->step.settings;
    open_word word = {.state = state, .text = text};

    text_search search = rn_search_start(&settings->pattern, &state->chain->regexes, text);
    while (rn_search_next(&search)) {
        if (search.start > word.end) {
            STATUS_TRY(add_stretch(&word, search.start, false));
        }
        STATUS_TRY(add_stretch(&word, search.end, true));
    }
    STATUS_TRY(search.status);

    if (text.length > word.end) {
        STATUS_TRY(add_stretch(&word, text.length, false));
    }
    return close_word(&word);
}

void rn_add_splitting(file_reader *reader, step_list *list, splitting settings)
{
    ADD_STEP(reader, list, split, settings);
}
