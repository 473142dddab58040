/* The frames of one streamed input, offered a chunk at a time. */
#ifndef CLI_RUNNING_FEED_H
#define CLI_RUNNING_FEED_H

#include "cli/running/runner.h"
#include "loaders/data/failure.h"
#include "runnel/stream.h"

typedef struct {
    size_t input;
    const char *name;
    const rn_tensor *frame;
    sound_file *sound; /* borrowed; NULL when the whole signal is in `frames` */
    char *frames;
    size_t length; /* of `frames` */
    size_t next;   /* the first of them that the stream has not taken */
    size_t offered;
    bool has_ended; /* nothing follows what is offered */

    size_t rate;     /* its frames for each beat that all inputs share */
    size_t position; /* frames offered since the start */
    size_t stop;     /* the position at which it is cut short, or SIZE_MAX */
} input_feed;

/* `longest_chunk` bounds later offers. Close the feed whether or not this succeeds. */
bool feed_open(const cli_runner *runner, const rn_stream *stream, size_t input,
               size_t longest_chunk, input_feed *feed);
void feed_close(input_feed *feed);

/* Offers the next `count` frames, or those that are left. The last offer must have been taken. */
bool feed_offer(input_feed *feed, size_t count);

/* Pushes what is offered, and adds what the stream takes of it to `moved`. */
bool feed_push(input_feed *feed, rn_stream *stream, size_t *moved);

/* Repeats a whole signal, so that it ends with a full chunk. */
void feed_fill_chunks(input_feed *feed, size_t chunk);

#endif
