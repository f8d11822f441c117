"""Where cells lie: a `view`, the `slicing` of one into another, and their `overlap`."""
