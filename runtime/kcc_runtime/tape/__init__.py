"""The tape: records steps (launches, copies and fills) and differentiates through them.

Forward: `recorder` makes an `entry` for each step, and for each write by another library that `foreign` detects. `flow`
works out how gradients pass through the entry, `saved` copies the values it needs before they are overwritten, and
`history` replaces those copies with checkpoints when there is a memory budget.

Backward: `replay` recomputes the dropped values, and `sweep` runs the adjoints on private gradient buffers, which
`mirror` lays out like the user's arrays. `hessian` computes Hessian-vector products from the same entries.
"""

from kcc_runtime.tape.tape import Tape

__all__ = ["Tape"]
