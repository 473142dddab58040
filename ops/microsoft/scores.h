/* The scores of an attention, for the operators that give them out beside its result. */
#ifndef RN_MICROSOFT_SCORES_H
#define RN_MICROSOFT_SCORES_H

#include "ops/microsoft/heads.h"

typedef struct {
    rn_value *keys;    /* how many of the keys count, as an integer scalar; NULL for all */
    bool are_weights;  /* after the softmax, or else before it */
    float hidden_fill; /* for a key that lies ahead, past the band or past the sequence's end */
} rn_score_form;

/* Float32 of [batch, heads, queries, keys], for an attention that rn_heads_attend has emitted. */
rn_value *rn_heads_scores(rn_rewrite *rewrite, rn_heads attention, const rn_score_form *form);

#endif
