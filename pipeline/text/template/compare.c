/* Compares, searches and sorts values. */
#include "pipeline/text/template/compare.h"

#include "pipeline/text/template/dict.h"

typedef enum {
    LESS,
    EQUAL,
    GREATER,
    UNORDERED, /* with a NaN */
} ordering;

static ordering order_numbers(jinja_value left, jinja_value right)
{
    if (jinja_is_whole(left) && jinja_is_whole(right)) {
        return left.integer < right.integer ? LESS : left.integer > right.integer ? GREATER : EQUAL;
    }

    /* A double would round a large integer. */
    long double first = jinja_is_whole(left) ? (long double)left.integer : left.real;
    long double second = jinja_is_whole(right) ? (long double)right.integer : right.real;
    return first < second ? LESS : first > second ? GREATER : first == second ? EQUAL : UNORDERED;
}

static ordering order_sizes(size_t left, size_t right)
{
    return left < right ? LESS : left > right ? GREATER : EQUAL;
}

/* UTF-8 sorts as its code points do. */
static ordering order_texts(jinja_job *job, jinja_text left, jinja_text right)
{
    size_t shared = left.length < right.length ? left.length : right.length;
    rn_jinja_spend_on_bytes(job, shared);

    int sign = memcmp(left.bytes, right.bytes, shared);
    return sign < 0 ? LESS : sign > 0 ? GREATER : order_sizes(left.length, right.length);
}

static size_t count_equal_items(jinja_job *job, jinja_list left, jinja_list right)
{
    rn_jinja_enter(job);
    size_t count = 0;
    while (count < left.count && count < right.count &&
           rn_jinja_equal(job, left.items[count], right.items[count])) {
        count++;
    }
    rn_jinja_leave(job);
    return count;
}

static bool equal_dicts(jinja_job *job, const jinja_dict *left, const jinja_dict *right)
{
    rn_jinja_enter(job);
    bool is_equal = left->count == right->count;
    for (size_t i = 0; is_equal && i < left->count; i++) {
        const jinja_entry *entry = &left->entries[i];
        is_equal = rn_jinja_equal(job, entry->value, rn_jinja_dict_get(job, right, entry->key));
    }
    rn_jinja_leave(job);
    return is_equal;
}

bool rn_jinja_equal(jinja_job *job, jinja_value left, jinja_value right)
{
    rn_jinja_spend(job, 1);
    if (jinja_is_number(left) && jinja_is_number(right)) {
        return order_numbers(left, right) == EQUAL;
    }
    if (left.kind != right.kind) {
        return false;
    }

    switch (left.kind) {
    case JINJA_UNDEFINED:
    case JINJA_NONE:
        return true;
    case JINJA_STRING:
        return left.text.length == right.text.length &&
               order_texts(job, left.text, right.text) == EQUAL;
    case JINJA_LIST:
    case JINJA_TUPLE:
        return left.list.count == right.list.count &&
               count_equal_items(job, left.list, right.list) == left.list.count;
    case JINJA_DICT:
        return equal_dicts(job, left.dict, right.dict);
    default:
        JINJA_LACK(job, "a way to compare %s with another", rn_jinja_kind_name(left));
    }
}

static ordering order(jinja_job *job, jinja_value left, jinja_value right)
{
    rn_jinja_spend(job, 1);
    while (jinja_is_list_or_tuple(left) && left.kind == right.kind) {
        size_t same = count_equal_items(job, left.list, right.list);
        if (same == left.list.count || same == right.list.count) {
            return order_sizes(left.list.count, right.list.count);
        }
        left = left.list.items[same];
        right = right.list.items[same];
    }

    if (jinja_is_number(left) && jinja_is_number(right)) {
        return order_numbers(left, right);
    }
    if (left.kind == JINJA_STRING && right.kind == JINJA_STRING) {
        return order_texts(job, left.text, right.text);
    }
    JINJA_REFUSE(job, "%s and %s have no order", rn_jinja_kind_name(left),
                 rn_jinja_kind_name(right));
}

bool rn_jinja_less(jinja_job *job, jinja_value left, jinja_value right)
{
    return order(job, left, right) == LESS;
}

bool rn_jinja_less_or_equal(jinja_job *job, jinja_value left, jinja_value right)
{
    return order(job, left, right) <= EQUAL;
}

bool rn_jinja_contains(jinja_job *job, jinja_value container, jinja_value item)
{
    if (container.kind == JINJA_STRING) {
        jinja_text part = rn_jinja_as_text(job, item);
        return rn_jinja_find(job, container.text, part, JINJA_LEFT) != JINJA_NOT_FOUND;
    }
    if (container.kind == JINJA_DICT) {
        return rn_jinja_dict_get(job, container.dict, item).kind != JINJA_ABSENT;
    }

    jinja_list items = rn_jinja_items(job, container);
    for (size_t i = 0; i < items.count; i++) {
        if (rn_jinja_equal(job, items.items[i], item)) {
            jinja_stop_reading(container);
            return true;
        }
    }
    return false;
}

typedef struct {
    jinja_job *job;
    const jinja_value *keys;
    bool descends;
    size_t *spare;
} sorter;

/* Not qsort, which is not stable, and which a failed comparison could not jump out of. */
static void merge_sort(const sorter *sort, size_t *places, size_t count)
{
    if (count < 2) {
        return;
    }

    size_t half = count / 2;
    merge_sort(sort, places, half);
    merge_sort(sort, places + half, count - half);
    memcpy(sort->spare, places, half * sizeof *places);

    for (size_t left = 0, right = half; left < half;) {
        bool takes_right = false;
        if (right < count) {
            jinja_value first = sort->keys[sort->spare[left]];
            jinja_value second = sort->keys[places[right]];
            takes_right = order(sort->job, second, first) == (sort->descends ? GREATER : LESS);
        }

        size_t next = left + right - half;
        places[next] = takes_right ? places[right++] : sort->spare[left++];
    }
}

jinja_list rn_jinja_sort(jinja_job *job, jinja_list items, jinja_list keys, bool descends)
{
    size_t *places = rn_jinja_allocate(job, 2 * items.count, sizeof *places);
    for (size_t i = 0; i < items.count; i++) {
        places[i] = i;
    }
    merge_sort(&(sorter){job, keys.items, descends, places + items.count}, places, items.count);

    jinja_list sorted = {0};
    for (size_t i = 0; i < items.count; i++) {
        rn_jinja_push(job, &sorted, items.items[places[i]]);
    }
    return sorted;
}
