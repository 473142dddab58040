/*
 * Teams of work items that go along sequences. Whichever way the sequences lie, neighbouring items
 * read neighbouring elements: along a row they are of one team, and across columns of several.
 */

typedef struct {
    int sequence;
    int part;
    bool exists; /* the last group may have teams to spare, which must still meet its barriers */
    int member;
    int spacing; /* between the team's members in the work-group */

    /* The member's elements are at start + i * inner, for i from `first` up to `end`. */
    int start;
    int first;
    int end;
} team;

team join_team(ocl_sequences sequences)
{
    const int item = get_local_id(0);
    const int teams = GROUP / sequences.team_size;
    const bool is_along_rows = sequences.inner == 1;

    team own;
    own.member = is_along_rows ? item % sequences.team_size : item / teams;
    own.spacing = is_along_rows ? 1 : teams;

    int place =
        get_group_id(0) * teams + (is_along_rows ? item / sequences.team_size : item % teams);
    own.sequence = take(&place, sequences.count);
    own.part = place;
    own.exists = own.part < sequences.parts;

    own.start = own.sequence / sequences.inner * sequences.length * sequences.inner +
                own.sequence % sequences.inner;
    own.first = own.exists ? own.part * sequences.part_length + own.member : 0;
    own.end = own.exists ? min((own.part + 1) * sequences.part_length, sequences.length) : 0;
    return own;
}

/* Gives every member the sum of the team's numbers, or else the largest that is not NaN. */
float share(local float *numbers, team own, int team_size, float number, bool wants_largest)
{
    const int item = get_local_id(0);
    numbers[item] = number;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int distance = team_size / 2; distance > 0; distance /= 2) {
        if (own.member < distance) {
            const float other = numbers[item + distance * own.spacing];
            numbers[item] = wants_largest ? fmax(numbers[item], other) : numbers[item] + other;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    const float result = numbers[item - own.member * own.spacing];
    barrier(CLK_LOCAL_MEM_FENCE);
    return result;
}
