/* The block formats of GGUF files, as ONNX's DequantizePacked defines them. */
#ifndef RN_QUANT_GGUF_H
#define RN_QUANT_GGUF_H

#include <stddef.h>
#include <stdint.h>

enum {
    RN_GGUF_LARGEST_BLOCK = 256
};

typedef struct {
    const char *name;
    size_t elements;
    size_t bytes;

    /* One element of a block. */
    float (*decode)(const uint8_t *block, size_t index);
} rn_gguf_format;

/* NULL for a name that ONNX does not define. */
const rn_gguf_format *rn_gguf_find(const char *name);

#endif
