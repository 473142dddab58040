/* Indexing the engine's declarations by the names that they declare. */
#include "codegen/source/engine.h"

static uint64_t hash_of(rn_spelling spelling)
{
    return rn_hash(0, spelling.start, spelling.length);
}

/* Entities and origins both start with their spelling. */
static bool is_spelled(const void *item, const void *key)
{
    return rn_spellings_match(*(const rn_spelling *)item, *(const rn_spelling *)key);
}

rn_entity *rn_engine_find(const rn_engine *engine, rn_spelling name)
{
    return rn_table_find(&engine->entities, hash_of(name), is_spelled, &name);
}

static bool is_same_origin(rn_origin left, rn_origin right)
{
    return left.text == right.text && rn_spellings_match(left.path, right.path);
}

static bool is_header(rn_origin origin)
{
    return origin.path.start[origin.path.length - 1] != 'c';
}

/* Of headers that declare one name, a file includes one that lies near it. 0 if it cannot see it.
 */
static size_t nearness(rn_origin user, rn_origin header)
{
    if (!is_header(header) || (header.text != 0 && header.text != user.text)) {
        return 0;
    }

    size_t shared = 0;
    while (shared < user.path.length && shared < header.path.length &&
           user.path.start[shared] == header.path.start[shared]) {
        shared++;
    }
    return shared + 1;
}

rn_entity *rn_engine_resolve(const rn_engine *engine, const rn_piece *piece, const rn_token *word)
{
    rn_entity *first = word->kind == RN_TOKEN_WORD ? rn_engine_find(engine, word->spelling) : NULL;
    if (first == NULL || rn_declaration_names_member(&piece->declaration, word)) {
        return NULL;
    }
    if (rn_name_is_shared(word->spelling)) {
        return first;
    }

    rn_entity *nearest = NULL;
    size_t best = 0;
    for (rn_entity *each = first; each != NULL; each = each->namesake) {
        if (is_same_origin(each->origin, piece->origin)) {
            return each;
        }
        if (nearness(piece->origin, each->origin) > best) {
            best = nearness(piece->origin, each->origin);
            nearest = each;
        }
    }
    return nearest;
}

/* NULL when out of memory. */
static rn_entity *find_or_add(rn_engine *engine, rn_spelling name, rn_origin origin)
{
    rn_entity *last = NULL;
    for (rn_entity *each = rn_engine_find(engine, name); each != NULL; each = each->namesake) {
        if (rn_name_is_shared(name) || is_same_origin(each->origin, origin)) {
            return each;
        }
        last = each;
    }

    rn_entity *added = RN_ARENA_NEW(engine->arena, rn_entity, 1);
    if (added == NULL) {
        return NULL;
    }

    *added = (rn_entity){name, .origin = origin};
    if (last != NULL) {
        last->namesake = added;
        return added;
    }
    return rn_table_add(&engine->entities, engine->arena, hash_of(name), added) ? added : NULL;
}

static rn_status add_name(rn_engine *engine, rn_piece *piece, const rn_token *name)
{
    rn_entity *entity = find_or_add(engine, name->spelling, piece->origin);
    rn_piece_link *link = RN_ARENA_NEW(engine->arena, rn_piece_link, 1);
    if (entity == NULL || link == NULL) {
        return RN_FAIL_MEMORY();
    }

    bool replaces = piece->declaration.kind == RN_DEFINES_FUNCTION &&
                    rn_spelling_starts_with(piece->origin.path, "codegen/bare/");
    for (const rn_piece_link *each = entity->pieces; replaces && each != NULL; each = each->next) {
        each->piece->is_replaced |= each->piece->declaration.kind == RN_DEFINES_FUNCTION;
    }

    *link = (rn_piece_link){piece, entity->pieces};
    entity->pieces = link;
    return RN_OK;
}

static rn_status add_piece(rn_engine *engine, rn_declaration declaration, rn_origin origin)
{
    rn_piece *piece = RN_ARENA_NEW(engine->arena, rn_piece, 1);
    if (piece == NULL) {
        return RN_FAIL_MEMORY();
    }

    *piece = (rn_piece){declaration, origin,
                        .place = engine->last != NULL ? engine->last->place + 1 : 0};
    *(engine->last != NULL ? &engine->last->next : &engine->first) = piece;
    engine->last = piece;

    const rn_token *end = declaration.body != NULL ? declaration.body : declaration.tokens.end;
    for (const rn_token *token = declaration.tokens.first; token < end; token++) {
        if (rn_declaration_declares(&declaration, token)) {
            RN_TRY(add_name(engine, piece, token));
        }
    }
    return RN_OK;
}

/* What the vector layer shapes differs from text to text. Any other file is the same in all. */
static rn_status check_is_new(rn_engine *engine, rn_origin origin, bool *is_new)
{
    const rn_origin *known =
        rn_table_find(&engine->files, hash_of(origin.path), is_spelled, &origin.path);
    *is_new = known == NULL || known->text == origin.text ||
              rn_spelling_starts_with(origin.path, "ops/kernels/simd/") ||
              rn_spelling_starts_with(origin.path, "ops/kernels/vector/");
    if (known != NULL) {
        return RN_OK;
    }

    rn_origin *copy = rn_arena_copy(engine->arena, &origin, 1, sizeof origin);
    bool is_added =
        copy != NULL && rn_table_add(&engine->files, engine->arena, hash_of(origin.path), copy);
    return is_added ? RN_OK : RN_FAIL_MEMORY();
}

rn_status rn_engine_add(rn_engine *engine, const char *text)
{
    static const char *const needless[] = {";", "_Static_assert", "static_assert", NULL};

    rn_tokens tokens;
    RN_TRY(rn_tokens_read(text, engine->arena, &tokens));

    rn_origin origin = {.text = engine->text_count++};
    bool is_new = false;
    for (const rn_token *token = tokens.first; token < tokens.end;) {
        if (token->kind == RN_TOKEN_FILE) {
            origin.path = token++->spelling;
            RN_TRY(check_is_new(engine, origin, &is_new));
            continue;
        }

        rn_declaration declaration = rn_declaration_read(token);
        if (is_new && !rn_token_is_among(token, needless)) {
            RN_TRY(add_piece(engine, declaration, origin));
        }
        token = declaration.tokens.end;
    }
    return RN_OK;
}
