/* Checks a document against the format's rules, and turns its scalars into values. */
#include "loaders/card/schema.h"

#include "loaders/os/files.h"
#include "runtime/base/ascii.h"
#include "runtime/os/numbers.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static rn_status validate(card_node *node, const char *name, const card_rule *rule);

/* Makes a number of text that is one in decimal, and leaves other text as it is. */
static void read_number(card_node *node)
{
    const char *text = node->text;
    char *end = NULL;
    node->real = rn_c_strtod(text, &end);
    if (end == text || *end != '\0' || !isfinite(node->real) || strpbrk(text, "xX") != NULL) {
        return;
    }

    errno = 0;
    node->integer = strtoll(text, &end, 10);
    node->kind = *end == '\0' && errno == 0 ? NODE_INTEGER : NODE_REAL;
}

static bool take_word(card_node *node, const char *const *words)
{
    for (int i = 0; words != NULL && words[i] != NULL; i++) {
        if (*words[i] != '\0' && rn_ascii_equal_in_any_case(node->text, words[i])) {
            memcpy(node->text, words[i], strlen(words[i]) + 1);
            node->integer = i;
            return true;
        }
    }
    return false;
}

static rn_status validate_choice(card_node *node, const char *name, const card_rule *rule)
{
    if (take_word(node, rule->words)) {
        return RN_OK;
    }

    card_choices choices = {.suggestion.typed = node->text};
    for (const char *const *word = rule->words; *word != NULL; word++) {
        if (**word != '\0') {
            rn_card_offer(&choices, *word);
        }
    }
    return CARD_MISTAKE(node->place, "\"%s\" cannot be \"%s\"%s", name, node->text,
                        rn_card_advice(&choices));
}

static rn_status validate_number(card_node *node, const char *name, const card_rule *rule)
{
    if (take_word(node, rule->words)) {
        return RN_OK;
    }

    read_number(node);
    bool is_whole = rule->kind == RULE_INTEGER;
    if (node->kind == NODE_TEXT || (is_whole && node->real != trunc(node->real))) {
        return CARD_MISTAKE(node->place, "\"%s\" must be a %s, not \"%s\"", name,
                            is_whole ? "whole number in plain digits" : "number such as 0.5",
                            node->text);
    }
    if (node->real < rule->low || node->real > rule->high) {
        return CARD_MISTAKE(node->place, "\"%s\" is %s, but must be from %.10g to %.10g", name,
                            node->text, rule->low, rule->high);
    }

    if (is_whole) {
        node->kind = NODE_INTEGER;
        node->integer = (int64_t)node->real;
    }
    return RN_OK;
}

/* The text stays too, since only the model knows whether an input holds strings. */
static void read_element(card_node *node)
{
    bool is_true = rn_ascii_equal_in_any_case(node->text, "true");
    if (is_true || rn_ascii_equal_in_any_case(node->text, "false")) {
        node->kind = NODE_INTEGER;
        node->integer = is_true;
        node->real = is_true;
    } else {
        read_number(node);
    }
}

static rn_status resolve_path(card_node *node)
{
    const char *card = node->place.path;
    int folder_length = (int)(rn_path_last_part(card) - card);
    if (folder_length == 0 || rn_path_has_root(node->text)) {
        return RN_OK;
    }

    char *path = NULL;
    if (asprintf(&path, "%.*s%s", folder_length, card, node->text) < 0) {
        return STATUS_FAIL_MEMORY();
    }
    free(node->text);
    node->text = path;
    return RN_OK;
}

static rn_status validate_scalar(card_node *node, const char *name, const card_rule *rule)
{
    if (node->kind == NODE_NOTHING && rule->may_be_blank) {
        node->kind = NODE_TEXT;
    }
    if (node->kind == NODE_NOTHING) {
        return CARD_MISTAKE(node->place, "\"%s\" has no value", name);
    }
    if (node->kind != NODE_TEXT) {
        return CARD_MISTAKE(node->place, "\"%s\" needs a plain value here, not %s", name,
                            node->kind == NODE_LIST ? "a list" : "keys");
    }

    switch (rule->kind) {
    case RULE_PATH:
        return resolve_path(node);
    case RULE_CHOICE:
        return validate_choice(node, name, rule);
    case RULE_INTEGER:
    case RULE_REAL:
        return validate_number(node, name, rule);
    case RULE_ARRAY:
        read_element(node);
        return RN_OK;
    default:
        return RN_OK;
    }
}

/* The key of the first section in or below `rule` that may hold `key`, or NULL. */
static const char *find_home(const card_rule *rule, const char *key)
{
    const card_rule *section = rule->kind == RULE_NAMES ? rule->members : rule;

    for (const card_rule *member = section->members; member != NULL && member->key != NULL;
         member++) {
        const char *home = strcmp(member->key, key) == 0 ? rule->key : find_home(member, key);
        if (home != NULL) {
            return home;
        }
    }
    return NULL;
}

static rn_status validate_member(card_node *member, const card_rule *section)
{
    card_choices choices = {.suggestion.typed = member->key};
    for (const card_rule *rule = section->members; rule->key != NULL; rule++) {
        if (strcmp(rule->key, member->key) == 0) {
            return validate(member, member->key, rule);
        }
        rn_card_offer(&choices, rule->key);
    }

    const char *home = find_home(section, member->key);
    if (home != NULL && choices.suggestion.nearest == NULL) {
        return CARD_MISTAKE(member->place, "\"%s\" belongs further in, under \"%s\"", member->key,
                            home);
    }
    return CARD_MISTAKE(member->place, "there is no key \"%s\" here%s", member->key,
                        rn_card_advice(&choices));
}

static rn_status validate_mapping(card_node *node, const char *name, const card_rule *rule)
{
    if (node->kind != NODE_MAPPING && node->kind != NODE_NOTHING) {
        return CARD_MISTAKE(node->place, "\"%s\" needs lines of the form \"%s: ...\" under it",
                            name, rule->kind == RULE_NAMES ? "NAME" : rule->members->key);
    }
    node->kind = NODE_MAPPING;

    CARD_EACH (member, node) {
        STATUS_TRY(rule->kind == RULE_NAMES ? validate(member, member->key, rule->members)
                                            : validate_member(member, rule));
    }

    for (const card_rule *member = rule->members; member->key != NULL; member++) {
        if (member->is_required && rn_card_member(node, member->key) == NULL) {
            return CARD_MISTAKE(node->place, "%s needs the key \"%s\"", name, member->key);
        }
    }
    return RN_OK;
}

static rn_status validate_list(card_node *node, const char *name, const card_rule *rule)
{
    if (node->kind == NODE_NOTHING) {
        return CARD_MISTAKE(node->place, "\"%s\" has no value", name);
    }
    if (node->kind != NODE_LIST) {
        card_node *item = malloc(sizeof *item);
        if (item == NULL) {
            return STATUS_FAIL_MEMORY();
        }

        *item = *node;
        item->key = NULL;
        item->next = NULL;
        node->kind = NODE_LIST;
        node->text = NULL;
        node->first = item;
        node->count = 1;
    }

    CARD_EACH (item, node) {
        STATUS_TRY(validate_scalar(item, name, rule));
    }
    return node->count > 0 ? RN_OK : CARD_MISTAKE(node->place, "\"%s\" is an empty list", name);
}

static rn_status validate(card_node *node, const char *name, const card_rule *rule)
{
    if (rule->kind == RULE_SECTION || rule->kind == RULE_NAMES) {
        STATUS_TRY(validate_mapping(node, name, rule));
    } else if (rule->is_list) {
        STATUS_TRY(validate_list(node, name, rule));
    } else if (rule->kind == RULE_ARRAY && node->kind == NODE_LIST) {
        CARD_EACH (item, node) {
            STATUS_TRY(validate(item, name, rule));
        }
    } else {
        STATUS_TRY(validate_scalar(node, name, rule));
    }
    return rule->check != NULL ? rule->check(node) : RN_OK;
}

rn_status rn_card_validate(card_node *root)
{
    if (root->kind != NODE_MAPPING) {
        return CARD_MISTAKE(root->place,
                            "a card begins with the lines \"version: %d\" and "
                            "\"model: FILE.onnx\"",
                            CARD_VERSION);
    }

    /* A later version's keys would otherwise be taken for mistakes. */
    const card_node *version = rn_card_member(root, "version");
    if (version != NULL && version->text != NULL &&
        rn_c_strtod(version->text, NULL) > CARD_VERSION) {
        return CARD_FAIL(RN_UNSUPPORTED, version->place,
                         "this card is of version %s, but Runnel %s reads up to version %d",
                         version->text, rn_version(), CARD_VERSION);
    }
    return validate(root, "the card", &rn_card_format);
}
