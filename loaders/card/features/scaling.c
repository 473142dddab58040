/* The second half of a front end: the logarithm, normalizing, stacking and stored statistics. */
#include "loaders/card/features/emit.h"
#include "loaders/card/features/ends.h"
#include "loaders/card/features/sizes.h"
#include "loaders/card/features/statistics.h"

#include <inttypes.h>
#include <math.h>

/* What keeps silence from a division by zero in wav2vec 2.0, and in NeMo. */
#define VARIANCE_GUARD 1e-7
#define DEVIATION_GUARD 1e-5

enum {
    BINS_AXIS = 2
};

static const rn_wire *take_log(rn_builder *builder, const rn_features_section *section,
                               const rn_wire *bands)
{
    if (section->log_offset != 0) {
        bands = APPLY("Add", bands, FLOAT(section->log_offset));
    }
    bands = APPLY("Log", APPLY("Max", bands, FLOAT(section->floor)));
    if (section->log == RN_LOG_NATURAL) {
        return bands;
    }

    double decibels = section->spectrum == RN_SPECTRUM_MAGNITUDE ? 20 : 10;
    return APPLY("Mul", bands, FLOAT((section->log == RN_LOG_DECIBELS ? decibels : 1) / M_LN10));
}

static const rn_wire *limit_range(rn_builder *builder, const rn_wire *bands, double range)
{
    const rn_wire *peak = APPLY("ReduceMax", bands, INTS(TIME_AXIS, BINS_AXIS));
    return APPLY("Max", bands, APPLY("Sub", peak, FLOAT(range)));
}

static const rn_wire *normalize(rn_builder *builder, rn_normalizing manner, const rn_wire *bands)
{
    const rn_wire *centred = APPLY("Sub", bands, APPLY("ReduceMean", bands, INTS(TIME_AXIS)));
    if (manner == RN_NORMALIZE_MEAN) {
        return centred;
    }

    const rn_wire *squares = APPLY("Mul", centred, centred);
    if (manner == RN_NORMALIZE_VARIANCE) {
        const rn_wire *variance = APPLY("ReduceMean", squares, INTS(TIME_AXIS));
        return APPLY("Div", centred, APPLY("Sqrt", APPLY("Add", variance, FLOAT(VARIANCE_GUARD))));
    }

    const rn_wire *others = APPLY("Sub", rn_emit_length(builder, bands), INT(1));
    const rn_wire *divisor = APPLY("CastLike", APPLY("Max", others, INT(1)), bands);
    const rn_wire *variance = APPLY("Div", APPLY("ReduceSum", squares, INTS(TIME_AXIS)), divisor);
    return APPLY("Div", centred, APPLY("Add", APPLY("Sqrt", variance), FLOAT(DEVIATION_GUARD)));
}

/* Each frame of the result is centred on one of the bands. The first and the last are repeated. */
static const rn_wire *stack(rn_builder *builder, const rn_features_section *section,
                            const rn_wire *bands)
{
    int64_t before = (section->stack - 1) / 2;
    bands = rn_emit_padding(builder, bands, before, section->stack - 1 - before, "edge");
    bands = rn_emit_windows(builder, bands, section->stack, section->stack_hop);
    return APPLY("Reshape", bands, INTS(0, 0, rn_features_bins(section)));
}

static double listed_entry(const void *context, int64_t index)
{
    return ((const rn_real_list *)context)->at[index];
}

static rn_status apply_to_bins(rn_builder *builder, const char *operator, rn_real_list numbers,
                               const rn_wire **wire)
{
    if (numbers.count > 0) {
        const rn_wire *table = NULL;
        rn_ints shape = RN_INTS((int64_t)numbers.count, 1);
        STATUS_TRY(rn_emit_table(builder, shape, listed_entry, &numbers, &table));
        *wire = APPLY(operator, * wire, table);
    }
    return RN_OK;
}

static rn_status standardize(rn_builder *builder, rn_real_list mean, rn_real_list std,
                             const rn_wire **wire)
{
    STATUS_TRY(apply_to_bins(builder, "Sub", mean, wire));
    return apply_to_bins(builder, "Div", std, wire);
}

static rn_status apply_statistics(rn_builder *builder, const rn_features_section *section,
                                  const rn_wire **wire)
{
    bin_statistics stored;
    rn_status status = rn_statistics_read(section->statistics, &stored);

    if (status == RN_OK && stored.count != (size_t)rn_features_bins(section)) {
        status = STATUS_FAIL(RN_INVALID_MODEL,
                             "%s: it is for %zu bins, but the features have %" PRId64
                             ": check \"mels\" and \"stack\"",
                             section->statistics, stored.count, rn_features_bins(section));
    }
    if (status == RN_OK) {
        status = standardize(builder, (rn_real_list){stored.means, stored.count},
                             (rn_real_list){stored.deviations, stored.count}, wire);
    }

    rn_statistics_release(&stored);
    return status;
}

rn_status rn_emit_scaling(rn_builder *builder, const rn_features_section *section,
                          const rn_wire **wire)
{
    if (section->log != RN_LOG_NONE) {
        *wire = take_log(builder, section, *wire);
    }
    if (section->range > 0) {
        *wire = limit_range(builder, *wire, section->range);
    }
    if (section->normalizing != RN_NORMALIZE_NONE) {
        *wire = normalize(builder, section->normalizing, *wire);
    }
    if (section->stack > 0) {
        *wire = stack(builder, section, *wire);
    }
    if (section->frames > 0) {
        *wire = rn_emit_fit(builder, *wire, section->frames);
    }
    if (section->spectrum != RN_SPECTRUM_COMPLEX) {
        *wire = APPLY("Unsqueeze", *wire, INTS(-1));
    }

    STATUS_TRY(section->statistics != NULL ? apply_statistics(builder, section, wire) : RN_OK);
    return standardize(builder, section->mean, section->std, wire);
}
