/* The tables of runnel-pipeline. The header must agree. */
#include <runnel/table.h>

#define FIELD_AT(type, field, offset) _Static_assert(offsetof(type, field) == (offset), #field)

/* NOLINTBEGIN(readability-redundant-declaration) */

const rn_table_section *rn_card_table(const rn_card *card);
rn_status rn_table_scorer_create(const rn_card *card, const rn_model *model,
                                 const rn_table_options *options, rn_table_scorer **scorer);
void rn_table_scorer_free(rn_table_scorer *scorer);
rn_status rn_table_scorer_push(rn_table_scorer *scorer, const void *bytes, size_t size,
                               rn_string *results);
rn_status rn_table_scorer_finish(rn_table_scorer *scorer, rn_string *results);
const rn_table_summary *rn_table_scorer_summary(const rn_table_scorer *scorer);
rn_session *rn_table_scorer_session(rn_table_scorer *scorer);

/* NOLINTEND(readability-redundant-declaration) */

_Static_assert(RN_DECIMAL_AUTO == 0 && RN_DECIMAL_POINT == 1 && RN_DECIMAL_COMMA == 2, "marks");
_Static_assert(RN_TABLE_AS_INPUT == 0 && RN_TABLE_CSV == 1 && RN_TABLE_TSV == 2 &&
                   RN_TABLE_JSON_LINES == 3,
               "formats");

#if UINTPTR_MAX == UINT64_MAX
FIELD_AT(rn_table_section, columns, 0);
FIELD_AT(rn_table_section, column_count, 8);
FIELD_AT(rn_table_section, kept, 16);
FIELD_AT(rn_table_section, kept_count, 24);
FIELD_AT(rn_table_section, decimal, 32);
FIELD_AT(rn_table_options, format, 72);
FIELD_AT(rn_table_options, output, 80);
_Static_assert(sizeof(rn_table_options) == 120, "size");
FIELD_AT(rn_table_summary, rows, 0);
FIELD_AT(rn_table_summary, nan_rows, 8);
FIELD_AT(rn_table_summary, empty_rows, 16);
FIELD_AT(rn_table_summary, goes_by_order, 24);
#endif
