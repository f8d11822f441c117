"""The one way to a driver.

A `signature` checks arguments and binds their dimensions. A `program` then gives the `plan` for their layouts, which is
a generated function that makes any temporaries and runs each `dispatch`. Calls, derivatives, tapes, captures and
frameworks all run plans. A `script` is the step that launches other kernels, by its `instructions` and `arithmetic`.
A `recording` keeps the driver's calls. `transfer` moves data between views, on a GPU with the `support` kernels.
"""
