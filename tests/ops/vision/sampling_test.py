"""GridSample, AffineGrid, RoiAlign, MaxRoiPool and DeformConv."""

import numpy as np
import pytest
from oracle import specified
from seeded import SeededGraph
from streams import check_stream

WILD = np.float32([np.nan, np.inf, -np.inf, 3e38, -3e38, 1e10, -1e10, 0])


@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
def test_grids_sample_images_of_any_rank(check, padding):
    for seed in range(60):
        g = SeededGraph((16, 20)[seed % 2], seed)
        rank = 2 if g.opset == 16 else g.pick(1, 2, 3)
        mode = g.pick(
            "nearest", *(("bi" if g.opset == 16 else "") + m for m in ("linear", "cubic"))
        )
        is_in_runtime = rank == 2 or (rank == 3 and mode != "cubic")
        image = g.random(2, g.pick(1, 3), *g.sizes(rank, 2, 6))
        grid = g.random(2, *g.sizes(rank, 1, g.pick(3, 40) if rank == 2 else 2), rank)
        if not is_in_runtime and padding == "border":
            # Beyond the border, the reference's cubic is not that of PyTorch and ONNX Runtime.
            grid = grid.clip(-1, 1)

        attrs = {"mode": mode, "padding_mode": padding, "align_corners": g.pick(0, 1)}
        g.output(g.GridSample(g.operand(image), g.operand(grid), **attrs))
        check.add(g, expected=None if is_in_runtime else specified(g), atol=1e-4)
    check.run()


def test_affine_grids_map_two_or_three_axes(check):
    for seed in range(30):
        g = SeededGraph(20, seed)
        rank = g.pick(2, 3)
        theta, size = g.random(2, rank, rank + 1), [2, 3, *g.sizes(rank, 2, 20)]
        check.add(
            g.output(g.AffineGrid(g.operand(theta), g.operand(size), align_corners=g.pick(0, 1)))
        )
    check.run()


def test_a_video_is_warped_frame_by_frame(shell):
    g = SeededGraph(20)
    frames = g.input(g.random(20, 2, 4, 5), ["time", 2, 4, 5])
    grid = g.AffineGrid(g.input(g.random(20, 2, 3), ["time", 2, 3]), g.Shape(frames))
    check_stream(shell, g.output(g.GridSample(frames, grid)))


def test_regions_are_aligned(check):
    for seed in range(120):
        g = SeededGraph((10, 16, 16)[seed % 3], seed)
        count = g.pick(0, 1, 9)
        corners = np.sort(g.random(count, 2, 2) * g.pick(3, 30) + 4, 1).reshape(count, 4)
        operands = [
            g.random(2, g.pick(1, 30), *g.sizes(2, 1, 12)),
            corners,
            g.rng.integers(0, 2, count),
        ]
        attrs = {
            "mode": g.pick("avg", "max"),
            "output_height": g.pick(1, 3, 7),
            "output_width": g.pick(1, 4),
            "sampling_ratio": g.pick(0, 1, 2),
            "spatial_scale": g.pick(1.0, 0.25),
        }
        if g.opset == 16:
            attrs["coordinate_transformation_mode"] = g.pick("half_pixel", "output_half_pixel")
        check.add(g.output(g.RoiAlign(*map(g.operand, operands), **attrs)))
    check.run()


def test_regions_are_max_pooled(check):
    for seed in range(40):
        g = SeededGraph(seed=seed)
        regions = np.float32(np.c_[g.sizes(6, 0, 1), g.random(6, 4) * 8 + 5])
        operands = map(g.operand, [g.random(2, 3, *g.sizes(2, 1, 12)), regions])
        check.add(
            g.output(
                g.MaxRoiPool(*operands, pooled_shape=g.sizes(2), spatial_scale=g.pick(1.0, 0.5))
            )
        )
    check.run()


def test_taps_are_moved_and_masked(check):
    for seed in range(40):
        g = SeededGraph(19, seed)
        group, offset_group = g.pick(1, 2), g.pick(1, 2, 4)
        kernel, strides, dilations = (np.array(g.sizes(2, 1, 3)) for _ in range(3))
        sizes, pads = g.sizes(2, 7, 12), g.sizes(4, 0, 2)
        output = (np.add(sizes, pads[:2]) + pads[2:] - dilations * (kernel - 1) - 1) // strides + 1
        moves = offset_group * kernel.prod()

        operands = [
            g.random(2, 4, *sizes),
            g.random(6, 4 // group, *kernel),
            2 * g.random(2, 2 * moves, *output),
            g.random(6),
            g.random(2, moves, *output),
        ]
        attrs = {"strides": strides, "dilations": dilations, "pads": pads}
        g.output(
            g.DeformConv(
                *map(g.operand, operands[: g.pick(3, 4, 5)]),
                group=group,
                offset_group=offset_group,
                **attrs,
            )
        )
        check.add(g, atol=1e-4)
    check.run()


def test_coordinates_of_any_size_read_only_the_image(check):
    g = SeededGraph(20)
    image = g.input(np.zeros((1, 1, 3, 3), np.float32))
    corners = g.rng.choice(WILD, (200, 4))
    for mode in ("linear", "nearest", "cubic"):
        g.output(g.GridSample(image, corners.reshape(1, 20, 20, 2), mode=mode))
    for ratio in (0, 2):
        g.output(g.RoiAlign(image, corners, [0] * 200, sampling_ratio=ratio))
    g.output(g.MaxRoiPool(image, np.pad(corners, [(0, 0), (1, 0)]), pooled_shape=[1, 1]))

    shapes = [(1, 1, 20, 20)] * 3 + [(200, 1, 1, 1)] * 3
    check(g, expected=[np.zeros(shape, np.float32) for shape in shapes])


@pytest.mark.parametrize("image", [-1, 2])
def test_a_region_outside_the_batch_is_refused(check, image):
    g = SeededGraph()
    g.output(g.RoiAlign(g.input(g.random(2, 1, 3, 3)), g.random(1, 4), g.input([image])))
    check.refuses(g, f"is in image {image}")


def test_channels_that_share_their_terms_are_sampled_like_the_rest(check):
    g = SeededGraph()
    image = g.input(g.random(2, 11, 9, 8))
    g.output(g.GridSample(image, g.input(g.random(2, 5, 6, 2))))

    regions = np.float32([[0, 1, 6, 7], [2.5, 0, 4, 3], [-1, 3, 9, 10]])
    g.output(g.RoiAlign(image, regions, np.int64([1, 0, 1]), output_height=3, output_width=2))
    check(g)
