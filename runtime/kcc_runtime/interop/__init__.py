"""Kernels as pure functions for PyTorch and JAX.

`operands` flattens a call's arguments, `calls` checks them and builds a `call_spec`, `derivatives` finds the call specs
of its derivatives, and `run` launches a call spec. Only the folders `torch` and `jax` import a framework.
"""
