"""The distribution whose interface this is."""

from runnel._stand_in.runnel_finder import INTERFACE_VERSION

package_name = "onnxruntime"
__version__ = INTERFACE_VERSION
