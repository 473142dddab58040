"""Values that bodies change where they lie, and the strings and items that turns drop."""

import numpy as np
import pytest
from graphs import Graph, Sequence, strings
from seeded import SeededGraph

ROWS = 6


def start_body(g, count, like):
    """A Loop's body with its condition put out, the turn's number, and the states."""
    body = g.body()
    turn, condition = body.input(np.int64(0)), body.input(np.True_)
    body.output(body.Identity(condition))
    states = [body.input(like, [None] * like.ndim) for _ in range(count)]
    return body, turn, states


class RandomBody:
    """Draws steps on tables of at least ROWS rows. Any value may be read again after any step."""

    def __init__(self, root, width):
        self.root = root
        self.like = np.zeros((ROWS, width), np.float32)

    def index(self, g, turn):
        """A list of one row's number, which is a constant or depends on data."""
        fixed = self.root.sizes(1, 0, ROWS - 1)
        return fixed if self.root.pick(0, 1) else g.Mod(g.Add(turn, fixed), [ROWS])

    def row(self, g, turn, table):
        index = self.index(g, turn)
        if self.root.pick(0, 1):
            return g.Gather(table, index)
        return g.Slice(table, index, g.Add(index, [1]), [0])

    def step(self, g, turn, tables, rows, depth):
        pick = self.root.pick
        table = pick(*tables, tables[-1], tables[-1])
        rows.append(self.row(g, turn, pick(*tables)))
        row = g.Add(pick(*rows), 1.0) if pick(0, 1) else pick(*rows)

        match pick(
            "scatter", "scatter", "append", "negate", "view", *["if", "loop", "scan"] * depth
        ):
            case "scatter":
                return [g.ScatterND(table, g.Unsqueeze(self.index(g, turn), [0]), row)]
            case "append":
                return [g.Concat(table, row, axis=0)]
            case "negate":
                return [g.Neg(table)]
            case "view":
                return [g.Slice(table, [pick(-ROWS, -ROWS - 1, 0)], [2**31 - 1], [0])]
            case "if":
                return self.branch(g, turn, tables, rows, depth - 1)
            case "loop":
                return self.loop(g, pick(turn, 0, 2), tables, depth - 1)
        return self.scan(g, table, row)

    def fill(self, g, turn, tables, rows, depth):
        """Gives the body two results."""
        tables, rows = list(tables), list(rows)
        for _ in range(self.root.pick(0, 1, 2, 4)):
            tables += self.step(g, turn, tables, rows, depth)
        results = [self.root.pick(tables[-1], *tables), self.root.pick(*tables)]
        return g.output(*map(g.Identity, results)), rows

    def branch(self, g, turn, tables, rows, depth):
        deciding = self.root.pick(turn, g.Size(g.Gather(tables[0], 0, axis=1)))
        condition = g.Equal(g.Mod(deciding, 2), 0)
        one, other = (self.fill(g.body(), turn, tables, rows, depth)[0] for _ in range(2))
        return g.If(condition, then_branch=one, else_branch=other, outputs=2)

    def loop(self, g, count, tables, depth):
        body, turn, states = start_body(g, 2, self.like)
        captured = [self.root.pick(*tables)] * self.root.pick(0, 0, 1)
        _, rows = self.fill(body, turn, [*captured, *states], [], depth)
        body.output(body.Neg(self.root.pick(*rows)) if rows else body.Gather(states[0], [0]))

        initial = [self.root.pick(*tables), tables[-1]]
        *results, self.stacked = g.Loop(count, None, *initial, body=body, outputs=3)
        return results

    def scan(self, g, table, row):
        body = g.body()
        state, number = body.input(self.like, [None, None]), body.input(np.int64([[0]]))
        updates = body.Add(body.Gather(state, [1]), row)
        body.output(body.ScatterND(state, number, updates))
        return [g.Scan(table, np.int64([[[1]], [[4]], [[0]]]), body=body, num_scan_inputs=1)]


@pytest.mark.parametrize("width", [3, 700])
def test_random_nests_of_scatters_and_appends_match_onnx_runtime(check, width):
    for seed in range(120 if width == 3 else 40):
        g = SeededGraph(seed=seed)
        tables = [g.operand(g.random(ROWS, width)), g.Neg(g.input(g.random(ROWS, width)))]
        draw = RandomBody(g, width)
        results = draw.loop(g, g.input(np.int64(5)), tables, depth=2)
        g.output(*results, draw.stacked, g.Neg(tables[1]))
        check.add(g, also=[list(g.feeds.values())])
    check.run()


def sequence_body(g):
    body, turn, _ = start_body(g, 0, None)
    return body, turn, body.container(Sequence([np.float32([0])]))


def test_a_sequence_keeps_its_items_while_a_copy_is_changed(check):
    g = Graph()
    body, turn, items = sequence_body(g)
    number = body.Cast(body.Unsqueeze(turn, [0]), to=1)
    longer = body.SequenceInsert(body.SequenceInsert(items, number), body.Neg(number), 1)
    other = body.SequenceInsert(body.SequenceErase(items), body.Add(number, 0.5))
    shorter = body.SequenceErase(longer, body.Mod(turn, 2))
    body.output(shorter, body.SequenceAt(other, -1), body.SequenceAt(longer, -1))

    first = g.SequenceConstruct(g.input(np.float32([7])))
    check(g.output(*g.Loop(40, None, first, body=body, outputs=3), first))


def run_in_little_memory(check):
    """Each of these tests makes and drops far more than this."""
    check.run("--memory-limit", "8M")


def test_a_loop_frees_dropped_items_and_keeps_the_others(check):
    g = Graph()
    x = g.input(g.random(10_000))
    body, turn, window = sequence_body(g)
    history = body.container(Sequence([np.float32([0])]))
    newest = body.Add(body.SequenceAt(window, -1), 1.0)
    body.output(body.SequenceErase(body.SequenceInsert(window, newest), 0))
    body.output(body.SequenceInsert(history, body.Gather(newest, body.Unsqueeze(turn, [0]))))

    first = g.SequenceConstruct(x, g.Neg(x))
    window, history = g.Loop(1000, None, first, g.SequenceEmpty(), body=body, outputs=2)
    check.add(g.output(window, g.ConcatFromSequence(history, axis=0), first))
    run_in_little_memory(check)


@pytest.mark.parametrize("op", ["Loop", "Scan"])
def test_dropped_strings_are_freed_and_stacked_ones_kept(check, op):
    g = Graph()
    long_text, empty = g.input(strings(["x" * 50_000])), strings([""])
    if op == "Loop":
        body, turn, [last] = start_body(g, 1, empty)
    else:
        body = g.body()
        last, turn = body.input(empty), body.input(np.int64(0))

    number = body.Cast(turn, to=8)
    text = body.StringConcat(long_text, number)
    body.output(text, number, body.Equal(last, text))

    if op == "Loop":
        g.output(*g.Loop(500, None, empty, body=body, outputs=3))
    else:
        g.output(*g.Scan(empty, np.arange(500), body=body, num_scan_inputs=1, outputs=3))

    numbers = strings([str(turn) for turn in range(500)])
    check.add(g, expected=[strings(["x" * 50_000 + "499"]), numbers, np.zeros((500, 1), bool)])
    run_in_little_memory(check)


def test_an_outer_loop_frees_what_an_inner_one_leaves(check):
    g = Graph()
    outer, _, items = sequence_body(g)
    inner, _, inner_items = sequence_body(outer)
    inner.output(inner.SequenceConstruct(inner.Add(inner.SequenceAt(inner_items, 0), 1.0)))
    outer.output(outer.Loop(5, None, items, body=inner))

    check.add(
        g.output(g.Loop(300, None, g.SequenceConstruct(g.input(g.random(10_000))), body=outer))
    )
    run_in_little_memory(check)


def test_a_map_frees_what_its_body_drops(check):
    g = Graph()
    body = g.body()
    wide = body.Expand(body.input(np.float32([0])), [10_000])
    body.output(body.ReduceMax(body.SequenceAt(body.SequenceConstruct(wide, wide), 1)))

    x = g.random(300)
    mapped = g.SequenceMap(g.SplitToSequence(g.input(x)), body=body)
    check.add(g.output(g.ConcatFromSequence(mapped, axis=0)), expected=[x])
    run_in_little_memory(check)
