"""Reads a `.kmod`: its `archive`, its `manifest` as typed records, and the `consistency` of those."""

from kcc_runtime.package.archive import Package, PackageSource

__all__ = ["Package", "PackageSource"]
