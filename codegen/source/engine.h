/*
 * The engine's source, as declarations that can be looked up by name.
 *
 * A name that starts with rn_ or RN_ means the same everywhere. Any other belongs to its file, so
 * many files may have one of the same spelling. What a file in codegen/bare/ defines takes the
 * place of the engine's own.
 */
#ifndef RN_SOURCE_ENGINE_H
#define RN_SOURCE_ENGINE_H

#include "codegen/source/declarations.h"
#include "runtime/base/table.h"

/* A file, as one text has it. Each text of kernels has its own vector layer. */
typedef struct {
    rn_spelling path;
    int text;
} rn_origin;

/* A declaration of the engine. */
typedef struct rn_piece {
    rn_declaration declaration;
    rn_origin origin;
    size_t place; /* in their order */
    bool is_replaced;
    struct rn_piece *next;

    /* For selection.c. */
    bool is_selected;
    bool is_cut; /* it is a function whose body is left out */
    struct rn_piece *next_selected;
} rn_piece;

typedef struct rn_piece_link {
    rn_piece *piece;
    struct rn_piece_link *next;
} rn_piece_link;

/* What a name stands for, in one place. */
typedef struct rn_entity {
    rn_spelling name;
    rn_origin origin; /* of its first declaration */
    rn_piece_link *pieces;
    struct rn_entity *namesake; /* the next that has this spelling */

    /* For selection.c. */
    bool is_selected;
    bool is_cut;
    bool
        only_plans; /* it is an operator's `plan` or `infer`, which can be small rather than fast */
    bool keeps_name;
    const rn_piece *first_user; /* of the selected pieces that name it; NULL for a root */
} rn_entity;

/* Set `arena` and zero the rest to make an empty one. */
typedef struct {
    rn_arena *arena;
    rn_table entities; /* the first of each spelling */
    rn_table files;
    rn_piece *first;
    rn_piece *last;
    int text_count;
} rn_engine;

/* Adds preprocessed C, which must outlive the engine, but for the headers that it has already. */
RN_MUST_CHECK rn_status rn_engine_add(rn_engine *engine, const char *text);

/* The first entity of that spelling, or NULL. */
rn_entity *rn_engine_find(const rn_engine *engine, rn_spelling name);

/* What a word means within a piece. NULL for a member, a keyword or a name of the C library's. */
rn_entity *rn_engine_resolve(const rn_engine *engine, const rn_piece *piece, const rn_token *word);

static inline bool rn_name_is_shared(rn_spelling name)
{
    return rn_spelling_starts_with(name, "rn_") || rn_spelling_starts_with(name, "RN_");
}

#endif
