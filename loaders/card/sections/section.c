/* Reads the values of a checked section. */
#include "loaders/card/sections/section.h"

size_t rn_card_count_of(const card_node *node)
{
    return node != NULL ? node->count : 0;
}

int64_t rn_card_integer_of(const card_node *section, const char *key)
{
    int64_t integer = 0;
    rn_card_read_integer(section, key, &integer);
    return integer;
}

const char *rn_card_text_of(const card_node *section, const char *key)
{
    const card_node *member = rn_card_member(section, key);
    return member != NULL ? member->text : NULL;
}

void rn_card_read_integer(const card_node *section, const char *key, int64_t *integer)
{
    const card_node *member = rn_card_member(section, key);
    if (member != NULL) {
        *integer = member->integer;
    }
}

void rn_card_read_real(const card_node *section, const char *key, double *real)
{
    const card_node *member = rn_card_member(section, key);
    if (member != NULL) {
        *real = member->real;
    }
}

rn_status rn_card_read_texts(const card_node *list, card_memory *memory, const char *const **texts,
                             size_t *count)
{
    const char **items = rn_card_allocate(memory, rn_card_count_of(list), sizeof *items);
    if (items == NULL) {
        return STATUS_FAIL_MEMORY();
    }

    CARD_EACH (item, list) {
        items[(*count)++] = item->text;
    }
    *texts = items;
    return RN_OK;
}

rn_status rn_card_read_integers(const card_node *list, card_memory *memory,
                                const int64_t **integers, size_t *count)
{
    int64_t *items = rn_card_allocate(memory, rn_card_count_of(list), sizeof *items);
    if (items == NULL) {
        return STATUS_FAIL_MEMORY();
    }

    CARD_EACH (item, list) {
        items[(*count)++] = item->integer;
    }
    *integers = items;
    return RN_OK;
}
