"""How large a program may be. Each limit is far above real use, and passing one is a located error."""

SOURCE_BYTES = 4 << 20
TOKENS = 1_000_000
NAME_LENGTH = 1_000
NESTING = 200
"""Brackets and blocks inside each other, and calls inside calls."""
OPERATOR_CHAIN = 5_000
LOWERED_NESTING = 1_000
"""Branches and loops inside each other, once calls are inlined."""
OPERATIONS = 1_000_000
"""The size of a kernel, once calls are inlined and loops unrolled."""
INSTANCES = 20_000
KERNEL_VARIANTS = 1_024
ARGUMENTS = 100_000
MEMBERS = 4_096
"""The scalars, vectors, matrices and arrays in a struct, counting those of the structs inside it."""
COMPONENTS = 1_024
"""The scalars in one vector or matrix."""
LOCAL_BYTES = 256 << 10
SHARED_BYTES = 48 << 10
ARRAY_AXES, GRID_AXES, GROUP_THREADS = 8, 4, 1_024
LAUNCH_TERMS = 200
"""The numbers and names in one extent or grid bound."""
CHECKPOINTS = 1_000_000
ERRORS = 100
TILE_CELLS = 1 << 15
