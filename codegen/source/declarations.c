/* Finding where a declaration ends, and what it declares. */
#include "codegen/source/declarations.h"

static const char *const tag_keywords[] = {"struct", "union", "enum", NULL};

/* Their brackets hold no parameters. */
static const char *const specifiers[] = {"__attribute__", "alignas", "_Alignas", "_Atomic", NULL};

static bool opens_parameters(const rn_token *token)
{
    return rn_token_is(token, "(") && !rn_token_is_among(token - 1, specifiers);
}

/* The last word before its parameters, its array's size, its initializer or its end. */
static const rn_token *find_name(const rn_token *token)
{
    static const char *const ends[] = {"[", "=", ";", ")", NULL};
    const rn_token *name = NULL;

    for (; !rn_token_is_among(token, ends); token = rn_token_skip(token)) {
        if (opens_parameters(token)) {
            return rn_token_is(token + 1, "*") ? find_name(token + 1) : name;
        }
        if (token->kind == RN_TOKEN_WORD) {
            bool is_tag = rn_token_is_among(token, tag_keywords) ||
                          rn_token_is_among(token - 1, tag_keywords);
            name = is_tag ? NULL : token;
        }
    }
    return name;
}

rn_declaration rn_declaration_read(const rn_token *first)
{
    rn_declaration found = {RN_DECLARES_AHEAD, .tokens.first = first, .name = find_name(first)};
    bool has_parameters = false;

    const rn_token *token = first;
    for (; !rn_token_is(token, ";"); token = rn_token_skip(token)) {
        if (found.body == NULL && has_parameters && rn_token_is(token, "{")) {
            found.kind = RN_DEFINES_FUNCTION;
            found.body = token;
            found.tokens.end = rn_token_skip(token);
            return found;
        }
        if (found.body == NULL && rn_token_is(token, "=")) {
            found.body = token + 1;
        }
        has_parameters |= opens_parameters(token);
    }

    found.tokens.end = token + 1;
    if (found.name == NULL || rn_token_is(first, "typedef")) {
        found.kind = RN_DECLARES_TYPE;
    } else if (found.body != NULL || (!has_parameters && !rn_token_is(first, "extern"))) {
        found.kind = RN_DEFINES_OBJECT;
    }
    return found;
}

/* The keyword of the struct, union or enum in whose braces a token stands, or NULL. */
static const rn_token *enclosing_keyword(const rn_declaration *declaration, const rn_token *token)
{
    for (int depth = 0; token-- > declaration->tokens.first;) {
        depth += rn_token_is(token, "}") - rn_token_is(token, "{");
        if (depth < 0) {
            token -= rn_token_is_among(token - 1, tag_keywords) ? 1 : 2;
            return rn_token_is_among(token, tag_keywords) ? token : NULL;
        }
    }
    return NULL;
}

bool rn_declaration_declares(const rn_declaration *declaration, const rn_token *token)
{
    bool is_in_body = declaration->body != NULL && token >= declaration->body;
    if (token->kind != RN_TOKEN_WORD || is_in_body || token == declaration->name) {
        return token == declaration->name;
    }

    if (rn_token_is_among(token - 1, tag_keywords)) {
        return rn_token_is(token + 1, "{") || rn_token_is(token + 1, ";");
    }
    if (!rn_token_is(token - 1, "{") && !rn_token_is(token - 1, ",")) {
        return false;
    }

    const rn_token *keyword = enclosing_keyword(declaration, token);
    return keyword != NULL && rn_token_is(keyword, "enum");
}

bool rn_declaration_names_member(const rn_declaration *declaration, const rn_token *word)
{
    static const char *const selectors[] = {".", "->", NULL};
    static const char *const declarator_ends[] = {";", "[", ":", ")", NULL};

    if (rn_token_is_among(word - 1, selectors)) {
        return true;
    }

    /* The second argument of offsetof. */
    if (rn_token_is(word - 1, ",") && word - declaration->tokens.first >= 4 &&
        rn_token_is(word - 4, "offsetof")) {
        return true;
    }

    bool may_be_declarator = rn_token_is_among(word + 1, declarator_ends) &&
                             (word[-1].kind == RN_TOKEN_WORD || rn_token_is(word - 1, "*"));
    const rn_token *keyword = may_be_declarator ? enclosing_keyword(declaration, word) : NULL;
    return keyword != NULL && !rn_token_is(keyword, "enum");
}
