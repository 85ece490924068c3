"""Write the perceptron as a .tflite file. LiteRT's schema is enough for that: no TensorFlow is needed."""

from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from station.arrays import Array

_SCHEMA_VERSION = 3
_OPERATORS = (schema.BuiltinOperator.FULLY_CONNECTED, schema.BuiltinOperator.LOGISTIC)
_DENSE, _SIGMOID = range(2)  # places in _OPERATORS


def perceptron_tflite(weights: Array, biases: Array, out_weights: Array, out_bias: Array) -> bytes:
    """One row of inputs, a hidden layer of sigmoids, and one linear output."""
    buffers, tensors = [schema.BufferT()], []  # buffer 0 is the empty one, for tensors that are computed

    def tensor(name: str, shape: tuple[int, ...], buffer: int = 0) -> int:
        tensors.append(schema.TensorT(shape=list(shape), type=schema.TensorType.FLOAT32, buffer=buffer, name=name))
        return len(tensors) - 1

    def constant(name: str, values: Array) -> int:
        buffers.append(schema.BufferT(data=np.frombuffer(values.astype("<f4").tobytes(), np.uint8)))
        return tensor(name, values.shape, len(buffers) - 1)

    units, inputs = weights.shape
    measures, similarity = tensor("measures", (1, inputs)), tensor("similarity", (1, 1))
    sums, hidden = tensor("sums", (1, units)), tensor("hidden", (1, units))
    operators = [
        _dense([measures, constant("weights", weights), constant("biases", biases)], sums),
        schema.OperatorT(opcodeIndex=_SIGMOID, inputs=[sums], outputs=[hidden]),
        _dense([hidden, constant("out_weights", out_weights), constant("out_bias", out_bias)], similarity),
    ]
    model = schema.ModelT(
        version=_SCHEMA_VERSION,
        operatorCodes=[schema.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code) for code in _OPERATORS],
        subgraphs=[schema.SubGraphT(tensors=tensors, inputs=[measures], outputs=[similarity], operators=operators)],
        buffers=buffers,
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def _dense(inputs: list[int], output: int) -> Any:
    return schema.OperatorT(
        opcodeIndex=_DENSE,
        inputs=inputs,
        outputs=[output],
        builtinOptionsType=schema.BuiltinOptions.FullyConnectedOptions,
        builtinOptions=schema.FullyConnectedOptionsT(),
    )
