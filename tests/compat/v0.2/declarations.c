/* What this release adds for programs to compile against. The headers must agree with it. */
#include <runnel/runnel.h>

/* NOLINTBEGIN(readability-redundant-declaration) */

size_t rn_model_file_count(const rn_model *model);
const char *rn_model_file(const rn_model *model, size_t index);

/* NOLINTEND(readability-redundant-declaration) */
