/*
 * The declarations at the top level of the engine's source. It relies on the engine's style: each
 * declares one function, one object or one type, and function bodies have no K&R parameters.
 */
#ifndef RN_SOURCE_DECLARATIONS_H
#define RN_SOURCE_DECLARATIONS_H

#include "codegen/source/tokens.h"

typedef enum {
    RN_DECLARES_TYPE,
    RN_DECLARES_AHEAD, /* a function or an object that is defined elsewhere */
    RN_DEFINES_FUNCTION,
    RN_DEFINES_OBJECT,
} rn_declaration_kind;

typedef struct {
    rn_declaration_kind kind;
    rn_tokens tokens;
    const rn_token *name; /* NULL for a struct or an enum without a typedef */
    const rn_token *body; /* a function's opening brace, or an object's initializer; or else NULL */
} rn_declaration;

/* Reads the one that starts at `first`. */
rn_declaration rn_declaration_read(const rn_token *first);

/* Whether a token of its own is a name that it declares: also a tag, or an enum's constant. */
bool rn_declaration_declares(const rn_declaration *declaration, const rn_token *token);

/* Whether a word of its own names a member of a struct, which no other name can clash with. */
bool rn_declaration_names_member(const rn_declaration *declaration, const rn_token *word);

#endif
