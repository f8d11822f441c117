"""The primitives and the custom call behind `kcc_runtime.jax`."""
