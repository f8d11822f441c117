"""Arrays as users see them, the `steps` that change them, and their sharing with other libraries."""

from kcc_runtime.arrays.base import Array, array, empty, from_dlpack, full, ones, root_of, zeros, zeros_like
from kcc_runtime.arrays.indexed import Indexed

__all__ = ["Array", "Indexed", "array", "empty", "from_dlpack", "full", "ones", "root_of", "zeros", "zeros_like"]
