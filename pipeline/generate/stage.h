/* One of a decoder's models with its session, and where the value of each input comes from. */
#ifndef RN_GENERATE_STAGE_H
#define RN_GENERATE_STAGE_H

#include "runnel/card.h"
#include "runnel/session.h"

/* A merged decoder takes one branch for the prompt, and another once it has a cache. */
#define BRANCH_INPUT "use_cache_branch"

/* All zeros is a stage that is absent. An encoder's has only its model and its session. */
typedef struct {
    const rn_model *model;
    rn_session *session;
    struct stage_input *inputs;
    size_t logits;
    bool has_state;
} decoder_stage;

/* The stages that run before this one, and whose outputs it may take. Either may be absent. */
typedef struct {
    const decoder_stage *encoder;
    const decoder_stage *prompt;
} earlier_stages;

/* Fails if an input has no source. Close the stage whether or not this succeeds. */
rn_status rn_stage_open(const rn_card *card, const rn_model *model, earlier_stages earlier,
                        decoder_stage *stage);
void rn_stage_close(decoder_stage *stage);

/* Empties the state, and takes the outputs of the earlier stages' last runs. */
rn_status rn_stage_restart(const rn_card *card, decoder_stage *stage, earlier_stages earlier);

/* Runs tokens `first` up to `end` of a sequence. The state holds those before them. */
rn_status rn_stage_run(decoder_stage *stage, const int64_t *tokens, size_t first, size_t end);

#endif
