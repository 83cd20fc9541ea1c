"""An operator's own ONNX encoder: a picture's darkness on a coarse grid."""

import json

import onnx
from onnx import TensorProto, helper

SETTINGS = {"size": 32, "mean": [1, 1, 1], "std": [0.5, 0.5, 0.5]}


def write_encoder(folder, cell=4, **settings):
    folder.mkdir(parents=True, exist_ok=True)
    nodes = [
        helper.make_node(
            "AveragePool", ["image"], ["cells"], kernel_shape=[cell] * 2, strides=[cell] * 2
        ),
        helper.make_node("Flatten", ["cells"], ["embedding"]),
    ]
    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 3, 32, 32])
    embedding = helper.make_tensor_value_info("embedding", TensorProto.FLOAT, [1, None])
    graph = helper.make_graph(nodes, "cells", [image], [embedding])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.save(model, folder / "model.onnx")
    (folder / "encoder.json").write_text(json.dumps(SETTINGS | settings))
    return str(folder)
