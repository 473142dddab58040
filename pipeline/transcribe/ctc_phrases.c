/* Drops blanks and repeats, and ends a phrase between two words. */
#include "pipeline/transcribe/ctc_phrases.h"

#include "loaders/base/try.h"

#include <string.h>

#define PAUSE_SECONDS 0.5
#define LONG_PHRASE_SECONDS 6.0

rn_status rn_ctc_end_phrase(ctc_phrasing *phrasing, transcript_draft *draft)
{
    phrasing->is_open = false;
    return rn_transcript_end_phrase(draft, phrasing->start, phrasing->end);
}

/* A language that is written without spaces still has pauses, if only between characters. */
static bool ends_phrase(const ctc_phrasing *phrasing, const char *letters, double now)
{
    const int first_wide_byte = 0xe0;
    bool may_end = phrasing->owes_space || (unsigned char)*letters >= first_wide_byte;
    bool is_long = phrasing->owes_space && now - phrasing->start >= LONG_PHRASE_SECONDS;
    return phrasing->is_open && may_end && (is_long || now - phrasing->end >= PAUSE_SECONDS);
}

static rn_status add_token(ctc_phrasing *phrasing, const char *spelling, ctc_frame frame,
                           transcript_draft *draft)
{
    const char *letters = spelling + strspn(spelling, " ");
    phrasing->owes_space |= letters > spelling;
    if (*letters == '\0') {
        return RN_OK;
    }

    if (ends_phrase(phrasing, letters, frame.start)) {
        STATUS_TRY(rn_ctc_end_phrase(phrasing, draft));
    }
    phrasing->start = phrasing->is_open ? phrasing->start : frame.start;
    phrasing->is_open = true;

    STATUS_TRY(rn_transcript_write(draft, (rn_string){" ", phrasing->owes_space}));
    phrasing->owes_space = false;
    return rn_transcript_write(draft, (rn_string){letters, strlen(letters)});
}

rn_status rn_ctc_add_frame(ctc_phrasing *phrasing, ctc_frame frame, transcript_draft *draft)
{
    bool is_repeat = phrasing->is_in_token && frame.best == phrasing->latest;
    phrasing->latest = frame.best;
    phrasing->is_in_token = frame.best != phrasing->blank;
    if (!phrasing->is_in_token) {
        return RN_OK;
    }

    const ctc_alphabet *alphabet = phrasing->alphabet;
    const char *spelling = frame.best < alphabet->count ? alphabet->spellings[frame.best] : NULL;
    if (!spelling) {
        return STATUS_FAIL(RN_INVALID_MODEL,
                           "the model gives the class %zu, which is neither in the vocabulary nor "
                           "the \"blank\"",
                           frame.best);
    }

    STATUS_TRY(is_repeat ? RN_OK : add_token(phrasing, spelling, frame, draft));
    phrasing->end = phrasing->owes_space ? phrasing->end : frame.end;
    return RN_OK;
}
