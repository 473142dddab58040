/* Turns the class of each frame into words, and words into phrases. */
#ifndef RN_TRANSCRIBE_CTC_PHRASES_H
#define RN_TRANSCRIBE_CTC_PHRASES_H

#include "pipeline/transcribe/alphabet.h"
#include "pipeline/transcribe/transcript.h"

/* It is ready once it has the first two, and zeros for the rest. */
typedef struct {
    const ctc_alphabet *alphabet;
    size_t blank;

    size_t latest; /* the class of the frame before, if `is_in_token` */
    bool is_in_token;
    bool owes_space;
    bool is_open; /* whether a phrase has begun */
    double start;
    double end;
} ctc_phrasing;

typedef struct {
    size_t best; /* its class */
    double start;
    double end;
} ctc_frame;

rn_status rn_ctc_add_frame(ctc_phrasing *phrasing, ctc_frame frame, transcript_draft *draft);

/* At the end of the sound. */
rn_status rn_ctc_end_phrase(ctc_phrasing *phrasing, transcript_draft *draft);

#endif
