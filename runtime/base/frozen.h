/* Hash tables, described for freezing. */
#ifndef RN_BASE_FROZEN_H
#define RN_BASE_FROZEN_H

#include "runtime/base/members.h"
#include "runtime/base/table.h"

/* `static const rn_type index_type = RN_TABLE_TYPE(&item_type);` */
/* clang-format off */
#define RN_TABLE_TYPE(item_type)                                                         \
    {RN_TYPE_STRUCT, "rn_table", sizeof(rn_table), .list_by = rn_list_table,             \
     .guide = &(const rn_type){RN_TYPE_STRUCT, "rn_table_slot", sizeof(rn_table_slot),   \
                               .list_by = rn_list_table_slot, .guide = (item_type)}}
/* clang-format on */

/* For the macro. */
void rn_list_table(rn_members *members, const void *object, const void *slot_type);
void rn_list_table_slot(rn_members *members, const void *object, const void *item_type);

#endif
