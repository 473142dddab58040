/*
 * What every program starts with. The host defines SIDE.
 *
 * A launch is a row of work-groups of SIDE x SIDE work items. Each operand comes as a buffer and
 * the element at which it starts there, and one that is absent as a null buffer.
 */
#define GROUP (SIDE * SIDE)
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void

int pieces(int size, int piece)
{
    return (size + piece - 1) / piece;
}

/* Takes the fastest coordinate off a place in row-major order. */
int take(int *place, int size)
{
    const int coordinate = *place % size;
    *place /= size;
    return coordinate;
}

/* Where an element of a walk through two operands lies in each. */
int2 locate(global const int *table, int rank, int place)
{
    int2 places = 0;
    for (int axis = rank - 1; axis > 0; axis--) {
        global const int *entry = table + 3 * axis;
        places += take(&place, entry[0]) * (int2)(entry[1], entry[2]);
    }
    return places + place * (int2)(table[1], table[2]);
}

/* A sum whose error does not grow with its length, as Kahan has it. */
typedef struct {
    float sum;
    float excess;
} long_sum;

void add_to(long_sum *total, float term)
{
    const float corrected = term - total->excess;
    const float sum = total->sum + corrected;
    total->excess = isfinite(sum) ? (sum - total->sum) - corrected : 0.0f;
    total->sum = sum;
}
