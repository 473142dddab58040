/* What a tokenizer holds. */
#ifndef RN_TOKENIZER_TOKENIZER_H
#define RN_TOKENIZER_TOKENIZER_H

#include "pipeline/text/tokenizer/added_tokens.h"
#include "pipeline/text/tokenizer/framing.h"
#include "runnel/tokenizer.h"

struct rn_tokenizer {
    token_vocabulary vocabulary;
    added_vocabulary added;
    step_list encoder;
    token_framing framing;
    step_list decoder;
    owned_object *owned; /* all that the above point to */
};

/* NULL if the id is not that of an added token. */
static inline const added_token *added_token_of(const rn_tokenizer *tokenizer, int64_t id)
{
    return (uint64_t)id < tokenizer->added.id_count ? tokenizer->added.by_id[id] : NULL;
}

#endif
