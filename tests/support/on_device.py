"""Checking that graphs are right on a device, and that they really run there."""

import os

import numpy as np
from oracle import Checker

DEVICE = os.environ.get("RUNNEL_TEST_DEVICE", "opencl")
ON_DEVICE = ("--device", DEVICE)


class DeviceChecker(Checker):
    """A driver that checks kernels, such as Oclgrind, prints what it finds."""

    def command(self, *arguments):
        result = super().command(*arguments)
        assert result.returncode != 0 or not result.stderr, result.stderr[:4000]
        return result

    def run(self, *flags, configurations=(ON_DEVICE,)):
        super().run(*flags, configurations=configurations)

    def placement(self, graph, *flags):
        return self.info(graph, *ON_DEVICE, *flags)["device"]

    def whole(self, graph, **options):
        """The results hold, and no node is left to the CPU."""
        placement = self.placement(graph)
        assert (placement["regions"], placement["cpu_nodes"]) == (1, 0), placement
        self(graph, **options)

    def as_on_cpu(self, graph, **options):
        """The same, where ONNX leaves the results open, or ONNX Runtime has no kernel."""
        model, feeds, outputs = (self.folder / name for name in ("cpu.onnx", "in.npz", "out.npz"))
        model.write_bytes(graph.model().SerializeToString())
        np.savez(feeds, **graph.feeds)
        result = self.command("run", model, "-i", feeds, "-o", outputs)
        assert result.returncode == 0, result.stderr

        with np.load(outputs) as saved:
            self.whole(graph, expected=[saved[each.name] for each in graph.outputs], **options)
