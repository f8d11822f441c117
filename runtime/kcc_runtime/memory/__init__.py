"""Where cells lie: a `view`, the `slicing` of one into another, their `overlap`, and a `pool` of temporaries."""
