/* Feeds tokens to the decoder, and hands out the text that comes of them. */
#include "pipeline/text/tokenizer/tokenizer.h"

#include "loaders/base/try.h"

#include <stdlib.h>

struct rn_detokenizer {
    const rn_tokenizer *tokenizer;
    bool keeps_special;
    step_chain chain;
};

rn_status rn_detokenizer_create(const rn_tokenizer *tokenizer, bool keeps_special,
                                rn_detokenizer **detokenizer)
{
    *detokenizer = malloc(sizeof **detokenizer);
    if (!*detokenizer) {
        return STATUS_FAIL_MEMORY();
    }

    **detokenizer = (rn_detokenizer){.tokenizer = tokenizer, .keeps_special = keeps_special};
    rn_status status = rn_chain_open(&(*detokenizer)->chain, &tokenizer->decoder, false);
    if (status != RN_OK) {
        rn_detokenizer_free(*detokenizer);
        *detokenizer = NULL;
    }
    return status;
}

void rn_detokenizer_free(rn_detokenizer *detokenizer)
{
    if (detokenizer) {
        rn_chain_free(&detokenizer->chain);
        free(detokenizer);
    }
}

static rn_status feed_token(rn_detokenizer *detokenizer, int64_t id)
{
    const added_token *added = added_token_of(detokenizer->tokenizer, id);
    if (added && added->is_special && !detokenizer->keeps_special) {
        return RN_OK;
    }

    rn_string spelling = added ? added->sought : rn_tokenizer_token(detokenizer->tokenizer, id);
    return spelling.bytes ? rn_chain_feed(&detokenizer->chain, view_of_string(spelling)) : RN_OK;
}

/* Ends a call whose work gave `status`. After a failure, a new text starts. */
static rn_status take_piece(step_chain *chain, rn_status status, rn_string *piece)
{
    traced_text *text = collected_text(chain);
    char *bytes = status == RN_OK ? rn_block_reserve(&text->bytes, text->length + 1, 1) : NULL;
    if (!bytes) {
        *piece = LITERAL("");
        rn_chain_reset(chain);
        return status == RN_OK ? STATUS_FAIL_MEMORY() : status;
    }

    bytes[text->length] = '\0';
    *piece = (rn_string){bytes, text->length};
    text->length = 0;
    return RN_OK;
}

rn_status rn_detokenizer_push(rn_detokenizer *detokenizer, const int64_t *ids, size_t count,
                              rn_string *piece)
{
    rn_status status = RN_OK;
    for (size_t i = 0; i < count && status == RN_OK; i++) {
        status = feed_token(detokenizer, ids[i]);
    }
    return take_piece(&detokenizer->chain, status, piece);
}

rn_status rn_detokenizer_flush(rn_detokenizer *detokenizer, rn_string *piece)
{
    step_chain *chain = &detokenizer->chain;
    rn_status status = take_piece(chain, rn_chain_finish(chain), piece);
    rn_chain_reset(chain);
    return status;
}
