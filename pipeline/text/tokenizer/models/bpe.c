/*
 * Byte-pair encoding. A word starts as a token for each character, and the pair of neighbours with
 * the lowest rank is joined until none is left. A heap finds that pair.
 */
#include "pipeline/text/tokenizer/models/merges.h"
#include "pipeline/text/tokenizer/models/models.h"

#define NO_RANK UINT32_MAX

enum {
    RANK_SHIFT = 32,
    HEAP_ENTRIES_PER_SYMBOL = 2, /* a merge takes one from the heap, and adds at most two */
};

typedef struct {
    const token_vocabulary *vocabulary;
    merge_table merges;
    int32_t continuing_node; /* where the prefix of a word's later characters leads */
    rn_string suffix;        /* of a word's last character */
    int32_t unknown;
    bool drops_unknown;
    bool fuses_unknown;
    bool falls_back_to_bytes;
    bool prefers_whole_words;
} bpe_model;

/* A token of the word so far. One that has been merged into its left neighbour has NO_RANK. */
typedef struct {
    int32_t id;
    uint32_t length; /* in bytes */
    uint32_t previous;
    uint32_t next;
    uint32_t rank; /* of its merge with the next, which would make `merged` */
    int32_t merged;
} word_symbol;

typedef struct {
    const bpe_model *model;
    word_symbol *symbols;
    uint32_t count;
    uint64_t *heap; /* a rank above a symbol's index, so that ties go to the leftmost */
    size_t heap_count;
} bpe_word;

static void push(bpe_word *word, uint64_t entry)
{
    size_t place = word->heap_count++;
    for (; place > 0 && word->heap[(place - 1) / 2] > entry; place = (place - 1) / 2) {
        word->heap[place] = word->heap[(place - 1) / 2];
    }
    word->heap[place] = entry;
}

static uint64_t pop(bpe_word *word)
{
    uint64_t *heap = word->heap;
    uint64_t lowest = heap[0];
    uint64_t last = heap[--word->heap_count];

    size_t place = 0;
    for (size_t child = 1; child < word->heap_count; child = 2 * place + 1) {
        child += child + 1 < word->heap_count && heap[child + 1] < heap[child];
        if (last <= heap[child]) {
            break;
        }
        heap[place] = heap[child];
        place = child;
    }
    heap[place] = last;
    return lowest;
}

/* Notes whether a symbol can be joined with the next. That makes its older heap entries stale. */
static void rank_pair(bpe_word *word, uint32_t index)
{
    word_symbol *left = &word->symbols[index];
    const token_merge *merge = left->next < word->count ? find_merge(&word->model->merges, left->id,
                                                                     word->symbols[left->next].id)
                                                        : NULL;

    left->rank = merge ? merge->rank : NO_RANK;
    if (merge) {
        left->merged = merge->merged;
        push(word, (uint64_t)merge->rank << RANK_SHIFT | index);
    }
}

static void merge_pair(bpe_word *word, uint32_t index)
{
    word_symbol *left = &word->symbols[index];
    word_symbol *right = &word->symbols[left->next];

    left->id = left->merged;
    left->length += right->length;
    left->next = right->next;
    right->rank = NO_RANK;
    if (left->next < word->count) {
        word->symbols[left->next].previous = index;
    }

    if (index > 0) {
        rank_pair(word, left->previous);
    }
    rank_pair(word, index);
}

static void merge_symbols(bpe_word *word)
{
    for (uint32_t i = 0; i < word->count; i++) {
        rank_pair(word, i);
    }

    while (word->heap_count > 0) {
        uint64_t entry = pop(word);
        uint32_t index = (uint32_t)entry;
        if (word->symbols[index].rank == entry >> RANK_SHIFT) {
            merge_pair(word, index);
        }
    }
}

static void add_symbol(bpe_word *word, int32_t id, size_t length)
{
    uint32_t index = word->count++;
    word->symbols[index] = (word_symbol){id, (uint32_t)length, index - 1, index + 1, NO_RANK, 0};
}

/* Adds the unknown token for `*length` bytes, if there are any. */
static void end_unknown(bpe_word *word, size_t *length)
{
    if (*length > 0) {
        add_symbol(word, word->model->unknown, *length);
        *length = 0;
    }
}

static int32_t id_of_character(const bpe_model *model, text_view text, size_t start, size_t end)
{
    const token_trie *trie = &model->vocabulary->trie;
    int32_t node = start == 0 ? TRIE_ROOT : model->continuing_node;
    node = rn_trie_follow(trie, node, string_of_view(slice_of(text, start, end)));
    return rn_trie_find(trie, node, end == text.length ? model->suffix : LITERAL(""));
}

static rn_status add_characters(bpe_word *word, text_view text)
{
    const bpe_model *model = word->model;
    size_t unknown_length = 0;

    for (size_t start = 0; start < text.length;) {
        rn_string character = {text.bytes + start, character_size(text.bytes[start])};
        int32_t id = id_of_character(model, text, start, start + character.length);
        start += character.length;

        if (id != NO_TOKEN) {
            end_unknown(word, &unknown_length);
            add_symbol(word, id, character.length);
        } else if (model->falls_back_to_bytes &&
                   rn_vocabulary_has_bytes(model->vocabulary, character)) {
            for (size_t i = 0; i < character.length; i++) {
                add_symbol(word, model->vocabulary->byte_ids[(unsigned char)character.bytes[i]], 1);
            }
        } else if (!model->drops_unknown) {
            if (model->unknown == NO_TOKEN) {
                return refuse_unknown();
            }
            if (!model->fuses_unknown) {
                end_unknown(word, &unknown_length);
            }
            unknown_length += character.length;
        }
    }
    end_unknown(word, &unknown_length);
    return RN_OK;
}

static rn_status encode_word(step_state *state, text_view text)
{
    const bpe_model *model = state->step.settings;
    int32_t whole = model->prefers_whole_words
                        ? id_of_token(model->vocabulary, string_of_view(text))
                        : NO_TOKEN;
    if (whole != NO_TOKEN) {
        return add_model_token(state, model->vocabulary, whole, text);
    }

    bpe_word word = {.model = model};
    size_t symbol_size = HEAP_ENTRIES_PER_SYMBOL * sizeof *word.heap + sizeof *word.symbols;
    word.heap = rn_block_reserve(&state->scratch, text.length, symbol_size);
    if (!word.heap) {
        return STATUS_FAIL_MEMORY();
    }
    word.symbols = (word_symbol *)(word.heap + HEAP_ENTRIES_PER_SYMBOL * text.length);

    STATUS_TRY(add_characters(&word, text));
    merge_symbols(&word);

    size_t start = 0;
    for (uint32_t i = 0; i < word.count; i = word.symbols[i].next) {
        size_t end = start + word.symbols[i].length;
        STATUS_TRY(add_model_token(state, model->vocabulary, word.symbols[i].id,
                                   slice_of(text, start, end)));
        start = end;
    }
    return RN_OK;
}

void rn_add_bpe(file_reader *reader, const cJSON *section, const token_vocabulary *vocabulary,
                step_list *list)
{
    rn_string prefix = rn_field_string(reader, section, "continuing_subword_prefix", "");
    bpe_model model = {
        .vocabulary = vocabulary,
        .continuing_node = rn_trie_follow(&vocabulary->trie, TRIE_ROOT, prefix),
        .suffix = rn_field_string(reader, section, "end_of_word_suffix", ""),
        .unknown = id_of_token(vocabulary, rn_field_string(reader, section, "unk_token", "")),
        .drops_unknown = !rn_json_member(section, "unk_token"),
        .fuses_unknown = rn_field_flag(reader, section, "fuse_unk", false),
        .falls_back_to_bytes = rn_field_flag(reader, section, "byte_fallback", false),
        .prefers_whole_words = rn_field_flag(reader, section, "ignore_merges", false),
    };

    const cJSON *dropout = rn_json_member(section, "dropout");
    if (dropout && cJSON_GetNumberValue(dropout) != 0) {
        rn_reader_fail(reader, RN_UNSUPPORTED,
                       "\"dropout\" makes tokens random, for training; set it to null");
    }
    if (model.falls_back_to_bytes && prefix.length + model.suffix.length > 0) {
        rn_reader_fail(reader, RN_UNSUPPORTED,
                       "\"byte_fallback\" is not supported together with a prefix or a suffix");
    }

    const cJSON *merges = rn_field_list(reader, section, "merges");
    model.merges = rn_read_merges(reader, merges, vocabulary, prefix.length);
    ADD_STEP(reader, list, encode_word, model);
}
