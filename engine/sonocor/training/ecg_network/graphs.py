"""Reading an exported network step by step, and the values that pass between its steps."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

from sonocor.classifiers.network import Floats


@dataclass(frozen=True)
class Step:
    """Each input is the name of a tensor, or a constant."""

    kind: str
    inputs: tuple[Any, ...]
    output: str
    options: dict[str, Any]

    @property
    def tensors(self) -> list[str]:
        return [each for each in self.inputs if isinstance(each, str) and each]


@dataclass(frozen=True)
class Graph:
    """`seen` has each tensor's values for some signals, by window, channel, lead and time."""

    inputs: list[str]
    steps: list[Step]
    outputs: list[str]
    seen: dict[str, Floats]

    @classmethod
    def of(cls, path: Path, given: dict[str, Floats], prefix: str) -> "Graph":
        """All names but those of its inputs and outputs are prefixed, to part them from others'."""
        model = onnx.compose.add_prefix(
            onnx.load(path), prefix, rename_inputs=False, rename_outputs=False
        )
        graph, steps = model.graph, []
        inputs, outputs = ([each.name for each in ends] for ends in (graph.input, graph.output))
        known: dict[str, Any] = {
            each.name: numpy_helper.to_array(each) for each in graph.initializer
        }
        for node in graph.node:
            options = {each.name: helper.get_attribute_value(each) for each in node.attribute}
            operands = tuple(known.get(name, name) for name in node.input)
            if node.op_type == "Constant":
                known[node.output[0]] = numpy_helper.to_array(options["value"])
            elif node.op_type in ("Cast", "Identity"):  # casts are for training in 16 bits
                known[node.output[0]] = operands[0]
            else:
                steps.append(Step(node.op_type, operands, node.output[0], options))

        names = [step.output for step in steps]
        graph.output.extend(map(helper.make_empty_tensor_value_info, set(names) - set(outputs)))
        session, seen = onnxruntime.InferenceSession(model.SerializeToString()), []
        for window in zip(*(given[name][:, None] for name in inputs), strict=True):
            seen.append(session.run(names, dict(zip(inputs, window, strict=True))))
        values = map(np.concatenate, zip(*seen, strict=True))
        return cls(inputs, steps, outputs, given | dict(zip(names, values, strict=True)))

    def at_rest(self, name: str) -> Floats:
        """Each channel's value for a flat line, which the first window must be."""
        values = self.seen[name]
        return values[0, :, 0, values.shape[-1] // 2]

    def after(self, step: Step) -> Step:
        """The first that uses its output."""
        return next(other for other in self.steps if step.output in other.tensors)
