/* A stream plan, described for freezing. The frozen one is only run, and so keeps no names. */
#ifndef RN_STREAM_PLAN_FROZEN_H
#define RN_STREAM_PLAN_FROZEN_H

#include "runtime/base/members.h"

extern const rn_type rn_stream_plan_type;

#endif
