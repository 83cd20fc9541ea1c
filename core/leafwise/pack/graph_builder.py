"""Writing an ONNX graph as arithmetic on values, in standard operators alone.

A Python float becomes a float32 constant and an int an int64 one, so floats are written `2.0`.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from leafwise.models.networks.session import open_session

OPSET = 18  # the first whose Resize antialiases
FLOAT, INT, BYTE, BOOL = TensorProto.FLOAT, TensorProto.INT64, TensorProto.UINT8, TensorProto.BOOL
_ALIGNMENT = 64
_END = 2**31 - 1


def _binary(kind: str, *, swapped: bool = False) -> Callable[["Value", Any], "Value"]:
    return lambda one, other: one.graph.op(kind, *((other, one) if swapped else (one, other)))


@dataclass(frozen=True, eq=False)
class Value:
    graph: "Graph"
    name: str

    __array_ufunc__ = None  # so that an array on the left leaves the operator to this class
    __add__, __radd__ = _binary("Add"), _binary("Add", swapped=True)
    __sub__, __rsub__ = _binary("Sub"), _binary("Sub", swapped=True)
    __mul__, __rmul__ = _binary("Mul"), _binary("Mul", swapped=True)
    __truediv__, __rtruediv__ = _binary("Div"), _binary("Div", swapped=True)
    __matmul__, __rmatmul__ = _binary("MatMul"), _binary("MatMul", swapped=True)
    __gt__, __lt__, __ge__ = _binary("Greater"), _binary("Less"), _binary("GreaterOrEqual")
    __and__, __or__ = _binary("And"), _binary("Or")

    def __call__(self, kind: str, *others: Any, **attributes: Any) -> "Value":
        """An operator with this as its first input, such as `value("Sqrt")`."""
        return self.graph.op(kind, self, *others, **attributes)

    def __getitem__(self, index: Any) -> "Value":
        return self("Gather", index)

    def part(self, start: Any, stop: Any = _END, axis: int = 0) -> "Value":
        ends = (end.reshape(1) if isinstance(end, Value) else [end] for end in (start, stop))
        return self("Slice", *ends, [axis])

    def reshape(self, *shape: Any) -> "Value":
        is_known = not any(isinstance(each, Value) for each in shape)
        return self("Reshape", np.array(shape, np.int64) if is_known else self.graph.row(*shape))

    def transposed(self, *order: int) -> "Value":
        return self("Transpose", perm=order or (1, 0))

    T = property(transposed)

    def cast(self, kind: int = FLOAT) -> "Value":
        return self("Cast", to=kind)

    def choose(self, if_true: Any, if_false: Any) -> "Value":
        return self("Where", if_true, if_false)

    def clip(self, least: Any, most: Any) -> "Value":
        return self("Max", least)("Min", most)

    def sum(self, *axes: int) -> "Value":
        return self._reduced("ReduceSum", axes)

    def mean(self, *axes: int) -> "Value":
        return self._reduced("ReduceMean", axes)

    def max(self, *axes: int) -> "Value":
        return self._reduced("ReduceMax", axes)

    def _reduced(self, kind: str, axes: Sequence[int]) -> "Value":
        """To a scalar without axes; with them, they keep a length of 1."""
        return self(kind, list(axes)) if axes else self(kind, keepdims=0)

    def unit(self) -> "Value":
        return self / ((self * self).sum(-1)("Sqrt") + 1e-9)

    def argmax(self) -> "Value":
        return self("ArgMax", keepdims=0)

    def top(self, how_many: Any) -> list["Value"]:
        """The largest values of a vector, and their places."""
        return self.graph.node("TopK", [self, self.graph.row(how_many)], 2)


@dataclass
class _Scope:
    nodes: list[onnx.NodeProto] = field(default_factory=list)
    constants: list[onnx.TensorProto] = field(default_factory=list)
    scalars: dict[str, Value] = field(default_factory=dict)


class Graph:
    """`files` holds the tensors that are kept outside the graph, by file name."""

    def __init__(self) -> None:
        self.files: dict[str, bytearray] = {}
        self._scopes = [_Scope()]
        self._inputs: list[onnx.ValueInfoProto] = []
        self._numbers = count()

    def _new(self) -> Value:
        return Value(self, f"v{next(self._numbers)}")

    def input(self, name: str, kind: int, shape: Sequence[int | str]) -> Value:
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return Value(self, name)

    def constant(self, given: Any) -> Value:
        if isinstance(given, Value):
            return given
        scope, array = self._scopes[-1], np.asarray(given)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        key = f"{array.dtype} {array.shape} {array.tobytes().hex()}"
        if key not in scope.scalars:
            scope.scalars[key] = value = self._new()
            scope.constants.append(numpy_helper.from_array(array, value.name))
        return scope.scalars[key]

    def stored(self, file: str, array: NDArray[Any]) -> Value:
        """A constant whose bytes are in a file beside the graph."""
        content, value = self.files.setdefault(file, bytearray()), self._new()
        content += bytes(-len(content) % _ALIGNMENT)
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        tensor = TensorProto(name=value.name, data_type=kind, dims=array.shape)
        tensor.data_location = TensorProto.EXTERNAL
        for key, entry in {
            "location": file,
            "offset": len(content),
            "length": array.nbytes,
        }.items():
            tensor.external_data.add(key=key, value=str(entry))
        content += array.astype(array.dtype.newbyteorder("<")).tobytes()
        # In the outermost graph: onnxruntime-web finds no file for a branch's or a loop's own.
        self._scopes[0].constants.append(tensor)
        return value

    def node(self, kind: str, inputs: Sequence[Any], outputs: int, /, **named: Any) -> list[Value]:
        """None stands for an input that is left out."""
        names = ["" if each is None else self.constant(each).name for each in inputs]
        values = [self._new() for _ in range(outputs)]
        node = helper.make_node(
            kind, names, [each.name for each in values], values[0].name, **named
        )
        self._scopes[-1].nodes.append(node)
        return values

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> Value:
        return self.node(kind, inputs, 1, **attributes)[0]

    def row(self, *parts: Any) -> Value:
        """Scalars and vectors, end to end."""
        return self.op("Concat", *(self.constant(each).reshape(-1) for each in parts), axis=0)

    def either(
        self,
        condition: Value,
        if_true: Callable[[], Sequence[Value]],
        if_false: Callable[[], Sequence[Value]],
    ) -> list[Value]:
        """Runs one of two branches, which give as many float tensors."""
        branches = {}
        for name, branch in (("then_branch", if_true), ("else_branch", if_false)):
            with self._inner() as scope:
                outputs = [self._port(each("Identity"), FLOAT) for each in branch()]
            branches[name] = helper.make_graph(scope.nodes, name, [], outputs, scope.constants)
        return self.node("If", [condition], len(outputs), **branches)

    def repeat(
        self, times: Any, step: Callable[..., Sequence[Value]], *start: Value
    ) -> list[Value]:
        """`step(turn, *state)` gives whether to go on, then the next state, of float tensors."""
        with self._inner() as scope:
            turn, going, *state = (self._new() for _ in range(2 + len(start)))
            more, *after = (each("Identity") for each in step(turn, *state))
        inputs = [self._port(turn, INT, []), self._port(going, BOOL, [])]
        inputs += [self._port(each, FLOAT) for each in state]
        outputs = [self._port(more, BOOL, []), *(self._port(each, FLOAT) for each in after)]
        body = helper.make_graph(scope.nodes, "step", inputs, outputs, scope.constants)
        return self.node("Loop", [times, True, *start], len(start), body=body)

    @contextmanager
    def _inner(self) -> Iterator[_Scope]:
        self._scopes.append(_Scope())
        yield self._scopes[-1]
        self._scopes.pop()

    @staticmethod
    def _port(value: Value, kind: int, shape: list[int] | None = None) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(value.name, kind, shape)

    def model(self, **outputs: tuple[Value, Sequence[int | str]]) -> bytes:
        """Each output is a float tensor with its shape."""
        scope = self._scopes[0]
        named = [helper.make_node("Identity", [v.name], [name]) for name, (v, _) in outputs.items()]
        ports = [helper.make_tensor_value_info(n, FLOAT, s) for n, (_, s) in outputs.items()]
        graph = helper.make_graph(scope.nodes + named, "pack", self._inputs, ports, scope.constants)
        opsets = [helper.make_opsetid("", OPSET)]
        return bytes(
            helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()
        )

    def session(self, model: bytes) -> Any:
        """Opens one of its models."""
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            for name, content in self.files.items():
                Path(folder, name).write_bytes(content)
            Path(folder, "model.onnx").write_bytes(model)
            return open_session(Path(folder, "model.onnx"))
