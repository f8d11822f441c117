"""The operators behind `kcc_runtime.torch`."""
