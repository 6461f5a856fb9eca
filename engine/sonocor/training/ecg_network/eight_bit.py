"""The two networks that read the signal, rewritten to count in bytes, which is twice as quick.

ONNX Runtime's own quantiser gains little here, as it leaves the fusing of leads to slow kernels.
The first layer, the trust in each lead and most logits stay in floats.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from sonocor.classifiers.network import Floats
from sonocor.core.files import replacing
from sonocor.ecg.network.conditioning import TICK
from sonocor.ecg.network.logits import FRAME
from sonocor.formats.recording import MAX_ARRAY_LEADS
from sonocor.training.ecg_network.byte_ranges import Range, Ranges
from sonocor.training.ecg_network.graphs import Graph, Step

_MOST_WEIGHT = 63
"""Seven bits: with eight, a processor without VNNI overflows as it adds pairs of products."""
_QUICK_WIDTH = 32
"""A convolution with fewer outputs than this is no quicker."""
_RUNTIME = "com.microsoft"
"""The domain of ONNX Runtime's own operators."""

Bytes = tuple[str, Range]
Whole = NDArray[np.integer]


def write_in_bytes(sources: Sequence[Path], signals: Floats, targets: Sequence[Path]) -> None:
    """`sources` are the first and the rhythm network, and `signals` windows by leads by samples."""
    signals = np.concatenate([np.zeros_like(signals[:1]), signals])
    first = Graph.of(sources[0], {"input": signals}, "first")
    second = Graph.of(sources[1], first.seen, "second")
    ranges, passed = Ranges([first, second]), second.inputs[1:]
    for graph, target in zip((first, second), targets, strict=True):
        with replacing(target) as partial:
            onnx.save(_Rewriter(graph, ranges, passed).model(), partial, "protobuf")


class _Rewriter:
    """Each old tensor is kept as it was, or with its channels last, in floats or in bytes.

    Those that are `passed` from one network to the other go in bytes.
    """

    def __init__(self, graph: Graph, ranges: Ranges, passed: list[str]) -> None:
        self.graph, self.ranges, self.passed = graph, ranges, passed
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.floats: dict[str, str] = {}
        self.bytes = {
            name: (name, ranges.of_features(name)) for name in passed if name in graph.inputs
        }

    def model(self) -> onnx.ModelProto:
        for step in self.graph.steps:
            if step.output not in self.bytes:  # a convolution does its own Relu
                self._rewrite(step)
        for name in self.passed:
            if name in self.graph.outputs:
                self._add("Identity", self.bytes[name][0], name=name)
        inputs, outputs = (
            [
                helper.make_tensor_value_info(
                    name, TensorProto.UINT8 if name in self.passed else TensorProto.FLOAT, None
                )
                for name in names
            ]
            for names in (self.graph.inputs, self.graph.outputs)
        )
        graph = helper.make_graph(self.nodes, "in bytes", inputs, outputs, self.constants)
        sets = [helper.make_opsetid("", 20), helper.make_opsetid(_RUNTIME, 1)]
        return helper.make_model(graph, opset_imports=sets, ir_version=9)

    def _rewrite(self, step: Step) -> None:
        source, output = step.tensors[0], step.output
        match step.kind:
            case "Conv" if step.inputs[1].shape[1] <= 2:
                self._first_layer(step)
            case "Conv":
                self._convolution(step)
            case "Add":
                self.bytes[output] = self._paired("QLinearAdd", step, output)
            case "Mul" if source in self.bytes:
                fused = self.graph.after(step)
                like = fused.output if fused.kind == "ReduceSum" else output
                self.bytes[output] = self._paired("QLinearMul", step, like)
            case "Resize":
                name, span = self._in_bytes(source)
                times = [1, 1, 1, int(step.inputs[2][-1]), 1]
                name = self._add("Expand", self._add("Unsqueeze", name, [3]), times)
                self.bytes[output] = self._add("Reshape", name, [0, 0, -1, len(span.shares)]), span
            case "ReduceSum" | "ReduceMax":
                self._over_leads(step)
            case "Gather" if source in self.bytes or source in self.floats:
                name = self._add("Transpose", self._in_floats(source), perm=[0, 3, 1, 2])
                self._add("Gather", name, step.inputs[1], name=output, **step.options)
            case _ if source in self.floats:
                inputs = (self.floats[x] if isinstance(x, str) else x for x in step.inputs)
                self.floats[output] = self._add(step.kind, *inputs, **step.options)
            case _:
                self._add(step.kind, *step.inputs, name=output, **step.options)

    def _first_layer(self, step: Step) -> None:
        """In floats, as a byte is too coarse for both a P wave and an artefact."""
        signal, weights, bias = step.inputs
        output = self.graph.after(step).output
        span = self.ranges.of_features(output)
        weights, bias = weights / span.shares[:, None, None, None], bias / span.shares
        name = self._add("Conv", signal, weights, bias, **step.options)
        name = self._add("Transpose", name, perm=[0, 2, 3, 1])
        self.bytes[output] = self._add("QuantizeLinear", name, *span.operands), span

    def _convolution(self, step: Step) -> None:
        source, exact, bias = step.inputs
        (name, given), after = self.bytes[source], self.graph.after(step)
        output = after.output if after.kind == "Relu" else step.output
        logits = after.kind in ("Gather", "Clip", "Sigmoid")
        span = (self.ranges.of_logits if logits else self.ranges.of_features)(output)

        exact = exact * given.shares[:, None, None] / span.shares[:, None, None, None]
        steps = np.abs(exact).max(axis=(1, 2, 3)).clip(1e-6) / _MOST_WEIGHT
        weights = np.round(exact / steps[:, None, None, None]).astype(np.int8)
        lost = (exact - weights * steps[:, None, None, None]).sum(axis=(2, 3))
        bias = bias / span.shares + lost @ (self.graph.at_rest(source) / given.shares)

        if logits and weights.shape[3] == 1:
            operands = name, weights[:, :, 0, 0].T, given.step, steps, given.zero, "", bias
            self.floats[output] = self._add("MatMulIntegerToFloat", *operands, domain=_RUNTIME)
        else:
            bias = np.round(bias / steps / given.step).astype(np.int32)
            self.bytes[output] = self._convolved(step, weights, steps, bias, span), span

    def _convolved(
        self, step: Step, weights: Whole, steps: Floats, bias: Whole, span: Range
    ) -> str:
        """A narrow layer works out several instants at a step, as if they were more channels."""
        name, given = self.bytes[step.tensors[0]]
        at_once = min(max(_QUICK_WIDTH // len(weights), 1), TICK // FRAME)
        shifts = [[(0, 0)] * 3 + [(lag, at_once - 1 - lag)] for lag in range(at_once)]
        weights = np.concatenate([np.pad(weights, shift) for shift in shifts])
        kernel = weights, np.tile(steps, at_once), np.zeros(len(weights), np.int8)
        strides = [1, at_once * step.options["strides"][1]]
        options = {**step.options, "kernel_shape": weights.shape[2:], "strides": strides}
        operands = name, *given.operands, *kernel, *span.operands, np.tile(bias, at_once)
        name = self._add("QLinearConv", *operands, domain=_RUNTIME, channels_last=1, **options)
        return self._add("Reshape", name, [0, 0, -1, len(steps)])

    def _paired(self, kind: str, step: Step, like: str) -> Bytes:
        (left, of_left), (right, of_right) = map(self._in_bytes, step.tensors)
        span = self.ranges.of_features(like)
        operands = left, *of_left.operands, right, *of_right.operands, *span.operands
        return self._add(kind, *operands, domain=_RUNTIME), span

    def _over_leads(self, step: Step) -> None:
        """By pooling or a product, as reductions along this axis are ten times as slow."""
        source = step.tensors[0]
        shape = [1, 1, -1, self.graph.seen[source].shape[1]]
        if source in self.floats:
            name = self.floats[source]
            one = numpy_helper.from_array(np.ones(1, np.float32))
            ones = self._add("ConstantOfShape", self._add("Shape", name, start=1, end=2), value=one)
            name = self._add("MatMul", ones, self._add("Reshape", name, [0, 0, -1]))
            self.floats[step.output] = self._add("Reshape", name, shape)
            return
        name, span = self.bytes[source]
        if step.kind == "ReduceMax":
            name = self._add("Reshape", name, [0, 0, -1, 8 * shape[-1]])
            size, pads = [MAX_ARRAY_LEADS, 1], [0, 0, MAX_ARRAY_LEADS - 1, 0]
            name = self._add(
                "NhwcMaxPool", name, domain=_RUNTIME, kernel_shape=size, strides=size, pads=pads
            )
        else:
            leads = self._add("Shape", name, start=1, end=2)
            summed = self._add("Mul", self._add("CastLike", leads, span.step), span.step)
            operands = self._add("Reshape", name, [0, 0, 1, -1]), summed, span.zero, *span.operands
            kind = "QLinearGlobalAveragePool"
            name = self._add(kind, *operands, domain=_RUNTIME, channels_last=1)
        self.bytes[step.output] = self._add("Reshape", name, shape), span

    def _in_bytes(self, old: str) -> Bytes:
        if old in self.bytes:
            return self.bytes[old]
        span = self.ranges.of_trust(old)
        return self._add("QuantizeLinear", self.floats[old], *span.operands), span

    def _in_floats(self, old: str) -> str:
        if old in self.floats:
            return self.floats[old]
        name, span = self.bytes[old]
        return self._add("DequantizeLinear", name, *span.operands)

    def _add(self, kind: str, *inputs: Any, name: str = "", **options: Any) -> str:
        """A new step. Each input is the name of a tensor, or a constant."""
        names = []
        for each in inputs:
            if not isinstance(each, str):
                self.constants.append(
                    numpy_helper.from_array(np.asarray(each), f"constant {len(self.constants)}")
                )
                each = self.constants[-1].name
            names.append(each)
        name = name or f"{kind} {len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [name], name, **options))
        return name
