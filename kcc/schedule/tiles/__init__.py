"""Schedules for contractions and for kernels with tiles.

For a GPU, `contraction` rewrites a contraction with tiles, and `registers` deals any tiles out among a group's threads.
For a CPU, `memory` keeps tiles in arrays, and `blocked` runs a contraction from packed panels.
"""
