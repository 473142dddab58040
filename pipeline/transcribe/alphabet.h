/* The text that each class of a CTC model stands for. */
#ifndef RN_TRANSCRIBE_ALPHABET_H
#define RN_TRANSCRIBE_ALPHABET_H

#include "runnel/card_sections.h"
#include "runnel/status.h"

typedef struct {
    char **spellings; /* NULL for a class that the file lacks; a space stands between words */
    size_t count;
} ctc_alphabet;

/* Reads the section's vocabulary into zeros. Release them whether or not this succeeds. */
rn_status rn_alphabet_read(const rn_transcribe_section *section, ctc_alphabet *alphabet);
void rn_alphabet_release(ctc_alphabet *alphabet);

#endif
