/* How to stream, as the flags and the card say together. */
#ifndef CLI_INPUTS_STREAM_SETTINGS_H
#define CLI_INPUTS_STREAM_SETTINGS_H

#include "cli/base/lists.h"

#include <stdbool.h>

enum {
    CHUNK_RANDOM = -1,
    WINDOW_ALL = 0,
};

/* Without an axis, nothing is streamed. A number that was not given is 0, except for the chunk. */
typedef struct {
    word_list axes;
    word_list states;  /* OUTPUT=INPUT */
    word_list lengths; /* inputs that hold the signal's length */
    setting_list windows;
    setting_list hops;
    setting_list rates;
    int64_t chunk;
    int64_t capacity;
    int64_t quantum;
    int64_t remainder;
    int64_t modulus;
    bool spreads;
} stream_settings;

#endif
