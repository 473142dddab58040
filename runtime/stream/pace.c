/* Counting frames. */
#include "runtime/stream/pace.h"

#include <string.h>

size_t rn_position_size(const rn_route *route)
{
    size_t count = (size_t)(route->line_count + route->station_count) + route->model->output_count;
    return sizeof(rn_position) + count * sizeof(rn_counter);
}

void rn_position_start(const rn_route *route, rn_position *position)
{
    memset(position, 0, rn_position_size(route));
    position->length = route->least_length;

    for (size_t i = 0; i < route->setup->input_count; i++) {
        const rn_line *line = route->inlets[i].track.line;
        const rn_input_setup *input = &route->setup->inputs[i];
        rn_counter *counter = rn_line_counter(position, line);

        counter->total = line->is_whole ? 1 : RN_UNBOUNDED;
        if (input->role != RN_ROLE_STREAMED) {
            counter->count = line->is_whole ? 1 : input->shape.shape[input->axis];
        }
    }
    for (int i = 0; i < route->station_count; i++) {
        rn_station_set_total(route, position, &route->stations[i], route->stations[i].limit);
    }
}

void rn_position_reach(const rn_route *route, rn_position *position, int64_t frames)
{
    const rn_stream_sizes *sizes = &route->setup->sizes;
    int64_t length =
        sizes->modulus == 1 ? frames : rn_ceil_div(frames - sizes->remainder, sizes->modulus);
    position->length = RN_MAX(position->length, length);
}

void rn_station_set_count(const rn_route *route, rn_position *position, const rn_station *station,
                          int64_t count)
{
    rn_counter *counter = rn_station_counter(route, position, station);
    counter->count = count;

    for (int i = 0; i < station->output_count; i++) {
        const rn_line *line = station->outputs[i].line;
        if (line != NULL) {
            rn_line_counter(position, line)->count =
                line->is_whole ? count == counter->total : count;
        }
    }
}

void rn_station_set_total(const rn_route *route, rn_position *position, const rn_station *station,
                          int64_t total)
{
    rn_counter *counter = rn_station_counter(route, position, station);
    counter->total = total;

    for (int i = 0; i < station->output_count; i++) {
        const rn_line *line = station->outputs[i].line;
        if (line != NULL) {
            rn_line_counter(position, line)->total = line->is_whole ? 1 : total;
        }
    }

    /* What it carries is complete if it has made its last frame already. */
    rn_station_set_count(route, position, station, counter->count);
}

int64_t rn_formula_at_length(rn_dim formula, int64_t length)
{
    int64_t value = 0;
    rn_status status =
        rn_dim_evaluate(formula, &(const char *){RN_LENGTH_SYMBOL}, &length, 1, &value);
    return status == RN_OK ? value : RN_UNBOUNDED;
}

/* How many output frames an input allows that has `count` frames, and will have more. */
static int64_t allowed_by(const rn_reach *reach, int64_t count, int64_t length)
{
    if (reach->divisor == 0 || count < reach->wait_for) {
        return 0;
    }

    int64_t spare = (count - rn_shift_at_length(reach, length)) * reach->divisor - 1 - reach->high;
    if (reach->scale == 0) {
        return spare >= 0 ? RN_UNBOUNDED : 0;
    }
    return rn_frames_floor_div(spare, reach->scale) + 1;
}

bool rn_operand_blocks(rn_position *position, const rn_operand *operand)
{
    if (operand->track.line == NULL) {
        return false;
    }

    const rn_counter *supply = rn_line_counter(position, operand->track.line);
    return supply->count < supply->total &&
           allowed_by(&operand->reach, supply->count, position->length) <= 0;
}

int64_t rn_station_final(const rn_route *route, rn_position *position, const rn_station *station)
{
    const rn_timing *timing = &station->timing;
    int64_t total = rn_station_counter(route, position, station)->total;
    int64_t final = total;

    if (!position->has_ended && timing->waits_for_end) {
        return 0;
    }
    if (!position->has_ended && timing->may_end_early) {
        int64_t length = rn_at_length(timing->length, position->length);
        final = RN_MIN(final, length);
    }

    for (int i = 0; i < station->operand_count; i++) {
        const rn_operand *operand = &station->operands[i];
        if (operand->track.line == NULL) {
            continue;
        }

        const rn_counter *supply = rn_line_counter(position, operand->track.line);
        if (supply->count < supply->total) {
            int64_t allowed = allowed_by(&operand->reach, supply->count, position->length);
            final = RN_MIN(final, allowed);
        }
    }

    final = RN_MAX(final, 0);
    return timing->multiple == 1 || final == total ? final : final - final % timing->multiple;
}

int64_t rn_reach_width(const rn_reach *reach, int64_t count)
{
    int64_t distance = (count - 1) * reach->scale + reach->high - reach->low;
    return rn_ceil_div(distance, reach->divisor) + 1 + reach->wait_for + reach->keep_last;
}

static int64_t oldest_for(const rn_route *route, rn_position *position, const rn_operand *reader,
                          int64_t count)
{
    if (reader->station == NULL) {
        return rn_outlet_counter(route, position, reader->output)->count;
    }

    const rn_counter *progress = rn_station_counter(route, position, reader->station);
    if (progress->count == progress->total) {
        return count;
    }

    rn_span next = {progress->count, progress->count + 1};
    return rn_reach_span(&reader->reach, next, count, position->length).begin;
}

int64_t rn_line_oldest(const rn_route *route, rn_position *position, const rn_line *line)
{
    int64_t count = rn_line_counter(position, line)->count;
    int64_t oldest = count;

    for (const rn_operand *reader = line->readers; reader != NULL; reader = reader->next_reader) {
        int64_t needed = oldest_for(route, position, reader, count);
        oldest = RN_MIN(oldest, needed);
    }
    return RN_MAX(oldest, 0);
}
