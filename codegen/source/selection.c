/* Following names through the engine's declarations. */
#include "codegen/source/selection.h"

#include "runtime/base/integer.h"

#include <string.h>

static bool writes_message(const rn_token *token)
{
    static const char *const calls[] = {"rn_set_message", "rn_prefix_message",
                                        "rn_set_shortage_message", NULL};
    return token->kind == RN_TOKEN_WORD &&
           (rn_token_is_among(token, calls) ||
            rn_spelling_starts_with(token->spelling, "rn_text_append"));
}

static bool is_constant(rn_spelling name)
{
    return rn_spelling_starts_with(name, "RN_");
}

static bool is_spelled(const void *item, const void *key)
{
    return rn_spellings_match(*(const rn_spelling *)item, *(const rn_spelling *)key);
}

static bool is_read(const rn_selection *selection, rn_spelling member)
{
    uint64_t hash = rn_hash(0, member.start, member.length);
    return rn_table_find(&selection->members, hash, is_spelled, &member) != NULL;
}

static rn_status note_read(rn_selection *selection, const rn_spelling *member)
{
    uint64_t hash = rn_hash(0, member->start, member->length);
    bool is_noted =
        is_read(selection, *member) ||
        rn_table_add(&selection->members, selection->engine->arena, hash, (void *)member);
    return is_noted ? RN_OK : RN_FAIL_MEMORY();
}

/* The type of an operator, of a table of kernels or of one of their families; or else NULL. */
static const rn_token *table_type(const rn_piece *piece)
{
    const rn_declaration *declaration = &piece->declaration;
    if (declaration->kind != RN_DEFINES_OBJECT || declaration->body != declaration->name + 2) {
        return NULL;
    }

    const rn_token *type = declaration->name - 1;
    size_t tail = RN_MIN(type->spelling.length, strlen("_kernels"));
    rn_spelling ending = {type->spelling.start + type->spelling.length - tail, tail};
    return rn_token_is(type, "rn_op") || rn_spelling_is(ending, "_kernels") ? type : NULL;
}

typedef struct rn_cut_entry {
    rn_spelling type;
    rn_spelling member;
    struct rn_cut_entry *next;
} rn_cut_entry;

/* The member is empty for a function. */
static rn_cut_entry split_name(const char *name)
{
    size_t length = strcspn(name, ".");
    return (rn_cut_entry){{name, length},
                          .member = rn_spelling_of(name + length + (name[length] == '.'))};
}

rn_status rn_selection_cut(rn_selection *selection, const char *name)
{
    rn_cut_entry entry = split_name(name);
    rn_entity *entity = rn_engine_find(selection->engine, entry.type);
    if (entity == NULL || entity->namesake != NULL) {
        return RN_FAIL(RN_UNSUPPORTED, "the engine has not exactly one %s to leave out", name);
    }
    if (entry.member.length == 0) {
        entity->is_cut = true;
        return RN_OK;
    }

    entry.next = selection->cut_entries;
    selection->cut_entries = rn_arena_copy(selection->engine->arena, &entry, 1, sizeof entry);
    return selection->cut_entries != NULL ? RN_OK : RN_FAIL_MEMORY();
}

bool rn_selection_has(const rn_selection *selection, const char *name)
{
    rn_cut_entry entry = split_name(name);
    if (is_constant(entry.type)) {
        return is_read(selection, entry.type);
    }

    const rn_entity *entity = rn_engine_find(selection->engine, entry.type);
    return entity != NULL && entity->is_selected &&
           (entry.member.length == 0 || is_read(selection, entry.member));
}

/* An entry reads `.member = ...` or `.member[INDEX] = ...`. */
static bool is_wanted_entry(const rn_selection *selection, rn_spelling type, const rn_token *entry)
{
    rn_spelling member = entry[1].spelling;
    for (const rn_cut_entry *cut = selection->cut_entries; cut != NULL; cut = cut->next) {
        if (rn_spellings_match(cut->type, type) && rn_spellings_match(cut->member, member)) {
            return false;
        }
    }
    if (rn_spelling_is(member, "infer")) {
        return selection->calls_infer;
    }
    if (!rn_token_is(entry + 2, "[")) {
        return is_read(selection, member);
    }

    rn_spelling index = entry[3].spelling;
    return is_read(selection, member) && is_read(selection, index) &&
           !rn_engine_find(selection->engine, index)->is_cut;
}

/* The bracket that most closely encloses a token of an initializer. */
static const rn_token *enclosing_bracket(const rn_piece *piece, const rn_token *token)
{
    const rn_token *bracket = piece->declaration.body;
    for (const rn_token *each = bracket + 1; each < token;) {
        const rn_token *next = rn_token_skip(each);
        bracket = next > token ? each : bracket;
        each = next > token ? each + 1 : next;
    }
    return bracket;
}

/* The type of the table that an entry is in, if any. An elementwise operator has one inside it. */
static const rn_token *type_around(const rn_piece *piece, const rn_token *entry)
{
    if (table_type(piece) == NULL) {
        return NULL;
    }

    const rn_token *bracket = enclosing_bracket(piece, entry);
    if (bracket == piece->declaration.body) {
        return table_type(piece);
    }
    return rn_token_is(bracket - 2, "rn_elementwise") ? bracket - 2 : NULL;
}

static bool is_unwanted_entry(const rn_selection *selection, const rn_piece *piece,
                              const rn_token *token)
{
    static const char *const before_entries[] = {"{", ",", NULL};
    if (!rn_token_is_among(token - 1, before_entries)) {
        return false;
    }

    if (rn_token_is(token, "[")) {
        const rn_entity *index = rn_engine_resolve(selection->engine, piece, token + 1);
        return index != NULL && index->is_cut;
    }

    const rn_token *type = rn_token_is(token, ".") ? type_around(piece, token) : NULL;
    return type != NULL && !is_wanted_entry(selection, type->spelling, token);
}

const rn_token *rn_selection_skip(const rn_selection *selection, const rn_piece *piece,
                                  const rn_token *token)
{
    if (writes_message(token)) {
        return rn_token_skip(token + 1);
    }
    if (token->kind != RN_TOKEN_MARK || !is_unwanted_entry(selection, piece, token)) {
        return token;
    }

    while (!rn_token_is(token, ",") && !rn_token_is(token, "}")) {
        token = rn_token_skip(token);
    }
    return token + rn_token_is(token, ",");
}

static void select_entity(rn_selection *selection, rn_entity *entity)
{
    for (const rn_piece_link *link = entity->pieces; link != NULL && !entity->is_selected;
         link = link->next) {
        rn_piece *piece = link->piece;
        if (!piece->is_selected && !piece->is_replaced) {
            piece->is_selected = true;
            piece->is_cut = piece->declaration.kind == RN_DEFINES_FUNCTION && entity->is_cut;
            piece->next_selected = selection->selected;
            selection->selected = piece;
        }
    }
    entity->is_selected = true;
}

/* A designator in an initializer writes the member, and so does not count. */
static bool reads_member(const rn_token *word)
{
    static const char *const before_designators[] = {"{", ",", NULL};
    return word->kind == RN_TOKEN_WORD &&
           (rn_token_is(word - 1, "->") ||
            (rn_token_is(word - 1, ".") && !rn_token_is_among(word - 2, before_designators)));
}

static bool is_planning_entry(const rn_piece *piece, const rn_token *value)
{
    static const char *const members[] = {"plan", "infer", NULL};
    const rn_token *type = rn_token_is(value - 1, "=") ? table_type(piece) : NULL;
    return type != NULL && rn_token_is(type, "rn_op") && rn_token_is_among(value - 2, members);
}

static rn_status scan(rn_selection *selection, const rn_piece *piece)
{
    const rn_declaration *declaration = &piece->declaration;
    const rn_token *end = piece->is_cut ? declaration->body : declaration->tokens.end;

    for (const rn_token *token = declaration->tokens.first; token < end;) {
        const rn_token *kept = rn_selection_skip(selection, piece, token);
        if (kept != token) {
            token = kept;
            continue;
        }

        rn_entity *entity = rn_engine_resolve(selection->engine, piece, token);
        if (entity != NULL) {
            select_entity(selection, entity);
            entity->only_plans |= is_planning_entry(piece, token);
            bool is_first = entity->first_user == NULL || piece->place < entity->first_user->place;
            if (is_first && token != declaration->name) {
                entity->first_user = piece;
            }
        }

        bool names_constant =
            entity != NULL && declaration->kind != RN_DECLARES_TYPE && is_constant(token->spelling);
        selection->calls_infer |=
            reads_member(token) && rn_token_is(token, "infer") && rn_token_is(token + 1, "(");
        RN_TRY(reads_member(token) || names_constant ? note_read(selection, &token->spelling)
                                                     : RN_OK);
        token++;
    }
    return RN_OK;
}

static rn_status scan_new_pieces(rn_selection *selection)
{
    while (selection->scanned != selection->selected) {
        rn_piece *latest = selection->selected;
        for (const rn_piece *each = latest; each != selection->scanned;
             each = each->next_selected) {
            RN_TRY(scan(selection, each));
        }
        selection->scanned = latest;
    }
    return RN_OK;
}

static rn_status scan_tables_again(rn_selection *selection)
{
    for (const rn_piece *each = selection->selected; each != NULL; each = each->next_selected) {
        RN_TRY(table_type(each) != NULL ? scan(selection, each) : RN_OK);
    }
    return RN_OK;
}

static rn_status check_defined(const rn_selection *selection, const rn_piece *piece)
{
    const rn_token *name = piece->declaration.name;
    const rn_entity *entity = rn_engine_resolve(selection->engine, piece, name);

    for (const rn_piece_link *link = entity->pieces; link != NULL; link = link->next) {
        if (link->piece->declaration.kind != RN_DECLARES_AHEAD) {
            return RN_OK;
        }
    }
    rn_spelling user = (entity->first_user != NULL ? entity->first_user : piece)->origin.path;
    return RN_FAIL(RN_UNSUPPORTED, "%.*s needs %.*s, which a compiled model cannot have",
                   (int)user.length, user.start, (int)name->spelling.length, name->spelling.start);
}

rn_status rn_selection_complete(rn_selection *selection)
{
    do {
        RN_TRY(scan_new_pieces(selection));
        RN_TRY(scan_tables_again(selection));
    } while (selection->scanned != selection->selected);

    for (const rn_piece *each = selection->selected; each != NULL; each = each->next_selected) {
        if (each->declaration.kind == RN_DECLARES_AHEAD) {
            RN_TRY(check_defined(selection, each));
        }
    }
    return RN_OK;
}

rn_status rn_select_name(rn_selection *selection, rn_spelling name)
{
    rn_entity *entity = rn_engine_find(selection->engine, name);
    if (entity == NULL) {
        return RN_FAIL(RN_UNSUPPORTED, "the model needs %.*s, which a compiled model cannot have",
                       (int)name.length, name.start);
    }
    if (entity->namesake != NULL) {
        return RN_FAIL(RN_UNSUPPORTED, "several files of the engine have a type called %.*s",
                       (int)name.length, name.start);
    }

    entity->keeps_name = true;
    select_entity(selection, entity);
    return RN_OK;
}

rn_status rn_select_names_in(rn_selection *selection, const char *text)
{
    rn_tokens tokens;
    RN_TRY(rn_tokens_read(text, selection->engine->arena, &tokens));

    for (const rn_token *token = tokens.first; token < tokens.end; token++) {
        if (token->kind == RN_TOKEN_WORD && rn_name_is_shared(token->spelling)) {
            RN_TRY(rn_select_name(selection, token->spelling));
        }
    }
    return RN_OK;
}
