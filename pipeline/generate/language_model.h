/* What rn_language_model holds. */
#ifndef RN_GENERATE_LANGUAGE_MODEL_H
#define RN_GENERATE_LANGUAGE_MODEL_H

#include "pipeline/generate/decoder.h"
#include "pipeline/text/token_inputs.h"
#include "runnel/generate.h"

struct rn_language_model {
    rn_card *own_card; /* if the model loaded it */
    decoder_models models;
    text_front front; /* of the model that takes the prompt, which is the encoder if there is one */
};

#endif
