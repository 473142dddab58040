/* How the model that a card's features make of its file is streamed. */
#ifndef RN_CARD_FEATURES_STREAM_H
#define RN_CARD_FEATURES_STREAM_H

#include "loaders/card/contents.h"

/* The time axis of each input that has a front end. */
#define CARD_SAMPLES_SYMBOL "samples"

bool rn_card_goes_in_steps(const rn_card_stream *stream);

/* Sets `has_features` and `stream` from the ports and `written_stream`. `section` is for messages.
 */
rn_status rn_card_restate_stream(const card_node *section, card_memory *memory,
                                 card_contents *contents);

#endif
