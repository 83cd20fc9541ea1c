"""A library as one standard ONNX model, from pixels to scores, that answers on a phone."""
