/* Takes the place of letter_case.c in a build that leaves out utf8proc. */
#include "ops/text/letter_case.h"

rn_status rn_case_require(void)
{
    return RN_FAIL(RN_UNSUPPORTED, "it needs the utf8proc library, which this build leaves out; "
                                   "build with RUNNEL_UTF8PROC set to load or link");
}

rn_status rn_case_apply(rn_string *text, rn_case_change change, rn_arena *arena)
{
    (void)text;
    (void)arena;
    return change == RN_KEEP_CASE ? RN_OK : rn_case_require();
}
