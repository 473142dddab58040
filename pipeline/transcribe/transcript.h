/* A transcript in the making. */
#ifndef RN_TRANSCRIBE_TRANSCRIPT_H
#define RN_TRANSCRIBE_TRANSCRIPT_H

#include "runnel/transcribe.h"

typedef struct {
    rn_transcript result; /* it owns its phrases and their texts */
    size_t phrase_capacity;

    /* The result's text, and after its NUL the text of the phrase that has not ended yet. */
    char *text;
    size_t open_length;
    size_t text_capacity;
} transcript_draft;

/* Frees what the draft holds, which may be all zeros, and leaves it empty. */
void rn_transcript_clear(transcript_draft *draft);

/* Adds to the open phrase. A phrase that follows a blank begins with that blank. */
rn_status rn_transcript_write(transcript_draft *draft, rn_string piece);

/* Ends the open phrase, and drops it if it is blank. */
rn_status rn_transcript_end_phrase(transcript_draft *draft, double start, double end);

#endif
