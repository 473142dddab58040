/* Ranks words by their edit distance, in which swapping two neighbours is one edit. */
#include "loaders/card/suggest.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum {
    LONGEST_WORD = 128,
    LETTERS_PER_EDIT = 3,
    SHORTEST_PART = 3,
};

static size_t smaller(size_t left, size_t right)
{
    return left < right ? left : right;
}

static bool is_same_letter(char left, char right)
{
    return tolower((unsigned char)left) == tolower((unsigned char)right);
}

static size_t edit_distance(const char *left, const char *right)
{
    size_t rows = strlen(left);
    size_t columns = strlen(right);
    unsigned char edits[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};

    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0) {
                best = smaller(edits[i - 1][j], edits[i][j - 1]) + 1;
                best =
                    smaller(best, edits[i - 1][j - 1] + !is_same_letter(left[i - 1], right[j - 1]));
            }
            if (i > 1 && j > 1 && is_same_letter(left[i - 1], right[j - 2]) &&
                is_same_letter(left[i - 2], right[j - 1])) {
                best = smaller(best, edits[i - 2][j - 2] + 1);
            }
            edits[i][j] = (unsigned char)best;
        }
    }
    return edits[rows][columns];
}

/* As "rate" is of "sample_rate". */
static bool is_part_of(const char *part, const char *whole)
{
    return strlen(part) >= SHORTEST_PART && strcasestr(whole, part) != NULL;
}

void rn_suggestion_offer(rn_suggestion *suggestion, const char *word)
{
    const char *typed = suggestion->typed;
    if (strlen(typed) > LONGEST_WORD || strlen(word) > LONGEST_WORD) {
        return;
    }

    size_t distance = edit_distance(typed, word);
    bool is_near = distance <= (strlen(typed) + 1) / LETTERS_PER_EDIT || is_part_of(typed, word) ||
                   is_part_of(word, typed);
    if (is_near && (suggestion->nearest == NULL || distance < suggestion->distance)) {
        suggestion->nearest = word;
        suggestion->distance = distance;
    }
}

const char *rn_suggestion_hint(rn_suggestion *suggestion)
{
    if (suggestion->nearest != NULL) {
        snprintf(suggestion->hint, sizeof suggestion->hint, "; did you mean \"%s\"?",
                 suggestion->nearest);
    }
    return suggestion->hint;
}
