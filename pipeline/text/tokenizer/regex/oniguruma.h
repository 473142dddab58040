/* From the regular expressions of a tokenizer.json, which are Oniguruma's, to PCRE2's. */
#ifndef RN_TOKENIZER_ONIGURUMA_H
#define RN_TOKENIZER_ONIGURUMA_H

#include "pipeline/text/tokenizer/traced_text.h"

/*
 * Appends a pattern for PCRE2_UTF and PCRE2_MULTILINE that matches the same, and has a callout
 * after each repeat and each group. A NUL must follow the expression. Syntax that has no exact
 * translation fails with RN_UNSUPPORTED.
 */
rn_status rn_translate_oniguruma(rn_string expression, traced_text *pattern);

#endif
