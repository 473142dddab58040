/*
 * A function for each format, from a block's bytes to one of its elements. The comment above each
 * lists the block's fields, with their sizes in bytes. A `half` is a float16.
 */
#include "ops/quant/gguf.h"

#include "ops/quant/gguf_codebooks.h"
#include "runtime/base/integer.h"
#include "runtime/tensor/dtype.h"

#include <math.h>
#include <string.h>

static float half_of(uint32_t bits)
{
    static const rn_minifloat half = {.exponent_bits = 5, .mantissa_bits = 10};
    return rn_minifloat_decode(half, bits);
}

static uint32_t word_at(const uint8_t *bytes)
{
    return (uint32_t)(bytes[0] | bytes[1] << CHAR_BIT);
}

static float half_at(const uint8_t *bytes)
{
    return half_of(word_at(bytes));
}

/* Fields of `bits` fill the low bits of `run` bytes, then the next bits, and then the next run. */
static int field(const uint8_t *bytes, size_t index, size_t bits, size_t run)
{
    size_t planes = CHAR_BIT / bits;
    uint8_t byte = bytes[index / (run * planes) * run + index % run];
    return byte >> (index / run % planes * bits) & ((1 << bits) - 1);
}

/* half scale, nibbles 16 */
static float q4_0(const uint8_t *block, size_t i)
{
    return half_at(block) * (float)(field(block + 2, i, 4, 16) - 8);
}

/* half scale, half offset, nibbles 16 */
static float q4_1(const uint8_t *block, size_t i)
{
    return half_at(block) * (float)field(block + 4, i, 4, 16) + half_at(block + 2);
}

/* fifth bits 4, nibbles 16 */
static int five_bits(const uint8_t *bytes, size_t i)
{
    return field(bytes, i, 1, 1) << 4 | field(bytes + 4, i, 4, 16);
}

/* half scale, levels 20 */
static float q5_0(const uint8_t *block, size_t i)
{
    return half_at(block) * (float)(five_bits(block + 2, i) - 16);
}

/* half scale, half offset, levels 20 */
static float q5_1(const uint8_t *block, size_t i)
{
    return half_at(block) * (float)five_bits(block + 4, i) + half_at(block + 2);
}

/* half scale, levels 32 */
static float q8_0(const uint8_t *block, size_t i)
{
    return half_at(block) * (float)(int8_t)block[2 + i];
}

/* half scale, a sum that is not needed 2, levels 32 */
static float q8_1(const uint8_t *block, size_t i)
{
    return half_at(block) * (float)(int8_t)block[4 + i];
}

/* float32 scale, levels 256, sums that are not needed 32 */
static float q8_k(const uint8_t *block, size_t i)
{
    float scale = 0;
    memcpy(&scale, block, sizeof scale);
    return scale * (float)(int8_t)block[4 + i];
}

/* a step and a base for each 16 elements 16, levels 64, half scale of steps, and of bases */
static float q2_k(const uint8_t *block, size_t i)
{
    float step = half_at(block + 80) * (float)(block[i / 16] & 15);
    float base = half_at(block + 82) * (float)(block[i / 16] >> 4);
    return step * (float)field(block + 16, i, 2, 32) - base;
}

/* third bits 32, low bits 64, the steps' nibbles 8 and top bits 4, half scale */
static float q3_k(const uint8_t *block, size_t i)
{
    int step = (field(block + 104, i / 16, 2, 4) << 4 | field(block + 96, i / 16, 4, 8)) - 32;
    int level = (field(block, i, 1, 32) << 2 | field(block + 32, i, 2, 32)) - 4;
    return half_at(block + 108) * (float)step * (float)level;
}

/*
 * half scale of steps, and of bases, then eight of each in six bits. The first four of a kind have
 * a byte each, whose spare bits join a nibble of the last 4 bytes to make the other four.
 */
static float scale_k(const uint8_t *block, size_t i, int level)
{
    size_t part = i / 32;
    float terms[2];
    for (size_t kind = 0; kind < 2; kind++) {
        uint8_t own = block[4 + 4 * kind + part % 4];
        int nibble = field(block + 12, 4 * kind + part % 4, 4, 4);
        terms[kind] =
            half_at(block + 2 * kind) * (float)(part < 4 ? own & 63 : own >> 6 << 4 | nibble);
    }
    return terms[0] * (float)level - terms[1];
}

/* scales 16, nibbles 128 */
static float q4_k(const uint8_t *block, size_t i)
{
    return scale_k(block, i, field(block + 16, i, 4, 32));
}

/* scales 16, fifth bits 32, nibbles 128 */
static float q5_k(const uint8_t *block, size_t i)
{
    return scale_k(block, i, field(block + 16, i, 1, 32) << 4 | field(block + 48, i, 4, 32));
}

/* nibbles 128, top bits 64, steps 16, half scale */
static float q6_k(const uint8_t *block, size_t i)
{
    int level = (field(block + 128, i, 2, 32) << 4 | field(block, i, 4, 64)) - 32;
    return half_at(block + 208) * (float)(int8_t)block[192 + i / 16] * (float)level;
}

static float uneven_level(const uint8_t *nibbles, size_t i)
{
    static const int8_t levels[] = {-127, -104, -83, -65, -49, -35, -22, -10,
                                    1,    13,   25,  38,  53,  69,  89,  113};
    return levels[field(nibbles, i, 4, 16)];
}

/* half scale, nibbles 16 */
static float iq4_nl(const uint8_t *block, size_t i)
{
    return half_at(block) * uneven_level(block + 2, i);
}

/* half scale, the steps' top bits 2 and nibbles 4, nibbles 128 */
static float iq4_xs(const uint8_t *block, size_t i)
{
    int step = (field(block + 2, i / 32, 2, 1) << 4 | field(block + 4, i / 32, 4, 1)) - 32;
    return half_at(block) * (float)step * uneven_level(block + 8, i);
}

/* Digit `index / run` of a byte that is a fraction in base 3, less one. */
static int trit(const uint8_t *bytes, size_t index, size_t run)
{
    static const uint8_t powers[] = {1, 3, 9, 27, 81};
    return (uint8_t)(bytes[index % run] * powers[index / run]) * 3 / 256 - 1;
}

/* five digits a byte 32 and 16, four digits a byte 4, half scale */
static float tq1_0(const uint8_t *block, size_t i)
{
    float scale = half_at(block + 52);
    if (i < 160) {
        return scale * (float)trit(block, i, 32);
    }
    return scale * (float)(i < 240 ? trit(block + 32, i - 160, 16) : trit(block + 48, i - 240, 4));
}

/* levels 64, half scale */
static float tq2_0(const uint8_t *block, size_t i)
{
    return half_at(block + 64) * (float)(field(block, i, 2, 32) - 1);
}

/* The formats count in twice a float4e2m1, which has no minus zero, and halve the scale. */
static float doubled_float4(int bits)
{
    return 2 * rn_minifloat_decode(*rn_dtype_traits_of(RN_F4E2M1)->format, (uint32_t)bits) + 0.0f;
}

/* exponent 1, nibbles 16 */
static float mxfp4(const uint8_t *block, size_t i)
{
    return ldexpf(1, block[0] - 128) * doubled_float4(field(block + 1, i, 4, 16));
}

/* a float8e4m3fn without its sign for each 16 elements 4, nibbles 32 */
static float nvfp4(const uint8_t *block, size_t i)
{
    static const rn_minifloat no_nan = {4, 3, RN_MINIFLOAT_ONLY_NUMBERS};
    uint8_t bits = block[i / 16];
    float scale = bits == INT8_MAX ? 0 : rn_minifloat_decode(no_nan, bits & INT8_MAX) / 2;
    return scale * doubled_float4(field(block + 4, i, 4, 8));
}

/* half scale, signs 16 */
static float q1_0(const uint8_t *block, size_t i)
{
    return field(block + 2, i, 1, 1) != 0 ? half_at(block) : -half_at(block);
}

/* half scale, levels 16 */
static float q2_0(const uint8_t *block, size_t i)
{
    return half_at(block) * (float)(field(block + 2, i, 2, 1) - 1);
}

/* The level of element `i`, where `code` picks the entry that holds it. */
static float coded_level(const rn_gguf_codebook *book, uint32_t code, size_t i)
{
    size_t bits = sizeof *book->entries * CHAR_BIT / book->elements;
    return book->levels[book->entries[code] >> i % book->elements * bits & ((1 << bits) - 1)];
}

/* The formats with a codebook hold a step of n as 2n + 1. */
static float odd_step(uint32_t step)
{
    return (float)(2 * step + 1);
}

/* `signs` has a bit for each of the eight elements that `i` is among. */
static float with_sign(float size, uint32_t signs, size_t i)
{
    return signs >> i % 8 & 1 ? -size : size;
}

/* Seven signs are stored, and the eighth makes the count of minuses even. */
static uint32_t even_signs(uint32_t seven)
{
    uint32_t parity = seven ^ seven >> 4;
    parity ^= parity >> 2;
    parity ^= parity >> 1;
    return seven | (parity & 1) << 7;
}

/* `bytes` are 4 for 32 elements: four times seven signs, and then a nibble for their step. */
static float scale_xxs(float unit, const uint8_t *bytes, size_t i, float level)
{
    uint32_t bits = word_at(bytes) | word_at(bytes + 2) << 16;
    uint32_t signs = even_signs(bits >> i / 8 % 4 * 7 & 127);
    return with_sign(unit * odd_step(bits >> 28) * level, signs, i);
}

/* half scale, then for each 32 elements: codes 4, signs and step 4 */
static float iq2_xxs(const uint8_t *block, size_t i)
{
    const uint8_t *part = block + 2 + i / 32 * 8;
    float level = coded_level(&rn_gguf_iq2_xxs, part[i / 8 % 4], i);
    return scale_xxs(half_at(block) / 8, part + 4, i, level);
}

/* half scale, nine bits of code and seven signs for each 8 elements 64, steps 8 */
static float iq2_xs(const uint8_t *block, size_t i)
{
    uint32_t word = word_at(block + 2 + i / 8 * 2);
    float step = half_at(block) / 8 * odd_step((uint32_t)field(block + 66, i / 16, 4, 1));
    return with_sign(step * coded_level(&rn_gguf_iq2_xs, word & 511, i), even_signs(word >> 9), i);
}

/* half scale, the codes' low bytes 32, signs 32, the codes' top bits 8, steps 8 */
static float iq2_s(const uint8_t *block, size_t i)
{
    uint32_t code = (uint32_t)(field(block + 66, i / 8, 2, 1) << 8 | block[2 + i / 8]);
    float step = half_at(block) / 8 * odd_step((uint32_t)field(block + 74, i / 16, 4, 1));
    return with_sign(step * coded_level(&rn_gguf_iq2_s, code, i), block[34 + i / 8], i);
}

/* half scale, codes 64, signs and steps 32 */
static float iq3_xxs(const uint8_t *block, size_t i)
{
    float level = coded_level(&rn_gguf_iq3_xxs, block[2 + i / 4], i);
    return scale_xxs(half_at(block) / 4, block + 66 + i / 32 * 4, i, level);
}

/* half scale, the codes' low bytes 64 and top bits 8, signs 32, steps 4 */
static float iq3_s(const uint8_t *block, size_t i)
{
    uint32_t code = (uint32_t)(field(block + 66, i / 4, 1, 1) << 8 | block[2 + i / 4]);
    float step = half_at(block) * odd_step((uint32_t)field(block + 106, i / 32, 4, 1));
    return with_sign(step * coded_level(&rn_gguf_iq3_s, code, i), block[74 + i / 8], i);
}

/* A level of -1, 0 or 1, moved up or down by an eighth. */
static float shifted_trit(uint32_t code, bool is_lowered, size_t i)
{
    return coded_level(&rn_gguf_iq1, code, i) + (is_lowered ? -0.125f : 0.125f);
}

/*
 * half scale, the codes' low bytes 32, and a word for each 32 elements 16. A word has three top
 * bits for each of four codes, three bits of step, and the direction of the shift.
 */
static float iq1_s(const uint8_t *block, size_t i)
{
    uint32_t word = word_at(block + 34 + i / 32 * 2);
    uint32_t code = (word >> i / 8 % 4 * 3 & 7) << 8 | block[2 + i / 8];
    return half_at(block) * odd_step(word >> 12 & 7) * shifted_trit(code, word >> 15, i);
}

/*
 * the codes' low bytes 32, a nibble for each with its top bits and direction 16, and four words 8.
 * A word has four steps of three bits, and then a nibble of the half scale.
 */
static float iq1_m(const uint8_t *block, size_t i)
{
    uint32_t scale = 0;
    for (size_t word = 0; word < 4; word++) {
        scale |= word_at(block + 48 + 2 * word) >> 12 << 4 * word;
    }

    uint32_t step = word_at(block + 48 + i / 64 * 2) >> i / 16 % 4 * 3 & 7;
    uint32_t nibble = (uint32_t)field(block + 32, i / 8, 4, 1);
    uint32_t code = (nibble & 7) << 8 | block[i / 8];
    return half_of(scale) * odd_step(step) * shifted_trit(code, nibble >> 3, i);
}

static const rn_gguf_format formats[] = {
    {"gguf:q1_0", 128, 18, q1_0},       {"gguf:q2_0", 64, 18, q2_0},
    {"gguf:q4_0", 32, 18, q4_0},        {"gguf:q4_1", 32, 20, q4_1},
    {"gguf:q5_0", 32, 22, q5_0},        {"gguf:q5_1", 32, 24, q5_1},
    {"gguf:q8_0", 32, 34, q8_0},        {"gguf:q8_1", 32, 36, q8_1},
    {"gguf:q2_k", 256, 84, q2_k},       {"gguf:q3_k", 256, 110, q3_k},
    {"gguf:q4_k", 256, 144, q4_k},      {"gguf:q5_k", 256, 176, q5_k},
    {"gguf:q6_k", 256, 210, q6_k},      {"gguf:q8_k", 256, 292, q8_k},
    {"gguf:iq4_nl", 32, 18, iq4_nl},    {"gguf:iq4_xs", 256, 136, iq4_xs},
    {"gguf:tq1_0", 256, 54, tq1_0},     {"gguf:tq2_0", 256, 66, tq2_0},
    {"gguf:mxfp4", 32, 17, mxfp4},      {"gguf:nvfp4", 64, 36, nvfp4},
    {"gguf:iq1_s", 256, 50, iq1_s},     {"gguf:iq1_m", 256, 56, iq1_m},
    {"gguf:iq2_xxs", 256, 66, iq2_xxs}, {"gguf:iq2_xs", 256, 74, iq2_xs},
    {"gguf:iq2_s", 256, 82, iq2_s},     {"gguf:iq3_xxs", 256, 98, iq3_xxs},
    {"gguf:iq3_s", 256, 110, iq3_s},
};

const rn_gguf_format *rn_gguf_find(const char *name)
{
    for (size_t i = 0; i < RN_COUNT_OF(formats); i++) {
        if (strcmp(formats[i].name, name) == 0) {
            return &formats[i];
        }
    }
    return NULL;
}
