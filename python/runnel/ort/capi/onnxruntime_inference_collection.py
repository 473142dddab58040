"""The classes that ONNX Runtime writes in Python."""

from runnel.ort._names import *  # noqa: F403
from runnel.ort._session import InferenceSession

Session = InferenceSession
