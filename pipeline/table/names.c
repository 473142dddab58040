/* Sorts a header so that similar names are neighbours, and searches it. */
#include "pipeline/table/names.h"

#include "runtime/base/ascii.h"

#include <stdlib.h>

enum {
    LAST_ASCII = 0x7f
};

typedef struct {
    rn_string name;
    size_t position;
    bool is_taken;
} header_entry;

typedef struct {
    header_entry *entries;
    size_t count;
} sorted_header;

typedef int entry_order(const void *first, const void *second);

static int fold(char byte)
{
    int lower = rn_ascii_lower(byte);
    bool is_kept = (lower >= 'a' && lower <= 'z') || (lower >= '0' && lower <= '9') ||
                   (unsigned char)byte > LAST_ASCII;
    return is_kept ? lower : '_';
}

static int by_folded_name(const void *first, const void *second)
{
    rn_string left = ((const header_entry *)first)->name;
    rn_string right = ((const header_entry *)second)->name;
    if (left.length != right.length) {
        return left.length < right.length ? -1 : 1;
    }

    for (size_t i = 0; i < left.length; i++) {
        if (left.bytes[i] != right.bytes[i] && fold(left.bytes[i]) != fold(right.bytes[i])) {
            return fold(left.bytes[i]) - fold(right.bytes[i]);
        }
    }
    return 0;
}

static int by_name(const void *first, const void *second)
{
    rn_string left = ((const header_entry *)first)->name;
    rn_string right = ((const header_entry *)second)->name;

    int order = by_folded_name(first, second);
    return order != 0 ? order : memcmp(left.bytes, right.bytes, left.length);
}

/* The place among the entries of the only one that equals the key. */
static size_t find_only(sorted_header header, const header_entry *key, entry_order *order)
{
    const header_entry *found = bsearch(key, header.entries, header.count, sizeof *key, order);
    if (found == NULL) {
        return NO_COLUMN;
    }

    size_t place = (size_t)(found - header.entries);
    bool has_twin = (place > 0 && order(key, found - 1) == 0) ||
                    (place + 1 < header.count && order(key, found + 1) == 0);
    return has_twin ? SEVERAL_COLUMNS : place;
}

/* Of two names that fold alike, such as "x<5" and "x>5", whether they mean the same. */
static bool differ_only_in_spelling(rn_string left, rn_string right)
{
    for (size_t i = 0; i < left.length; i++) {
        char one = left.bytes[i];
        char other = right.bytes[i];
        bool has_filler = one == '_' || one == ' ' || other == '_' || other == ' ';
        if (!has_filler && rn_ascii_lower(one) != rn_ascii_lower(other)) {
            return false;
        }
    }
    return true;
}

static size_t take_same(sorted_header header, const header_entry *key)
{
    size_t place = find_only(header, key, by_name);
    if (place >= header.count) {
        return place;
    }
    header.entries[place].is_taken = true;
    return header.entries[place].position;
}

static size_t find_similar(sorted_header header, const header_entry *key)
{
    size_t place = find_only(header, key, by_folded_name);
    if (place >= header.count) {
        return place;
    }

    const header_entry *entry = &header.entries[place];
    bool serves = !entry->is_taken && differ_only_in_spelling(key->name, entry->name);
    return serves ? entry->position : NO_COLUMN;
}

static header_entry entry_at(const cell_list *names, size_t position)
{
    return (header_entry){rn_table_trim(rn_cell_at(names, position).text), position, false};
}

rn_status rn_table_match_names(const cell_list *wanted, const cell_list *header, size_t *positions)
{
    sorted_header sorted = {calloc(header->count + 1, sizeof *sorted.entries), header->count};
    if (sorted.entries == NULL) {
        return STATUS_FAIL_MEMORY();
    }
    for (size_t i = 0; i < sorted.count; i++) {
        sorted.entries[i] = entry_at(header, i);
    }
    qsort(sorted.entries, sorted.count, sizeof *sorted.entries, by_name);

    for (size_t i = 0; i < wanted->count; i++) {
        header_entry key = entry_at(wanted, i);
        positions[i] = take_same(sorted, &key);
    }
    for (size_t i = 0; i < wanted->count; i++) {
        if (positions[i] == NO_COLUMN) {
            header_entry key = entry_at(wanted, i);
            positions[i] = find_similar(sorted, &key);
        }
    }

    free(sorted.entries);
    return RN_OK;
}
