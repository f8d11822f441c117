"""Calls. A `kernel` flattens its `parameters`, picks an `overload` among its `generics`, and runs that one's plan."""

from kcc_runtime.kernel.kernel import Kernel, _unpickle

__all__ = ["Kernel", "_unpickle"]
