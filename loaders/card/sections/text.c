/* The keys of `text`, `embed` and `generate`. */
#include "loaders/card/sections/text.h"

#include <float.h>

#define TOKEN INTEGER(0, INT32_MAX)

static const char *const poolings[] = {[RN_POOL_MEAN] = "mean",
                                       [RN_POOL_FIRST] = "first",
                                       [RN_POOL_LAST] = "last",
                                       [RN_POOL_MAX] = "max",
                                       [RN_POOL_MEAN_SQRT] = "mean_sqrt",
                                       [RN_POOL_WEIGHTED] = "weighted",
                                       NULL};

const card_rule rn_card_text_rules[] = {
    {"tokenizer", RULE_PATH, .is_required = true},
    {"chat_template", .kind = RULE_PATH},
    {"max_length", INTEGER(1, INT32_MAX)},
    {"lowercase", SWITCH},
    {"pad_token", TOKEN},
    {"ids_input", .kind = RULE_TEXT},
    {"mask_input", .kind = RULE_TEXT},
    {"types_input", .kind = RULE_TEXT},
    {"positions_input", .kind = RULE_TEXT},
    {0},
};

const card_rule rn_card_embed_rules[] = {
    {"output", .kind = RULE_TEXT},
    {"pooling", CHOICE(poolings)},
    {"dense", RULE_PATH, .is_list = true},
    {"normalize", SWITCH},
    {"prompt", RULE_TEXT, .may_be_blank = true},
    {"pool_prompt", SWITCH},
    {0},
};

const card_rule rn_card_generate_rules[] = {
    {"encoder", .kind = RULE_PATH},
    {"decoder_with_past", .kind = RULE_PATH},
    {"context_length", INTEGER(1, INT32_MAX)},
    {"head_size", INTEGER(1, UINT16_MAX)},
    {"start_tokens", TOKEN, .is_list = true},
    {"stop_tokens", TOKEN, .is_list = true},
    {"suppress_tokens", TOKEN, .is_list = true},
    {"temperature", REAL(0, FLT_MAX)},
    {"top_k", INTEGER(0, INT32_MAX)},
    {"top_p", REAL(0, 1)},
    {"min_p", REAL(0, 1)},
    {"repetition_penalty", REAL(FLT_EPSILON, FLT_MAX)},
    {"no_repeat_ngram", INTEGER(0, INT32_MAX)},
    {0},
};

static const char *name_of(const card_node *section, const char *key, const char *usual)
{
    const char *name = rn_card_text_of(section, key);
    return name != NULL ? name : usual;
}

rn_text_section rn_card_read_text(const card_node *section)
{
    return (rn_text_section){
        .tokenizer = rn_card_text_of(section, "tokenizer"),
        .chat_template = rn_card_text_of(section, "chat_template"),
        .max_length = (size_t)rn_card_integer_of(section, "max_length"),
        .lowercases = rn_card_integer_of(section, "lowercase"),
        .pad_token = rn_card_integer_of(section, "pad_token"),
        .ids_input = name_of(section, "ids_input", "input_ids"),
        .mask_input = name_of(section, "mask_input", "attention_mask"),
        .types_input = name_of(section, "types_input", "token_type_ids"),
        .positions_input = name_of(section, "positions_input", "position_ids"),
    };
}

rn_status rn_card_read_embed(const card_node *section, card_memory *memory, rn_embed_section *embed)
{
    int64_t pools_prompt = true;
    rn_card_read_integer(section, "pool_prompt", &pools_prompt);

    *embed = (rn_embed_section){
        .output = rn_card_text_of(section, "output"),
        .pooling = (rn_pooling)rn_card_integer_of(section, "pooling"),
        .normalizes = rn_card_integer_of(section, "normalize"),
        .prompt = rn_card_text_of(section, "prompt"),
        .skips_prompt = !pools_prompt,
    };
    return rn_card_read_texts(rn_card_member(section, "dense"), memory, &embed->dense_folders,
                              &embed->dense_count);
}

static rn_sampling read_sampling(const card_node *section)
{
    rn_sampling sampling = RN_SAMPLING_GREEDY;
    rn_card_read_real(section, "temperature", &sampling.temperature);
    rn_card_read_real(section, "top_p", &sampling.top_p);
    rn_card_read_real(section, "min_p", &sampling.min_p);
    rn_card_read_real(section, "repetition_penalty", &sampling.repetition_penalty);
    sampling.top_k = (size_t)rn_card_integer_of(section, "top_k");
    sampling.no_repeat_ngram = (size_t)rn_card_integer_of(section, "no_repeat_ngram");
    return sampling;
}

static rn_status read_tokens(const card_node *section, const char *key, card_memory *memory,
                             rn_token_list *tokens)
{
    return rn_card_read_integers(rn_card_member(section, key), memory, &tokens->ids,
                                 &tokens->count);
}

rn_status rn_card_read_generate(const card_node *section, card_memory *memory,
                                rn_generate_section *generate)
{
    *generate = (rn_generate_section){
        .encoder = rn_card_text_of(section, "encoder"),
        .decoder_with_past = rn_card_text_of(section, "decoder_with_past"),
        .context_length = (size_t)rn_card_integer_of(section, "context_length"),
        .head_size = (size_t)rn_card_integer_of(section, "head_size"),
        .sampling = read_sampling(section),
    };
    STATUS_TRY(read_tokens(section, "start_tokens", memory, &generate->start_tokens));
    STATUS_TRY(read_tokens(section, "stop_tokens", memory, &generate->stop_tokens));
    return read_tokens(section, "suppress_tokens", memory, &generate->suppress_tokens);
}
