/* Takes the place of unicode.c in a build that leaves out PCRE2. */
#include "ops/text/regex/unicode.h"

static rn_status refuse(void)
{
    return RN_FAIL(RN_UNSUPPORTED, "it needs the PCRE2 library, which this build leaves out; "
                                   "build with RUNNEL_PCRE2 set to load or link");
}

rn_status rn_unicode_class(rn_unicode *unicode, rn_string name, const rn_char_set **set)
{
    (void)unicode;
    (void)name;
    *set = NULL;
    return refuse();
}

rn_status rn_unicode_add_cases(rn_unicode *unicode, rn_char_set *set)
{
    (void)unicode;
    (void)set;
    return refuse();
}
