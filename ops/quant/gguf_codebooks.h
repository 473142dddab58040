/* The codebooks in which GGUF's IQ1, IQ2 and IQ3 formats look up several elements at once. */
#ifndef RN_QUANT_GGUF_CODEBOOKS_H
#define RN_QUANT_GGUF_CODEBOOKS_H

#include <stdint.h>

/* An entry has an equal field for each element, from its low bits up. A field picks a level. */
typedef struct {
    const uint16_t *entries;
    uint8_t elements; /* of one entry */
    int8_t levels[8];
} rn_gguf_codebook;

extern const rn_gguf_codebook rn_gguf_iq1;
extern const rn_gguf_codebook rn_gguf_iq2_xxs;
extern const rn_gguf_codebook rn_gguf_iq2_xs;
extern const rn_gguf_codebook rn_gguf_iq2_s;
extern const rn_gguf_codebook rn_gguf_iq3_xxs;
extern const rn_gguf_codebook rn_gguf_iq3_s;

#endif
