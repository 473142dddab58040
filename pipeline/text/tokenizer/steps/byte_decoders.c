/* The decoders that turn bytes into text. They hold back bytes until they know what these are. */
#include "pipeline/text/tokenizer/steps/steps.h"

#include "loaders/base/try.h"

#define REPLACEMENT_TEXT "\xef\xbf\xbd"

static void write_byte(traced_text *text, int value)
{
    char byte = (char)value;
    rn_traced_copy(text, (text_view){&byte, 1, NULL});
}

static rn_status pass_replacement(step_state *state)
{
    return pass_on(state, view_of_string(LITERAL(REPLACEMENT_TEXT)));
}

/* How many bytes at the start of invalid text could begin a character: Unicode's "maximal subpart".
 */
static size_t length_of_beginning(text_view text)
{
    size_t length = 0;
    while (length < text.length && length < MAX_CHARACTER_BYTES - 1) {
        /* Whatever range a lead byte allows after it, one of these is in it. */
        char low[] = "\x80\x80\x80\x80";
        char high[] = "\xbf\xbf\xbf\xbf";
        memcpy(low, text.bytes, length + 1);
        memcpy(high, text.bytes, length + 1);
        if (rn_valid_length((rn_string){low, MAX_CHARACTER_BYTES}) == 0 &&
            rn_valid_length((rn_string){high, MAX_CHARACTER_BYTES}) == 0) {
            break;
        }
        length++;
    }
    return length;
}

/* A token with a character that spells no byte, as an added one may have, stands for itself. */
static void write_spelled_bytes(traced_text *target, text_view token)
{
    size_t old_length = target->length;
    for (size_t position = 0; position < token.length;) {
        int byte = rn_byte_of_character(next_character(token.bytes, &position));
        if (byte < 0) {
            target->length = old_length;
            rn_traced_copy(target, token);
            return;
        }
        write_byte(target, byte);
    }
}

static rn_status decode_spelled_bytes(step_state *state, text_view token)
{
    write_spelled_bytes(&state->text, token);
    STATUS_TRY(rn_traced_check(&state->text));

    text_view rest = rn_traced_view(&state->text);
    for (;;) {
        size_t valid = rn_valid_length(string_of_view(rest));
        STATUS_TRY(pass_on(state, slice_of(rest, 0, valid)));
        rest = slice_of(rest, valid, rest.length);

        size_t begun = length_of_beginning(rest);
        if (begun == rest.length) {
            break;
        }
        STATUS_TRY(pass_replacement(state));
        rest = slice_of(rest, begun > 0 ? begun : 1, rest.length);
    }

    if (rest.length > 0) {
        memmove(state->text.bytes.data, rest.bytes, rest.length);
    }
    state->text.length = rest.length;
    return RN_OK;
}

static rn_status end_spelled_bytes(step_state *state)
{
    return state->text.length > 0 ? pass_replacement(state) : RN_OK;
}

void rn_add_byte_level_decoder(file_reader *reader, step_list *list)
{
    rn_steps_add(reader, list, (text_step){decode_spelled_bytes, end_spelled_bytes, NULL}, 0);
}

/* The value of a token such as <0x41>, or -1. */
static int byte_of_token(text_view token)
{
    if (token.length != strlen("<0x00>") || !has_prefix(string_of_view(token), LITERAL("<0x"))) {
        return -1;
    }

    const char *digits = token.bytes + strlen("<0x");
    int high = hex_digit_value(digits[0]);
    int low = hex_digit_value(digits[1]);
    return high >= 0 && low >= 0 && digits[2] == '>' ? high * 16 + low : -1;
}

/* One bad byte makes each byte of its run a replacement character, so a run waits for its end. */
static rn_status end_byte_run(step_state *state)
{
    rn_string run = string_of_view(rn_traced_view(&state->text));
    if (rn_valid_length(run) == run.length) {
        return rn_pass_start(state, run.length);
    }

    for (; state->text.length > 0; state->text.length--) {
        STATUS_TRY(pass_replacement(state));
    }
    return RN_OK;
}

static rn_status decode_byte_tokens(step_state *state, text_view token)
{
    int byte = byte_of_token(token);
    if (byte >= 0) {
        write_byte(&state->text, byte);
        return rn_traced_check(&state->text);
    }

    STATUS_TRY(end_byte_run(state));
    return pass_on(state, token);
}

void rn_add_byte_fallback_decoder(file_reader *reader, step_list *list)
{
    rn_steps_add(reader, list, (text_step){decode_byte_tokens, end_byte_run, NULL}, 0);
}
