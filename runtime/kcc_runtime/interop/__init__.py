"""Kernels as a framework's functions, which change no input.

`operands` flattens a call, `calls` checks it and gives a `spec`, `derivatives` turns one call spec into others, and
`run` launches one. Only the folders `torch` and `jax` import a framework.
"""
