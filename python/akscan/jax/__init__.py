"""Calls under JAX's transforms. The first call with a tracer imports this."""
