/* The members of a hash table. */
#include "runtime/base/frozen.h"

void rn_list_table_slot(rn_members *members, const void *object, const void *item_type)
{
    const rn_table_slot *slot = object;
    RN_LIST_NUMBER(members, slot, hash);
    RN_LIST_POINTER(members, slot, item, item_type, 1);
}

void rn_list_table(rn_members *members, const void *object, const void *slot_type)
{
    const rn_table *table = object;
    RN_LIST_POINTER(members, table, slots, slot_type, table->capacity);
    RN_LIST_NUMBER(members, table, capacity);
    RN_LIST_NUMBER(members, table, count);
}
