"""An ONNX graph as a list of simple steps, which the page's engine/steps.js runs.

The page judges one position at a time, so every shape is known beforehand. All that is hard is therefore done here.
"""
