"""Compiles programs, the host code that launches kernels, from IR to scripts for the primal and each derivative.

| File            | Does                                                                            |
| `linking`       | finds what the programs need of the kernels that they launch, and has that built |
| `scripts`       | takes one program through the passes below                                      |
| `prepare`       | inlines, and marks each launch with what its kernel turned out to do            |
| `activity`      | marks what carries a derivative                                                 |
| `saves`         | plans what an adjoint keeps                                                     |
| `reverse`       | emits an adjoint, with `checkpoints` for its loops                              |
| `forward`       | emits a tangent, of a program or of its adjoint                                 |
| `checks`        | copies to the start whatever can be checked before anything runs                |
| `device_loops`  | runs data-dependent loops without the host                                      |
| `finish`        | leaves only the ops that a runtime has                                          |
"""
