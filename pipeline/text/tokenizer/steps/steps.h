/* The steps that the parts of a tokenizer.json are made of. Each function appends to a list. */
#ifndef RN_TOKENIZER_STEPS_H
#define RN_TOKENIZER_STEPS_H

#include "pipeline/text/tokenizer/chain.h"

enum {
    MAX_MAPPED_BYTES = 2 * MAX_CHARACTER_BYTES
};

/* Writes what takes a character's place, and returns its length. */
typedef size_t character_map(int32_t character, char mapped[MAX_MAPPED_BYTES]);

void rn_add_character_map(file_reader *reader, step_list *list, character_map *map);

/* Spells each byte as a byte-level vocabulary does. */
void rn_add_byte_spelling(file_reader *reader, step_list *list);

typedef struct {
    text_pattern pattern;
    rn_string content;
} replacement;

replacement rn_read_replacement(file_reader *reader, const cJSON *part);
void rn_add_replacement(file_reader *reader, step_list *list, replacement settings);

/* Passes on `text` with each match replaced. */
rn_status rn_pass_replaced(step_state *state, text_view text, const replacement *settings);

typedef enum {
    PREPEND_ALWAYS,
    PREPEND_IF_MISSING,
    PREPEND_IF_MISSING_AT_START, /* of the caller's text */
} prepend_rule;

void rn_add_prefix(file_reader *reader, step_list *list, rn_string prefix, prepend_rule rule);

/* What becomes of the matches that a text is split at. */
typedef enum {
    SPLIT_ISOLATED,
    SPLIT_REMOVED,
    SPLIT_MERGED_WITH_PREVIOUS,
    SPLIT_MERGED_WITH_NEXT,
    SPLIT_CONTIGUOUS,
} split_behavior;

typedef struct {
    text_pattern pattern;
    split_behavior behavior;
    bool is_inverted; /* what lies between the matches counts as the matches */
} splitting;

void rn_add_splitting(file_reader *reader, step_list *list, splitting settings);

typedef struct {
    bool is_composed;
    bool is_compatible;
} normal_form;

void rn_add_normal_form(file_reader *reader, step_list *list, normal_form form);

/* SentencePiece's map from characters to their normal forms, in Base64. */
void rn_add_precompiled_map(file_reader *reader, step_list *list, const char *encoded);

/* The pre-tokenizer and the decoder "Metaspace" have the same fields. */
typedef struct {
    rn_string mark; /* stands for a space */
    bool is_prepended;
    prepend_rule rule;
} metaspace;

metaspace rn_read_metaspace(file_reader *reader, const cJSON *part);

/* Each reads the section of that name, which may be NULL. */
void rn_read_normalizer(file_reader *reader, const cJSON *section, step_list *list);
void rn_read_pre_tokenizer(file_reader *reader, const cJSON *section, step_list *list);
void rn_read_decoder(file_reader *reader, const cJSON *section, step_list *list);

/* Decoders that make text of the bytes that tokens spell: all of them, or those like <0x41>. */
void rn_add_byte_level_decoder(file_reader *reader, step_list *list);
void rn_add_byte_fallback_decoder(file_reader *reader, step_list *list);

#endif
