/* Printing the selected declarations as they stand, but for their linkage and clashing names. */
#include "codegen/source/print.h"

#include "runtime/base/ascii.h"
#include "runtime/base/integer.h"

#include <string.h>

typedef struct {
    rn_text *text;
    const rn_selection *selection;
    const char *prefix;
} printer;

/* These define the same functions, so that one folder builds for any processor. */
static const struct {
    const char *folder;
    const char *condition;
} processors[] = {
    {"runtime/os/x86_64/", "defined(__x86_64__)"},
    {"runtime/os/aarch64/", "defined(__aarch64__)"},
    {"runtime/os/arm/", "defined(__arm__) && defined(__ARM_FP)"},
    {"runtime/os/wasm32/", "!defined(__x86_64__) && !defined(__ARM_FP)"},
    {"runtime/os/plain/", "!defined(__x86_64__) && !defined(__aarch64__)"},
};

static const char *condition_of(rn_spelling path)
{
    for (size_t i = 0; i < RN_COUNT_OF(processors); i++) {
        if (rn_spelling_starts_with(path, processors[i].folder)) {
            return processors[i].condition;
        }
    }
    return NULL;
}

static bool has_prefix(rn_spelling name, const char *prefix)
{
    size_t length = strlen(prefix);
    for (size_t i = 0; i < RN_MIN(length, name.length); i++) {
        if (rn_ascii_lower(name.start[i]) != rn_ascii_lower(prefix[i])) {
            return false;
        }
    }
    return name.length > length && name.start[length] == '_';
}

/* Its place among its selected namesakes, from 1 on; or 0 if it needs no number. */
static int number_of(const printer *state, const rn_entity *entity)
{
    int number = 0;
    int count = 0;
    for (const rn_entity *each = rn_engine_find(state->selection->engine, entity->name);
         each != NULL; each = each->namesake) {
        count += each->is_selected;
        number = each == entity ? count : number;
    }

    bool clashes = count > 1 || has_prefix(entity->name, state->prefix);
    return clashes && !entity->keeps_name ? number : 0;
}

static void print_blanks(const printer *state, const rn_token *token)
{
    rn_text_append(state->text, "%.*s%*s", RN_MIN(token->newlines, 2), "\n\n", token->spaces, "");
}

/* Each compiler spells in its own way that a loop is unrolled completely. */
static void print_token(const printer *state, const rn_piece *piece, const rn_token *token)
{
    bool unrolls = rn_token_is(token, "#pragma GCC unroll 32");
    rn_spelling spelling = unrolls ? rn_spelling_of("RN_UNROLL") : token->spelling;
    rn_text_append(state->text, "%.*s", (int)spelling.length, spelling.start);

    const rn_entity *entity = rn_engine_resolve(state->selection->engine, piece, token);
    int number = entity != NULL ? number_of(state, entity) : 0;
    if (number > 0) {
        rn_text_append(state->text, "__%d", number);
    }
}

/* Frozen bytes hold enums of 32 bits, which some targets would narrow but for a wide constant. */
static bool is_enum_type(const rn_piece *piece)
{
    const rn_token *first = piece->declaration.tokens.first;
    bool is_named = rn_token_is(first, "typedef");
    first += is_named;
    return rn_token_is(first, "enum") && (is_named || first[1].kind == RN_TOKEN_WORD);
}

static void print_tokens(const printer *state, const rn_piece *piece, rn_tokens tokens)
{
    const rn_token *last = NULL;

    for (const rn_token *token = tokens.first; token < tokens.end;) {
        const rn_token *kept = rn_selection_skip(state->selection, piece, token);
        if (token->kind == RN_TOKEN_FILE || (kept != token && token->kind == RN_TOKEN_MARK)) {
            token = RN_MAX(kept, token + 1);
            continue;
        }

        if (rn_token_is(token, "}") && is_enum_type(piece)) {
            rn_text_append(state->text, "%s\n    RN_WIDE_%zu = INT32_MAX",
                           rn_token_is(token - 1, ",") ? "" : ",", piece->place);
        }
        if (last != NULL) {
            print_blanks(state, token);
        }
        if (kept != token) {
            rn_text_append(state->text, "(void)0");
        } else {
            bool is_emptied = last != NULL && last != token - 1 && rn_token_is(last, "{");
            rn_text_append(state->text, "%s", is_emptied && rn_token_is(token, "}") ? "0" : "");
            print_token(state, piece, token);
        }

        last = token;
        token = RN_MAX(kept, token + 1);
    }
}

static bool is_static(const rn_declaration *declaration)
{
    for (const rn_token *token = declaration->tokens.first; token < declaration->name; token++) {
        if (rn_token_is(token, "static")) {
            return true;
        }
    }
    return false;
}

static bool is_cold(const printer *state, const rn_piece *piece)
{
    const rn_declaration *declaration = &piece->declaration;
    return declaration->kind == RN_DEFINES_FUNCTION &&
           rn_engine_resolve(state->selection->engine, piece, declaration->name)->only_plans;
}

static void print_piece(const printer *state, const rn_piece *piece)
{
    const rn_declaration *declaration = &piece->declaration;
    rn_tokens tokens = declaration->tokens;
    tokens.first += rn_token_is(tokens.first, "extern");
    tokens.end = piece->is_cut ? declaration->body : tokens.end;

    bool becomes_static = declaration->kind != RN_DECLARES_TYPE && !is_static(declaration);
    rn_text_append(state->text, "\n%s%s", is_cold(state, piece) ? "__attribute__((cold)) " : "",
                   becomes_static ? "static " : "");
    print_tokens(state, piece, tokens);
    rn_text_append(state->text, "%s\n", piece->is_cut ? "\n{\n    __builtin_trap();\n}" : "");
}

/* A declaration ahead is needless unless something that comes before the definition uses it. */
static bool is_needed(const rn_selection *selection, const rn_piece *piece)
{
    if (!piece->is_selected || piece->declaration.kind != RN_DECLARES_AHEAD) {
        return piece->is_selected;
    }

    const rn_entity *entity = rn_engine_resolve(selection->engine, piece, piece->declaration.name);
    for (const rn_piece_link *link = entity->pieces; link != NULL; link = link->next) {
        if (link->piece->is_selected && entity->first_user != NULL &&
            link->piece->place > entity->first_user->place) {
            return true;
        }
    }
    return false;
}

static void end_file(const printer *state, rn_spelling path)
{
    rn_text_append(state->text, "%s", condition_of(path) != NULL ? "\n#endif\n" : "");
}

static void begin_file(const printer *state, rn_spelling path)
{
    rn_text_append(state->text, "\n/* %.*s */\n", (int)path.length, path.start);
    if (condition_of(path) != NULL) {
        rn_text_append(state->text, "#if %s\n", condition_of(path));
    }
}

void rn_text_append_selection(rn_text *text, const rn_selection *selection, const char *prefix,
                              int first_text, int end_text)
{
    printer state = {text, selection, prefix};
    rn_spelling path = rn_spelling_of("");

    for (const rn_piece *piece = selection->engine->first; piece != NULL; piece = piece->next) {
        if (piece->origin.text < first_text || piece->origin.text >= end_text ||
            !is_needed(selection, piece)) {
            continue;
        }

        if (!rn_spellings_match(piece->origin.path, path)) {
            end_file(&state, path);
            path = piece->origin.path;
            begin_file(&state, path);
        }
        print_piece(&state, piece);
    }
    end_file(&state, path);
}
