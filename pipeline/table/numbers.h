/* Numbers as people and spreadsheets write them, and as we do. */
#ifndef RN_TABLE_NUMBERS_H
#define RN_TABLE_NUMBERS_H

#include "pipeline/table/cells.h"
#include "runnel/card_sections.h"

/* As C spells it. The largest double fits, even without an exponent. */
typedef struct {
    char text[400];
} plain_number;

/*
 * Whether the text is a number with this decimal mark, and with any thousands marked off. "true"
 * and "false" are 1 and 0, and an empty text and the words for a missing value are "nan".
 */
bool rn_table_respell(rn_string text, rn_decimal_mark mark, plain_number *number);

/* With either mark. */
bool rn_table_is_number(rn_string text);

/* The one mark with which the text is a number, or else RN_DECIMAL_AUTO. */
rn_decimal_mark rn_table_mark_shown(rn_string text);

/* Just enough digits to give the same number when it is read as a float, or as a double. */
plain_number rn_table_format_real(double value, bool is_float);

#endif
