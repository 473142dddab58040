/* Finding columns by their names. */
#ifndef RN_TABLE_NAMES_H
#define RN_TABLE_NAMES_H

#include "pipeline/table/cells.h"

#define NO_COLUMN SIZE_MAX
#define SEVERAL_COLUMNS (SIZE_MAX - 1)

/*
 * Gives the position in `header` of each of the `wanted` names, or one of the two values above.
 *
 * Where a name is not there as it stands, a column that no other name has may differ from it in the
 * case of ASCII letters, and in punctuation for a space or an underscore. So "Length (cm)" serves
 * for "length__cm_", which is what scikit-learn's exporter makes of it.
 */
rn_status rn_table_match_names(const cell_list *wanted, const cell_list *header, size_t *positions);

#endif
