"""The path from checked arguments to driver calls. Launches, derivatives, tapes, captures and frameworks all use it.

A `signature` checks the arguments and binds their dimensions. A `launcher` then finds the `plan` for their layouts: a
generated function that allocates any temporaries and runs each `dispatch`. A `script` is a step that launches other
kernels, interpreted by `instructions` and `arithmetic`. A `recording` stores driver calls for replay. `transfer` moves
data between views, using the `support` kernels on a GPU.
"""
