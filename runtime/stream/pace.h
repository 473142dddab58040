/* Counting frames: where a stream stands, what is final, and what must be kept. All is absolute. */
#ifndef RN_STREAM_PACE_H
#define RN_STREAM_PACE_H

#include "runtime/stream/route.h"

/* A place in a signal that is past every start-up effect. */
enum {
    RN_FAR = 1 << 24
};

typedef struct {
    int64_t count; /* frames made so far */
    int64_t total; /* frames that there will be, or RN_UNBOUNDED while that is not known */
    int64_t base;  /* a line's: the frame at the start of its buffer */
} rn_counter;

/* The start of a stream's state. It holds no pointers. */
typedef struct {
    int64_t length; /* the least that the length symbol can still be */
    bool has_ended;
    rn_status failure;
    rn_counter counters[]; /* of the lines, then the stations, then the outlets */
} rn_position;

size_t rn_position_size(const rn_route *route);

/* Sets a position to the start of a signal. */
void rn_position_start(const rn_route *route, rn_position *position);

static inline rn_counter *rn_line_counter(rn_position *position, const rn_line *line)
{
    return &position->counters[line->id];
}

static inline rn_counter *rn_station_counter(const rn_route *route, rn_position *position,
                                             const rn_station *station)
{
    return &position->counters[route->line_count + station->id];
}

static inline rn_counter *rn_outlet_counter(const rn_route *route, rn_position *position,
                                            size_t output)
{
    return &position->counters[(size_t)(route->line_count + route->station_count) + output];
}

/* Notes that the signal has at least this many frames. */
void rn_position_reach(const rn_route *route, rn_position *position, int64_t frames);

/* Sets how many frames a station, and so each of its lines, has made or will make. */
void rn_station_set_count(const rn_route *route, rn_position *position, const rn_station *station,
                          int64_t count);
void rn_station_set_total(const rn_route *route, rn_position *position, const rn_station *station,
                          int64_t total);

/* A formula of the length symbol; RN_UNBOUNDED if it overflows or has no value. */
int64_t rn_formula_at_length(rn_dim formula, int64_t length);

static inline int64_t rn_at_length(rn_dim formula, int64_t length)
{
    return rn_dim_is_int(formula) ? formula.constant : rn_formula_at_length(formula, length);
}

/* A shift that has no value at this length lies past any signal, but can still be added to. */
static inline int64_t rn_shift_at_length(const rn_reach *reach, int64_t length)
{
    const int64_t farthest = INT64_MAX / 4;
    return rn_clamp(rn_at_length(reach->shift, length), -farthest, farthest);
}

/* Division is slow next to the rest of a one-frame push, and mostly by 1. */
static inline int64_t rn_frames_floor_div(int64_t dividend, int64_t divisor)
{
    return divisor == 1 ? dividend : rn_floor_div(dividend, divisor);
}

/* How many frames of a station's output, counted from the start, its inputs have made final. */
int64_t rn_station_final(const rn_route *route, rn_position *position, const rn_station *station);

/* Whether an operand holds back all of its station's frames, until enough of the signal has come.
 */
bool rn_operand_blocks(rn_position *position, const rn_operand *operand);

typedef struct {
    int64_t begin;
    int64_t end;
} rn_span;

/* The frames of an input with `count` so far that `segment` reads, before any is cut off. */
static inline rn_span rn_reach_span(const rn_reach *reach, rn_span segment, int64_t count,
                                    int64_t length)
{
    int64_t shift = rn_shift_at_length(reach, length);
    rn_span span = {
        rn_frames_floor_div(segment.begin * reach->scale + reach->low, reach->divisor) + shift,
        rn_frames_floor_div((segment.end - 1) * reach->scale + reach->high, reach->divisor) +
            shift + 1,
    };

    if (reach->from_start) {
        span.begin = 0;
    }
    if (reach->keep_last > 0) {
        span.begin = RN_MIN(span.begin, count - reach->keep_last);
    }
    if (reach->wait_for > 0) {
        span.end = RN_MAX(span.end, reach->wait_for);
    }
    return span;
}

/* The most frames that a segment of `count` reads, wherever it is, but for `from_start`. */
int64_t rn_reach_width(const rn_reach *reach, int64_t count);

/* The oldest frame that any reader still needs, which is at most the line's count. */
int64_t rn_line_oldest(const rn_route *route, rn_position *position, const rn_line *line);

#endif
