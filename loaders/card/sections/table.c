/* The keys of `table`. */
#include "loaders/card/sections/table.h"

static const char *const decimal_marks[] = {
    [RN_DECIMAL_AUTO] = "auto",
    [RN_DECIMAL_POINT] = "point",
    [RN_DECIMAL_COMMA] = "comma",
    NULL,
};

const card_rule rn_card_table_rules[] = {
    {"columns", RULE_TEXT, .is_list = true},
    {"keep", RULE_TEXT, .is_list = true},
    {"decimal", CHOICE(decimal_marks)},
    {0},
};

rn_status rn_card_read_table(const card_node *section, card_memory *memory, rn_table_section *table)
{
    table->decimal = (rn_decimal_mark)rn_card_integer_of(section, "decimal");
    STATUS_TRY(rn_card_read_texts(rn_card_member(section, "columns"), memory, &table->columns,
                                  &table->column_count));
    return rn_card_read_texts(rn_card_member(section, "keep"), memory, &table->kept,
                              &table->kept_count);
}
