"""A run's models as one ONNX graph."""

import logging
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from sigsift.errors import UserError
from sigsift.models.classifier import Task
from sigsift.models.routed import RoutedClassifier
from sigsift.runtime.extra import require
from sigsift.runtime.recording import printable
from sigsift.workflows.calibration import LEAST_PROBABILITY

OPSET = 18
STAND_INS = "sigsift"  # an operator domain that no finished graph holds
MAX_INLINE_BYTES = 2**30  # one ONNX file holds less than 2 GB


class Calibrated(nn.Module):
    """Raw frames, and for a run that routes an SNR (1,) that is NaN if unknown → calibrated probabilities."""

    def __init__(self, routed: RoutedClassifier, temperature: float = 1.0) -> None:
        super().__init__()
        self.routed, self.temperature = routed, temperature
        self.snrs = nn.Buffer(torch.tensor(list(routed.votes)))

    def forward(self, frames: Tensor, snr_db: Tensor | None = None) -> Tensor:
        weights = None
        if self.routed.estimator is not None and snr_db is not None:
            nearest = torch.arange(len(self.snrs)) == (self.snrs - snr_db).abs().argmin(0, keepdim=True)
            weights = torch.where(snr_db.isnan(), self.routed.estimator(frames).softmax(1), nearest.float())
        probabilities: Tensor = self.routed(frames, weights)
        return (probabilities.clamp_min(LEAST_PROBABILITY).log() / self.temperature).softmax(1)


class StandIn(nn.Module):
    """A member's place in the graph."""

    def __init__(self, key: str, task: Task) -> None:
        super().__init__()
        self.key, self.task = key, task

    def forward(self, frames: Tensor) -> Tensor:
        shape = (frames.shape[0], len(self.task.classes))
        return torch.onnx.ops.symbolic(
            f"{STAND_INS}::Member", [frames], {"key": self.key}, dtype=torch.float32, shape=shape, version=1
        )


def write_graph(model: Calibrated, path: Path, designs: Mapping[str, str] | None = None) -> None:
    """The input is `frames` (batch, 2, L) and the output `probabilities`. `snr_db` is an optional input.

    Members with the same entry in `designs` differ only in their weights, and are traced once for all.
    """
    require("onnxscript")
    ir = require("onnx_ir")
    with _quietly():
        if model.routed.estimator is None:
            exported = _trace(model, model.routed.task)
        else:
            exported = _with_branches(model, designs or {})
    for graph in exported.graphs():
        graph.metadata_props.clear()
        for each in (*graph, *graph.inputs, *graph.outputs, *graph.initializers.values()):
            each.metadata_props.clear()  # stack traces, with this machine's paths
    size = sum(
        value.const_value.nbytes for graph in exported.graphs() for value in graph.initializers.values()
    )
    ir.save(exported, path, external_data=f"{path.name}.data" if size > MAX_INLINE_BYTES else None)


def _trace(model: nn.Module, task: Task, *, optimize: bool = True, **more: Tensor) -> Any:
    inputs = {"frames": torch.randn(3, 2, task.length, generator=torch.Generator()), **more}
    shapes = {name: {0: torch.export.Dim("batch")} if name == "frames" else None for name in inputs}
    try:
        program = torch.onnx.export(
            model.eval(), kwargs=inputs, dynamic_shapes=shapes, output_names=["probabilities"],
            custom_translation_table={torch.ops.aten.atan2.default: _atan2},
            opset_version=OPSET, dynamo=True, optimize=optimize, verbose=False,
        )  # fmt: skip
    except torch.onnx.OnnxExporterError as error:
        cause = printable(str(error.__cause__ or error).splitlines()[0])
        raise UserError(f"The model cannot be written as ONNX: {cause}.") from error
    assert program is not None
    return program.model


def _with_branches(model: Calibrated, designs: Mapping[str, str]) -> Any:
    """The routing, in which each member is a branch that is taken only if some frame needs it."""
    ir, routed = require("onnx_ir"), model.routed
    stand_ins: Any = {key: StandIn(key, routed.task) for key in routed.members}
    routing = RoutedClassifier(stand_ins, routed.votes, routed.estimator, routed.hedge)
    unknown = torch.tensor([torch.nan])
    exported = _trace(Calibrated(routing, model.temperature), routed.task, snr_db=unknown)
    graph, traced = exported.graph, dict[str, Any]()
    graph.inputs[1].const_value = ir.tensor(unknown.numpy(), name="snr_db")
    graph.register_initializer(graph.inputs[1])  # which makes an input optional
    for node in [node for node in graph if node.domain == STAND_INS]:
        key = node.attributes["key"].value
        member, design = routed.members[key], designs.get(key, key)
        weights = member.state_dict()
        learnt = {name for name, weight in weights.items() if weight.is_floating_point() and weight.numel()}
        # A trace serves again if each weight has kept its name in it, which optimising would undo.
        if design not in traced or learnt - traced[design].initializers.keys():
            traced[design] = _trace(member, routed.task, optimize=False).graph
        branch = _branch(traced[design], weights, node.inputs[0], key)
        tape = ir.tape.Tape()
        logits = _if_any(tape, node.inputs[0], branch, len(routed.task.classes))
        ir.convenience.replace_nodes_and_values(graph, node, [node], tape.nodes, node.outputs, [logits])
    del graph.opset_imports[STAND_INS]
    return require("onnx_ir.passes.common").NameFixPass()(exported).model


def _branch(traced: Any, weights: Mapping[str, Tensor], frames: Any, name: str) -> Any:
    """A copy of a member's graph with other weights, which reads `frames` from the graph around it."""
    branch = traced.clone()
    branch.name = name
    branch.inputs.pop().replace_all_uses_with(frames)
    for weight in branch.initializers.keys() & weights.keys():
        branch.initializers[weight].const_value = require("onnx_ir").tensor(
            weights[weight].contiguous().numpy()
        )
    for value in [*branch.initializers.values(), *(value for node in branch for value in node.outputs)]:
        value.name, value.shape = f"{name}/{value.name}", None  # its batch is not the whole graph's
    return branch


def _if_any(tape: Any, frames: Any, branch: Any, classes: int) -> Any:
    """The branch's logits. It is skipped for an empty batch, which many operators refuse."""
    ir = require("onnx_ir")
    none = ir.node("Constant", [], {"value": ir.tensor(np.zeros((0, classes), np.float32))})
    otherwise = ir.Graph([], none.outputs, nodes=[none], name=f"without {branch.name}")
    any_frame = tape.op("Cast", [tape.op("Size", [frames])], {"to": ir.DataType.BOOL})
    return tape.op("If", [any_frame], {"then_branch": branch, "else_branch": otherwise})


def _atan2(y: Any, x: Any) -> Any:
    """The exporter's own gives −π where torch gives π: at y = 0, which integer samples often are."""
    op = getattr(require("onnxscript"), f"opset{OPSET}")
    zero, half_turn = op.Constant(value_float=0.0), op.Constant(value_float=torch.pi)
    left, below = (op.Less(op.Reciprocal(value), zero) for value in (x, y))  # true of −0 too
    angle = op.Where(op.Equal(y, zero), zero, op.Atan(op.Div(y, x)))
    return op.Where(left, op.Add(angle, op.Where(below, op.Neg(half_turn), half_turn)), angle)


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter talks of its own internals, and the result is checked against torch anyway."""
    before = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
