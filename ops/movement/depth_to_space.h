/* The params of DepthToSpace and SpaceToDepth, and where their elements come from. */
#ifndef RN_MOVEMENT_DEPTH_TO_SPACE_H
#define RN_MOVEMENT_DEPTH_TO_SPACE_H

#include "ops/movement/copy.h"

/* Which counts slower in the channel's number: the place in the block, or the output's channel. */
typedef enum {
    RN_BLOCK_FIRST,
    RN_CHANNEL_FIRST,
} rn_channel_order;

typedef struct {
    int64_t blocksize;
    rn_channel_order mode;
} rn_pixel_block_params;

/* The region of an input that the output lists in row-major order. */
rn_region rn_depth_to_space_region(const rn_pixel_block_params *params, const rn_tensor *image);
rn_region rn_space_to_depth_region(const rn_pixel_block_params *params, const rn_tensor *image);

#endif
