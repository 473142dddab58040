/* Builds lists of steps, and runs them. */
#include "pipeline/text/tokenizer/chain.h"

#include "loaders/base/try.h"

#include <stdlib.h>

enum {
    SPARE_BYTES = 1 << 16
};

void rn_steps_add(file_reader *reader, step_list *list, text_step step, size_t settings_size)
{
    if (list->count == MAX_STEPS) {
        rn_reader_fail(reader, RN_LIMIT, "it is past the limit of %d steps", MAX_STEPS);
    }

    void *copy = settings_size > 0 ? rn_reader_allocate(reader, settings_size, 1) : NULL;
    if (copy) {
        step.settings = memcpy(copy, step.settings, settings_size);
    }
    if (reader->status == RN_OK) {
        list->steps[list->count++] = step;
    }
}

rn_status rn_collect_text(step_state *state, text_view text)
{
    rn_traced_copy(&state->text, text);
    return rn_traced_check(&state->text);
}

rn_status rn_chain_open(step_chain *chain, const step_list *list, bool is_traced)
{
    *chain = (step_chain){.keeps_empty = list->keeps_empty};
    chain->states = malloc(list->count * sizeof *chain->states);
    if (!chain->states) {
        return STATUS_FAIL_MEMORY();
    }

    chain->count = list->count;
    for (size_t i = 0; i < list->count; i++) {
        chain->states[i] =
            (step_state){.step = list->steps[i], .chain = chain, .text.is_traced = is_traced};
    }
    rn_chain_reset(chain);
    return RN_OK;
}

void rn_chain_free(step_chain *chain)
{
    for (size_t i = 0; i < chain->count; i++) {
        rn_traced_free(&chain->states[i].text);
        free(chain->states[i].scratch.data);
    }
    free(chain->states);
    free(chain->tokens.data);
    rn_regex_runner_free(&chain->regexes);
}

rn_status rn_chain_feed(step_chain *chain, text_view text)
{
    if (text.length == 0 && !chain->keeps_empty) {
        return RN_OK;
    }

    for (size_t i = 0; i < chain->count; i++) {
        chain->states[i].text.allowance += ((uint64_t)text.length + 1) * MAX_GROWTH;
    }
    return chain->states->step.take(chain->states, text);
}

rn_status rn_chain_finish(step_chain *chain)
{
    for (step_state *state = chain->states; state < chain->states + chain->count; state++) {
        if (state->step.finish) {
            STATUS_TRY(state->step.finish(state));
        }
    }
    return RN_OK;
}

void rn_chain_reset(step_chain *chain)
{
    for (step_state *state = chain->states; state < chain->states + chain->count; state++) {
        state->text.length = 0;
        state->text.allowance = SPARE_BYTES;
        state->text.status = RN_OK;
        state->count = 0;
    }
    chain->regexes.moves_left = 0;
}

rn_status rn_pass_written(step_state *state)
{
    STATUS_TRY(rn_traced_check(&state->text));
    text_view written = rn_traced_view(&state->text);
    state->text.length = 0;
    return pass_on(state, written);
}

rn_status rn_pass_start(step_state *state, size_t length)
{
    STATUS_TRY(rn_traced_check(&state->text));
    if (length == 0) {
        return RN_OK;
    }

    char *held = state->text.bytes.data;
    STATUS_TRY(pass_on(state, (text_view){held, length, NULL}));
    state->text.length -= length;
    memmove(held, held + length, state->text.length);
    return RN_OK;
}

static bool is_spelled_space(int32_t character)
{
    return rn_is_white_space(character) || character == rn_character_of_byte(' ');
}

static void count_spaces(rn_string spelling, found_token *token)
{
    size_t start = rn_skip_forward(spelling, 0, is_spelled_space);
    size_t end = rn_skip_backward(spelling, is_spelled_space);
    rn_string trailing = {spelling.bytes + end, spelling.length - end};

    token->leading_spaces = (uint32_t)rn_count_characters((rn_string){spelling.bytes, start});
    token->trailing_spaces = (uint32_t)rn_count_characters(trailing);
}

rn_status rn_chain_add_token(step_chain *chain, int32_t id, text_view source, rn_string spelling)
{
    found_token *tokens = rn_block_reserve(&chain->tokens, chain->token_count + 1, sizeof *tokens);
    if (!tokens) {
        return STATUS_FAIL_MEMORY();
    }

    found_token *token = &tokens[chain->token_count++];
    *token = (found_token){
        .id = id,
        .origin = {origin_at(source, 0).start, origin_at(source, source.length - 1).end},
    };
    if (chain->counts_spaces) {
        count_spaces(spelling, token);
    }
    return RN_OK;
}
