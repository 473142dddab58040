/*
 * The private operator ScanWindows, which is how a stream runs any attention that has a limit. It
 * runs a body for each query, on that query and the window of keys that it can see.
 *
 * Input 0 holds the number of queries. The others have time as their first axis, and the body gets
 * a piece of each. The body gives one frame of the output, and the highest scores of its softmaxes.
 */
#ifndef RN_CONTROL_SCAN_WINDOWS_H
#define RN_CONTROL_SCAN_WINDOWS_H

#include <stdbool.h>
#include <stdint.h>

enum {
    RN_ALL_KEYS = -1,
    RN_MOST_WINDOWED_INPUTS = 24,
};

/* Queries go in chunks. Each sees the keys of its chunk, and so many before and after those. */
typedef struct {
    int64_t chunk;
    int64_t behind; /* or RN_ALL_KEYS */
    int64_t ahead;
} rn_key_window;

/* How far a key can be after a query that sees it. */
static inline int64_t rn_key_window_reach(rn_key_window window)
{
    return window.chunk - 1 + window.ahead;
}

typedef enum {
    RN_BY_QUERY, /* the body gets the query's frame */
    RN_BY_KEY,   /* and a frame for each key of the window */

    /* Frame n is for a key that is n - reach before the query. The body gets the last key first. */
    RN_BY_DISTANCE,
} rn_window_role;

enum {
    RN_WINDOW_RESULT,
    RN_WINDOW_PEAKS,
    RN_WINDOW_BODY_OUTPUTS,
};

typedef struct {
    rn_key_window window;

    /* The highest that a mask gives the keys outside the window: their score, or added to it. */
    double fill;
    bool fill_is_added;

    uint8_t roles[RN_MOST_WINDOWED_INPUTS]; /* from input 1 on */
} rn_scan_windows_params;

#endif
