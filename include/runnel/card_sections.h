/*
 * The sections of a model card as plain structs. runnel/card.h gives a card's own, and
 * runnel/pipeline.h carries them out. docs/cards.md describes each key.
 *
 * A program may fill in a section itself. It must leave `reserved` as zeros: later releases take
 * new fields from there, and zero will keep today's meaning.
 */
#ifndef RUNNEL_CARD_SECTIONS_H
#define RUNNEL_CARD_SECTIONS_H

#include <stddef.h>
#include <stdint.h>

enum {
    RN_MAX_IMAGE_SIDE = 16384,
    RN_MAX_SAMPLE_RATE = 768000,
    RN_MAX_AUDIO_CHANNELS = 1024,
};

typedef enum rn_image_fit {
    RN_FIT_STRETCH = 0,
    RN_FIT_CROP = 1,
    RN_FIT_LETTERBOX = 2,
} rn_image_fit;

typedef enum rn_image_filter {
    RN_FILTER_BILINEAR = 0,
    RN_FILTER_BICUBIC = 1,
} rn_image_filter;

typedef enum rn_image_channels {
    RN_CHANNELS_BY_SHAPE = 0,
    RN_CHANNELS_RGB = 1,
    RN_CHANNELS_BGR = 2,
    RN_CHANNELS_GRAY = 3,
} rn_image_channels;

typedef enum rn_image_layout {
    RN_LAYOUT_BY_SHAPE = 0,
    RN_LAYOUT_NCHW = 1,
    RN_LAYOUT_NHWC = 2,
} rn_image_layout;

/*
 * How a picture becomes a tensor, or a tensor a picture. Zero is the default of every field. A
 * level from 0 to 255 stands for (level / 255 * full_scale - mean) / std.
 */
typedef struct rn_image_section {
    /* Only inputs use these. */
    int64_t width; /* 0 for the model's, or else for what the picture's proportions give */
    int64_t height;
    int64_t shorter_edge; /* with RN_FIT_CROP: the size before the crop; 0 for just large enough */
    rn_image_fit fit;
    rn_image_filter filter;
    uint8_t fill[3]; /* with RN_FIT_LETTERBOX: the padding's red, green and blue */

    rn_image_channels channels;
    rn_image_layout layout;
    double full_scale; /* 0 for 1 in floats, and for 255 in integers */
    double mean[3];    /* in the tensor's order of channels */
    double std[3];     /* 0 for 1 */
    uint64_t reserved[8];
} rn_image_section;

/* The sound that a model takes or gives. */
typedef struct rn_audio_section {
    int sample_rate; /* 0 keeps the sound's own */
    int channels;    /* 0 for 1 */
    uint64_t reserved[4];
} rn_audio_section;

typedef enum rn_score_activation {
    RN_SCORES_RAW = 0,
    RN_SCORES_SOFTMAX = 1,
    RN_SCORES_SIGMOID = 2,
} rn_score_activation;

/* How scores become labels. With neither a file nor names, classes have only their numbers. */
typedef struct rn_labels_section {
    const char *file; /* UTF-8, with one label a line; or NULL */
    const char *const *names;
    size_t name_count;
    rn_score_activation activation;
    size_t top_k; /* 0 for 5 */
    uint64_t reserved[4];
} rn_labels_section;

/* How a number for each frame becomes stretches of time. Zero is a value here, not a default. */
typedef struct rn_segments_section {
    double threshold; /* a frame counts when it is above this */
    double max_gap;   /* gaps of up to so many seconds are bridged */
    uint64_t reserved[4];
} rn_segments_section;

/*
 * Initializes the section as a card without its keys does. The gap is there because detectors dip
 * inside a phrase, as at the closure of a stop consonant.
 */
#define RN_SEGMENTS_DEFAULTS \
    {                        \
        0.5, 0.1,            \
        {                    \
            0                \
        }                    \
    }

#endif
