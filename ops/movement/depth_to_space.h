/* The params of DepthToSpace and SpaceToDepth. */
#ifndef RN_MOVEMENT_DEPTH_TO_SPACE_H
#define RN_MOVEMENT_DEPTH_TO_SPACE_H

#include <stdint.h>

/* Which counts slower in the channel's number: the place in the block, or the output's channel. */
typedef enum {
    RN_BLOCK_FIRST,
    RN_CHANNEL_FIRST,
} rn_channel_order;

typedef struct {
    int64_t blocksize;
    rn_channel_order mode;
} rn_pixel_block_params;

#endif
