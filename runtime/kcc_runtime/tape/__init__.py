"""The tape, in the order that its parts are used.

The `recorder` makes an `entry` of each step, and of each `foreign` write. `flow` decides what that does to gradients,
`saved` saves the values that this needs when they are about to be destroyed, and `history` trades those for
checkpoints under a budget. Going back, `replay` recomputes what was dropped, and `sweep` runs the adjoints on private
gradients, which lie in a `mirror` of the arrays' memory. `hessian` does the same for second derivatives.
"""

from kcc_runtime.tape.tape import Tape

__all__ = ["Tape"]
