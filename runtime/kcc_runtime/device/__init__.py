"""Open devices, the `status` that kernels report in, and what each of the process's `threads` is in the middle of."""

from kcc_runtime.device.devices import TARGETS, Device, choose_device, get_device, is_automatic, survey

__all__ = ["TARGETS", "Device", "choose_device", "get_device", "is_automatic", "survey"]
