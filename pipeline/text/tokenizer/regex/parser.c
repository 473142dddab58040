/* Moves through an expression, and writes its translation. */
#include "pipeline/text/tokenizer/regex/parser.h"

#include "loaders/base/try.h"

#include <string.h>

enum {
    MAX_DEPTH = 32
};

void rn_parser_refuse(regex_parser *parser, const char *what)
{
    if (parser->status == RN_OK) {
        parser->status = STATUS_FAIL(
            RN_UNSUPPORTED, "%s is not supported, at byte %zu of the regular expression \"%s\"",
            what, parser->position, parser->expression.bytes);
    }
    parser->position = parser->expression.length;
}

bool rn_parser_accept(regex_parser *parser, const char *text)
{
    size_t length = strlen(text);
    bool is_next = strncmp(parser->expression.bytes + parser->position, text, length) == 0;
    parser->position += is_next ? length : 0;
    return is_next;
}

void rn_parser_descend(regex_parser *parser)
{
    if (++parser->depth > MAX_DEPTH) {
        rn_parser_refuse(parser, "such deep nesting");
    }
}

void rn_emit_regex(traced_text *pattern, const char *text)
{
    rn_traced_write(pattern, (rn_string){text, strlen(text)}, (byte_range){0});
}

void rn_move_regex(traced_text *target, traced_text *source)
{
    rn_traced_copy(target, rn_traced_view(source));
    target->status = source->status == RN_OK ? target->status : source->status;
    rn_traced_free(source);
}
