/*
 * The sections of a model card as plain structs. runnel/card.h gives a card's own, and
 * runnel/pipeline.h carries them out. docs/cards.md describes each key.
 *
 * A program may fill in a section itself. It must leave `reserved` as zeros: later releases take
 * new fields from there, and zero will keep today's meaning.
 */
#ifndef RUNNEL_CARD_SECTIONS_H
#define RUNNEL_CARD_SECTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    RN_MAX_IMAGE_SIDE = 16384,
    RN_MAX_SAMPLE_RATE = 768000,
    RN_MAX_AUDIO_CHANNELS = 1024,
    RN_MAX_BOXES = 10000,
    RN_MAX_MASK_CLASSES = 65536,
};

typedef enum rn_image_fit {
    RN_FIT_STRETCH = 0,
    RN_FIT_CROP = 1,
    RN_FIT_LETTERBOX = 2,
} rn_image_fit;

typedef enum rn_image_filter {
    RN_FILTER_BILINEAR = 0,
    RN_FILTER_BICUBIC = 1,
    RN_FILTER_LANCZOS = 2,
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
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order of fields is promised. */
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

    /* Only inputs use these too. The sizes need RN_FIT_CROP. */
    int64_t longer_edge;     /* the most that shorter_edge may make of the other edge; 0 for any */
    int64_t edge_multiple;   /* with shorter_edge: both edges are rounded down to one; or 0 */
    int64_t both_edges;      /* in place of shorter_edge: a square to stretch to first; or 0 */
    const char *mask_input;  /* is told where the picture lies, if the model has it; or NULL */
    bool rounds_crop_down;   /* a crop's offset, in place of rounding it to even */
    bool does_cheaper_first; /* of the axes, as Pillow 13 does, in place of the width */
    uint64_t reserved[3];
} rn_image_section;

/* The sound that a model takes or gives. */
typedef struct rn_audio_section {
    int sample_rate; /* 0 keeps the sound's own */
    int channels;    /* 0 for 1 */
    uint64_t reserved[4];
} rn_audio_section;

enum {
    RN_MAX_FFT_SIZE = 16384,
    RN_MAX_MELS = 1024,
    RN_MAX_STACKED_FRAMES = 64,
    RN_MAX_FITTED_LENGTH = 1 << 26,
    RN_MAX_FEATURE_AXES = 6,
};

/* What stands before and after the sound when it is cut into frames. */
typedef enum rn_sound_padding {
    RN_PADDING_NONE = 0,
    RN_PADDING_REFLECT = 1, /* half a frame at each end */
    RN_PADDING_ZEROS = 2,   /* the same */
    RN_PADDING_CAUSAL = 3,  /* zeros before the sound, so that each frame ends with a new hop */
    RN_PADDING_MIRROR = 4,  /* as Kaldi's without snip_edges */
} rn_sound_padding;

typedef enum rn_window_shape {
    RN_WINDOW_HANN = 0,
    RN_WINDOW_SQRT_HANN = 1,
    RN_WINDOW_HAMMING = 2,
    RN_WINDOW_BLACKMAN = 3,
    RN_WINDOW_POVEY = 4,
    RN_WINDOW_VORBIS = 5,
    RN_WINDOW_RECTANGULAR = 6,
} rn_window_shape;

typedef enum rn_spectrum {
    RN_SPECTRUM_NONE = 0, /* each sample is a frame of one bin */
    RN_SPECTRUM_COMPLEX = 1,
    RN_SPECTRUM_MAGNITUDE = 2,
    RN_SPECTRUM_POWER = 3,
} rn_spectrum;

typedef enum rn_mel_scale {
    RN_MEL_HTK = 0,
    RN_MEL_SLANEY = 1,
    RN_MEL_KALDI = 2,
} rn_mel_scale;

typedef enum rn_logarithm {
    RN_LOG_NONE = 0,
    RN_LOG_NATURAL = 1,
    RN_LOG_10 = 2,
    RN_LOG_DECIBELS = 3,
} rn_logarithm;

/* Of each bin, by its own numbers over the whole sound. */
typedef enum rn_normalizing {
    RN_NORMALIZE_NONE = 0,
    RN_NORMALIZE_MEAN = 1,
    RN_NORMALIZE_VARIANCE = 2,    /* as wav2vec 2.0 does */
    RN_NORMALIZE_PER_FEATURE = 3, /* as NeMo does */
} rn_normalizing;

typedef enum rn_feature_axis {
    RN_AXIS_CHANNELS = 0,
    RN_AXIS_TIME = 1,
    RN_AXIS_BINS = 2,
    RN_AXIS_PARTS = 3, /* the real and the imaginary */
    RN_AXIS_BATCH = 4, /* any axis of size 1 */
} rn_feature_axis;

typedef struct rn_real_list {
    const double *at;
    size_t count;
} rn_real_list;

/*
 * How sound becomes the features that a model takes, in the order of the fields; docs/sound.md has
 * each step. Zero leaves a step out. For an output, the steps up to the spectrum are undone.
 */
typedef struct rn_features_section { /* NOLINT(clang-analyzer-optin.performance.Padding) */
    int64_t samples;                 /* the sound is cut to so many, or filled with zeros */
    double full_scale;               /* the sound is multiplied by this */

    bool has_kaldi_frames; /* a frame is as long as the window, and is emphasized by itself */
    bool removes_dc;       /* from each such frame */
    double preemphasis;
    rn_sound_padding padding;
    bool drops_last_frame;
    int64_t hop;
    int64_t window_size;
    rn_window_shape window;
    bool is_symmetric; /* or else the window is periodic */
    int64_t fft_size;
    rn_spectrum spectrum;

    int64_t mels;
    double low_hz;
    double high_hz; /* from 0 down, it counts from half the sample rate */
    rn_mel_scale mel_scale;
    bool has_equal_areas; /* or else the filters have equal heights */

    rn_logarithm log; /* of max(x + log_offset, floor) */
    double log_offset;
    double floor;
    double range; /* nothing stays further than this below the sound's largest number */
    rn_normalizing normalizing;

    int64_t stack; /* so many frames become one, every `stack_hop` frames */
    int64_t stack_hop;
    int64_t frames;         /* the features are cut to so many, or filled with zeros */
    const char *statistics; /* a file of means and variances; or NULL */
    rn_real_list mean;      /* none, one, or one for each bin */
    rn_real_list std;

    /* Only a card's model has a use for these. */
    rn_feature_axis layout[RN_MAX_FEATURE_AXES];
    int layout_rank;          /* 0 to go by the model's shape */
    const char *length_input; /* gets the number of frames; or NULL */
    uint64_t reserved[8];
} rn_features_section;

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

typedef enum rn_box_format {
    RN_BOXES_YOLOV5 = 0, /* centre, size, a score for any object, and one for each class */
    RN_BOXES_YOLOV8 = 1, /* centre, size, and a score for each class */
    RN_BOXES_ROWS = 2,   /* corners, score and class; or picture, corners, class and score */
    RN_BOXES_DETR = 3,   /* centre and size, with the scores in another output */
} rn_box_format;

typedef enum rn_box_units {
    RN_UNITS_BY_FORMAT = 0, /* fractions for DETR, and otherwise pixels */
    RN_UNITS_PIXELS = 1,
    RN_UNITS_FRACTIONS = 2,
} rn_box_units;

/* How a detector's output becomes boxes. */
typedef struct rn_boxes_section {
    /* Its top_k is the most boxes, or 0 for 300. Under a softmax, the last class is "no object". */
    rn_labels_section labels;
    rn_box_format format;
    rn_box_units units; /* of the model's input */
    const char *scores; /* with RN_BOXES_DETR: the output that holds them */
    double threshold;   /* a box counts when its score is above this */

    /*
     * A box is dropped when its intersection over union with a better one of its class is above
     * this. 0 is for 0.45 in the two YOLO formats, and for 1, which drops none, in the others.
     */
    double max_overlap;
    uint64_t reserved[4];
} rn_boxes_section;

/* How a segmenter's output becomes a class for each pixel. */
typedef struct rn_mask_section {
    rn_labels_section labels; /* its top_k is not used */
    rn_image_layout layout;
    double threshold; /* with a single score for each pixel: class 1 is above this */
    bool has_background;
    size_t background; /* the class that is not drawn; with a single score, always 0 */
    uint64_t reserved[4];
} rn_mask_section;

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

typedef enum rn_decimal_mark {
    RN_DECIMAL_AUTO = 0, /* as the table's numbers show */
    RN_DECIMAL_POINT = 1,
    RN_DECIMAL_COMMA = 2,
} rn_decimal_mark;

/* How the rows of a table become a model's inputs. */
typedef struct rn_table_section {
    /* They fill the inputs in order. With none, each input is the column of its own name. */
    const char *const *columns;
    size_t column_count;

    /* The columns to copy in front of the results. "*" alone stands for all. */
    const char *const *kept;
    size_t kept_count;

    rn_decimal_mark decimal;
    uint64_t reserved[4];
} rn_table_section;

/* How text becomes a model's inputs. Of the inputs named here, the model needs only the first. */
typedef struct rn_text_section {
    const char *tokenizer;     /* a tokenizer.json */
    const char *chat_template; /* as rn_chat_template_load takes it; or NULL */
    size_t max_length; /* the tokens that a text to embed or classify is cut to; 0 for all */
    bool lowercases;   /* before the tokenizer's own normalizing */
    int64_t pad_token;
    const char *ids_input;
    const char *mask_input;
    const char *types_input;
    const char *positions_input;
    uint64_t reserved[4];
} rn_text_section;

typedef enum rn_pooling {
    RN_POOL_MEAN = 0,
    RN_POOL_FIRST = 1,
    RN_POOL_LAST = 2,
    RN_POOL_MAX = 3,
    RN_POOL_MEAN_SQRT = 4, /* the sum over the root of the number of tokens */
    RN_POOL_WEIGHTED = 5,  /* a mean in which the n-th token counts n times */
} rn_pooling;

/* How the vectors of a text's tokens become one. */
typedef struct rn_embed_section {
    const char *output; /* NULL for the model's `sentence_embedding`, or else its first */
    rn_pooling pooling; /* unless the output has one vector for each text already */

    /* Layers that follow the pooling, each in a folder as sentence-transformers saves it. */
    const char *const *dense_folders;
    size_t dense_count;

    bool normalizes;
    const char *prompt; /* put before each text; or NULL */
    bool skips_prompt;  /* leaves the prompt's tokens out of the pooling */
    uint64_t reserved[4];
} rn_embed_section;

/* How the next token is chosen. The filters apply in the order of their fields. */
typedef struct rn_sampling {
    double repetition_penalty; /* above 1, tokens that have occurred become less likely */
    size_t no_repeat_ngram;    /* no run of so many tokens occurs twice; 0 allows any */
    double temperature;        /* 0 takes the most likely token */
    size_t top_k;              /* keeps so many of the most likely; 0 keeps all */
    double top_p;              /* keeps the fewest whose chances add up to this */
    double min_p;              /* keeps those with at least this share of the best one's chance */
    uint64_t reserved[4];
} rn_sampling;

#define RN_SAMPLING_GREEDY \
    {                      \
        1, 0, 0, 0, 1, 0,  \
        {                  \
            0              \
        }                  \
    }

typedef struct rn_token_list {
    const int64_t *ids;
    size_t count;
} rn_token_list;

/* How a decoder, which is the card's model, makes tokens. */
typedef struct rn_generate_section {
    const char *encoder;           /* the file of an encoder-decoder's other half; or NULL */
    const char *decoder_with_past; /* the file for the steps after the first; or NULL */
    size_t context_length;         /* the most tokens that the decoder can hold; 0 for any */
    size_t head_size;              /* of caches whose last axis the file leaves open; or 0 */
    rn_token_list start_tokens;    /* what follows an encoder, or stands for an empty prompt */
    rn_token_list stop_tokens;
    rn_token_list suppress_tokens; /* never chosen */
    rn_sampling sampling;
    uint64_t reserved[4];
} rn_generate_section;

enum {
    RN_WHISPER_SAMPLE_RATE = 16000
};

typedef enum rn_speech_kind {
    RN_SPEECH_WHISPER = 0,
    RN_SPEECH_CTC = 1,
} rn_speech_kind;

/* How sound becomes text. Whisper also needs `text` and `generate`, and a CTC model an input. */
typedef struct rn_transcribe_section {
    rn_speech_kind kind;
    double window; /* the seconds that the model hears at once */

    /* Whisper's. */
    const rn_features_section *features; /* what its encoder takes for one window */
    bool is_multilingual;
    const char *language;                /* a code; NULL to detect it */
    rn_token_list begin_suppress_tokens; /* never chosen first */

    /* A CTC model's. */
    const char *vocabulary; /* a file that spells each class */
    size_t blank;           /* the class that stands for no token */
    const char *separator;  /* the token that stands between words */
    const char *output;     /* NULL for the first */
    uint64_t reserved[4];
} rn_transcribe_section;

#endif
