/* Splits a template into text and tags, and each tag into tokens. */
#include "pipeline/text/template/lexer.h"

#include "loaders/base/whole_file.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"

enum {
    DELIMITER_LENGTH = 2,
    MAX_CHARACTER_BYTES = 4,
};

/* Jinja makes every line end in "\n", and drops the last of them. */
jinja_lexer rn_jinja_lexer(jinja_job *job, jinja_text source)
{
    if (source.length > (size_t)JINJA_MAX_SOURCE_MIB << MIB_BITS) {
        rn_jinja_fail(job, RN_LIMIT, "the chat template is past the limit of %d MiB",
                      JINJA_MAX_SOURCE_MIB);
    }

    char *text = rn_jinja_terminated(job, source);
    if (strlen(text) != source.length) {
        JINJA_MISREAD(job, "the chat template holds a NUL");
    }

    size_t length = 0;
    for (const char *next = text; *next != '\0'; next++) {
        if (*next != '\r') {
            text[length++] = *next;
        } else if (next[1] != '\n') {
            text[length++] = '\n';
        }
    }
    text[length - (length > 0 && text[length - 1] == '\n')] = '\0';
    return (jinja_lexer){.job = job, .start = text, .next = text, .counted = text, .line = 1};
}

static bool skip(const char **next, const char *word)
{
    bool is_there = strncmp(*next, word, strlen(word)) == 0;
    *next += is_there ? strlen(word) : 0;
    return is_there;
}

static const char *after_space(const char *next)
{
    while (*next != '\0') {
        size_t length = 0;
        jinja_text head = {next, strnlen(next, MAX_CHARACTER_BYTES), NULL};
        if (!rn_jinja_is_space(rn_jinja_next_character(head, &length))) {
            break;
        }
        next += length;
    }
    return next;
}

static const char *after_opening(const char *tag)
{
    const char *inside = tag + DELIMITER_LENGTH;
    return inside + (*inside == '-' || *inside == '+');
}

/* Past the end of a tag and the white space that goes with it, or NULL if none is at `next`. */
static const char *after_closing(const char *next, const char *closing)
{
    bool is_output = closing[0] == '}';
    bool strips = skip(&next, "-");
    bool keeps = !strips && !is_output && skip(&next, "+");
    if (!skip(&next, closing)) {
        return NULL;
    }
    return strips ? after_space(next) : next + (!is_output && !keeps && *next == '\n');
}

/* The text from the lexer's place up to `tag`, less the white space that the tag takes. */
static jinja_text text_before(const jinja_lexer *lexer, const char *tag)
{
    jinja_text text = {lexer->next, (size_t)(tag - lexer->next), NULL};
    if (*tag == '\0' || tag[DELIMITER_LENGTH] == '+') {
        return text;
    }

    jinja_text stripped = rn_jinja_strip(lexer->job, text, NULL, JINJA_RIGHT);
    if (tag[DELIMITER_LENGTH] == '-') {
        return stripped;
    }

    size_t line_start = text.length;
    while (line_start > stripped.length && text.bytes[line_start - 1] != '\n') {
        line_start--;
    }
    const char *line = text.bytes + line_start;
    bool is_indented_block = tag[1] != '{' && (line == lexer->start || line[-1] == '\n');
    return is_indented_block ? jinja_subtext(text, 0, line_start) : text;
}

/* Where the next tag opens, or else the end. */
static const char *find_tag(const char *next)
{
    next += strcspn(next, "{");
    while (*next != '\0' && next[1] != '{' && next[1] != '%' && next[1] != '#') {
        next += 1 + strcspn(next + 1, "{");
    }
    return next;
}

/* Past a whole tag that holds only this word, or NULL if `tag` is another. */
static const char *after_bare_tag(const char *tag, const char *word)
{
    const char *next = after_space(after_opening(tag));
    return tag[1] == '%' && skip(&next, word) ? after_closing(after_space(next), "%}") : NULL;
}

static jinja_text read_raw(jinja_lexer *lexer, const char *start)
{
    /* Unlike other tags, this one keeps a newline that follows it. */
    lexer->next = start[-1] == '\n' && start[-2] == '}' && start[-4] != '-' ? start - 1 : start;

    for (const char *tag = find_tag(lexer->next); *tag != '\0'; tag = find_tag(tag + 1)) {
        const char *end = after_bare_tag(tag, "endraw");
        if (end != NULL) {
            jinja_text text = text_before(lexer, tag);
            lexer->next = end;
            return text;
        }
    }
    JINJA_MISREAD(lexer->job, "\"raw\" has no \"endraw\"");
}

static void skip_comment(jinja_lexer *lexer)
{
    for (const char *next = after_opening(lexer->next); *next != '\0'; next++) {
        const char *end = after_closing(next, "#}");
        if (end != NULL) {
            lexer->next = end;
            return;
        }
    }
    JINJA_MISREAD(lexer->job, "a comment is never closed");
}

/* A comment gives an empty text. */
static jinja_token read_outside(jinja_lexer *lexer)
{
    jinja_token token = {TOKEN_TEXT, .text = jinja_text_of("")};
    const char *tag = find_tag(lexer->next);

    if (tag > lexer->next) {
        token.text = text_before(lexer, tag);
        lexer->next = tag;
    } else if (tag[1] == '#') {
        skip_comment(lexer);
    } else if (after_bare_tag(tag, "raw") != NULL) {
        token.text = read_raw(lexer, after_bare_tag(tag, "raw"));
    } else {
        token.kind = tag[1] == '{' ? TOKEN_OPEN_OUTPUT : TOKEN_OPEN_STATEMENT;
        lexer->closing = tag[1] == '{' ? "}}" : "%}";
        lexer->next = after_opening(tag);
    }
    return token;
}

static void read_sign(jinja_lexer *lexer)
{
    static const char *const pairs[] = {"//", "**", "==", "!=", "<=", ">="};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        if (skip(&lexer->next, pairs[i])) {
            return;
        }
    }

    char sign = *lexer->next++;
    if (strchr("([{", sign) != NULL) {
        lexer->open_brackets++;
    } else if (strchr(")]}", sign) != NULL && lexer->open_brackets > 0) {
        lexer->open_brackets--;
    } else if (strchr("+-*/%~<>=.:|,", sign) == NULL) {
        JINJA_MISREAD(lexer->job, "a tag has a stray character, at \"%.20s\"", lexer->next - 1);
    }
}

static jinja_token read_inside(jinja_lexer *lexer)
{
    const char *start = lexer->next;
    const char *end = lexer->open_brackets == 0 ? after_closing(start, lexer->closing) : NULL;
    if (end != NULL) {
        jinja_token token = {TOKEN_CLOSE, .text = jinja_text_of(lexer->closing)};
        lexer->closing = NULL;
        lexer->next = end;
        return token;
    }

    jinja_token token = {.kind = TOKEN_LITERAL};
    if (*start == '"' || *start == '\'') {
        token.value = rn_jinja_read_string(lexer->job, &lexer->next);
    } else if (*start >= '0' && *start <= '9') {
        token.value = rn_jinja_read_number(lexer->job, &lexer->next, start[-1] != '.');
    } else if (strchr(NAME_CHARACTERS, *start) != NULL) {
        token.kind = TOKEN_NAME;
        lexer->next += strspn(start, NAME_CHARACTERS);
    } else {
        token.kind = TOKEN_SIGN;
        read_sign(lexer);
    }
    token.text = (jinja_text){start, (size_t)(lexer->next - start), NULL};
    return token;
}

jinja_token rn_jinja_next_token(jinja_lexer *lexer)
{
    jinja_token token;
    do {
        if (lexer->closing != NULL) {
            lexer->next = after_space(lexer->next);
        }
        for (; lexer->counted < lexer->next; lexer->counted++) {
            lexer->line += *lexer->counted == '\n';
        }
        lexer->job->line = lexer->line;

        if (*lexer->next == '\0') {
            token = (jinja_token){TOKEN_END, .text = jinja_text_of("")};
        } else {
            token = lexer->closing != NULL ? read_inside(lexer) : read_outside(lexer);
        }
    } while (token.kind == TOKEN_TEXT && token.text.length == 0);

    token.line = lexer->line;
    return token;
}
