/* The JSON reports that runnel/inspect.h describes. */
#ifndef RN_EXEC_REPORT_H
#define RN_EXEC_REPORT_H

#include "runtime/exec/executor.h"

/* The times of an executor's last run. NULL gives a report without nodes. */
void rn_text_append_profile(rn_text *text, const rn_executor *executor);

#endif
