/* One layer of one expert, with float weights or with blocks of levels: packing it and its product.
 */
#ifndef RN_EXPERTS_LAYER_H
#define RN_EXPERTS_LAYER_H

#include "ops/experts/experts.h"

/* Refuses the operands of a layer unless they are as its params say. */
RN_MUST_CHECK rn_status rn_layer_check(rn_infer *ctx, int layer);

/* In bytes, a multiple of RN_ALIGNMENT; SIZE_MAX if it overflows. */
size_t rn_layer_packed_size(const rn_machine *machine, const rn_expert_layer *layer);

/* A layer of all the experts, at any alignment. What it lacks is NULL. */
typedef struct {
    const char *weights;
    const char *scales;
    rn_dtype scale_dtype;
    const uint8_t *zero_points;
} rn_layer_source;

void rn_layer_pack(const rn_machine *machine, const rn_expert_layer *layer,
                   const rn_layer_source *source, size_t expert, float *panels);

/* The inverse, for RN_LAYER_WEIGHTS, or for the scales of blocks, which it writes as floats. */
void rn_layer_unpack(const rn_machine *machine, const rn_expert_layer *layer, int part,
                     const float *panels, size_t expert, char *all_experts);

size_t rn_layer_scratch_size(const rn_expert_layer *layer, size_t rows);

/* Dense matrices, which do not overlap. */
typedef struct {
    const float *panels;
    const float *bias; /* may be NULL */
    size_t rows;
    const float *input;
    float *output;
    float *scratch;
} rn_layer_product;

void rn_layer_multiply(const rn_machine *machine, const rn_expert_layer *layer,
                       const rn_layer_product *product);

#endif
