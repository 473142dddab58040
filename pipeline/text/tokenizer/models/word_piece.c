/* WordPiece, which takes the longest token again and again, and WordLevel, which takes whole words.
 */
#include "pipeline/text/tokenizer/models/models.h"

enum {
    DEFAULT_MAX_CHARACTERS = 100
};

typedef struct {
    const token_vocabulary *vocabulary;
    int32_t unknown;
    int32_t continuing_node; /* where the prefix of a word's later pieces leads */
    size_t max_characters;
} word_model;

static rn_status encode_pieces(step_state *state, text_view word)
{
    const word_model *model = state->step.settings;
    const token_vocabulary *vocabulary = model->vocabulary;
    if (word.length > model->max_characters &&
        rn_count_characters(string_of_view(word)) > model->max_characters) {
        return add_model_token(state, vocabulary, model->unknown, word);
    }

    size_t old_count = state->chain->token_count;
    for (size_t start = 0; start < word.length;) {
        text_view rest = slice_of(word, start, word.length);
        int32_t node = start == 0 ? TRIE_ROOT : model->continuing_node;
        trie_match piece = rn_trie_longest(&vocabulary->trie, node, string_of_view(rest));
        if (piece.length == 0) {
            state->chain->token_count = old_count;
            return add_model_token(state, vocabulary, model->unknown, word);
        }

        STATUS_TRY(
            add_model_token(state, vocabulary, piece.value, slice_of(rest, 0, piece.length)));
        start += piece.length;
    }
    return RN_OK;
}

void rn_add_word_piece(file_reader *reader, const cJSON *section,
                       const token_vocabulary *vocabulary, step_list *list)
{
    rn_string prefix = rn_field_string(reader, section, "continuing_subword_prefix", "##");
    word_model model = {
        .vocabulary = vocabulary,
        .unknown = id_of_token(vocabulary, rn_field_string(reader, section, "unk_token", NULL)),
        .continuing_node = rn_trie_follow(&vocabulary->trie, TRIE_ROOT, prefix),
        .max_characters =
            rn_field_count(reader, section, "max_input_chars_per_word", DEFAULT_MAX_CHARACTERS),
    };
    ADD_STEP(reader, list, encode_pieces, model);
}

static rn_status encode_whole(step_state *state, text_view word)
{
    const word_model *model = state->step.settings;
    int32_t id = id_of_token(model->vocabulary, string_of_view(word));
    return add_model_token(state, model->vocabulary, id == NO_TOKEN ? model->unknown : id, word);
}

void rn_add_word_level(file_reader *reader, const cJSON *section,
                       const token_vocabulary *vocabulary, step_list *list)
{
    word_model model = {
        .vocabulary = vocabulary,
        .unknown = id_of_token(vocabulary, rn_field_string(reader, section, "unk_token", NULL)),
    };
    ADD_STEP(reader, list, encode_whole, model);
}
