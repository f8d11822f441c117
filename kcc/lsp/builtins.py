"""What an editor shows for each built-in function, constructor and attribute."""

from __future__ import annotations

_FUNCTIONS = {
    "abs(x) sign(x)": "Of each component of a number.",
    "min(a, b) max(a, b)": "Of two or more numbers. If one of two is NaN, gives the other.",
    "clamp(x, low, high)": "The nearest value to `x` between `low` and `high`.",
    "pow(x, y)": "`x ** y`.",
    "floor(x) ceil(x) trunc(x)": "Rounds a float to a whole number, of the same type.",
    "round(x)": "The nearest whole number. A half goes to the even one.",
    "fract(x)": "`x - floor(x)`.",
    "lerp(a, b, t)": "`a + t * (b - a)`, which is exactly `a` at 0 and `b` at 1.",
    "smoothstep(low, high, x)": "Rises smoothly from 0 at `low` to 1 at `high`.",
    "fma(a, b, c)": "`a * b + c`, rounded once.",
    "copysign(x, y)": "The magnitude of `x` with the sign of `y`.",
    "rsqrt(x)": "`1 / sqrt(x)`.",
    "hypot(x, y)": "`sqrt(x * x + y * y)`, without overflow on the way.",
    "expm1(x)": "`exp(x) - 1`, accurate near zero.",
    "log1p(x)": "`log(1 + x)`, accurate near zero.",
    "sqrt(x) cbrt(x) exp(x) exp2(x) log(x) log2(x) log10(x) sinh(x) cosh(x) tanh(x) asinh(x) acosh(x) atanh(x) erf(x) "
    "erfc(x) lgamma(x)": "As in C, of each component of a float.",
    "sin(x) cos(x) tan(x) asin(x) acos(x) atan(x) atan2(y, x)": "As in C. Angles are in radians.",
    "sigmoid(x)": "`1 / (1 + exp(-x))`.",
    "softplus(x)": "`log(1 + exp(x))`.",
    "isnan(x) isinf(x) isfinite(x)": "A bool for each component of a float.",
    "popcount(x)": "How many bits of an integer are set.",
    "clz(x)": "How many zero bits an integer starts with.",
    "select(condition, a, b)": "`a` where the condition holds, and `b` elsewhere. Both are evaluated.",
    "detach(x)": "The same value, through which no gradient flows.",
    "bitcast<T>(x)": "The bits of a number, as another type of the same size.",
    "dot(a, b) outer(a, b)": "That product of two vectors.",
    "cross(a, b)": "The cross product. That of two `vec2` is a scalar.",
    "length(v)": "A vector's Euclidean length.",
    "normalize(v)": "A vector scaled to length 1. Zero stays zero.",
    "sum(v)": "The sum of the components, or of a tile's cells.",
    "any(v) all(v)": "Whether any, or all, of the bools hold.",
    "transpose(m)": "Of a matrix or a tile.",
    "trace(m) determinant(m) inverse(m)": "Of a square matrix.",
    "diag(x)": "A matrix's diagonal, or the diagonal matrix of a vector.",
    "identity<T, N>()": "The identity matrix. `identity(3)` takes its scalar type from its context.",
    "grad(f)": "The function that gives the gradient of `f`: one value for one argument, and otherwise a tuple.",
    "jacobian(f)": "The function that gives the Jacobian matrix of `f`, which maps a vector to a vector.",
    "atomic_add(cell, x) atomic_sub(cell, x) atomic_min(cell, x) atomic_max(cell, x) atomic_and(cell, x) "
    "atomic_or(cell, x) atomic_xor(cell, x) atomic_exchange(cell, x)": "Updates a cell, and returns its old value.",
    "atomic_cas(cell, expected, x)": "Stores `x` if the cell has the bits of `expected`. Returns its old value.",
    "barrier()": "Orders the group's accesses to `shared` memory. Every thread must reach it.",
    "group_sum(x) group_min(x) group_max(x)": "Gives every thread the result for its whole group.",
    "group_scan(x)": "Gives each thread of a group the sum up to and including its own value.",
    "assert(condition, message)": "If the condition fails, ends the thread and raises an error on the host.",
    "print(values)": "Prints text and values, in a `--debug` build only.",
    "unsqueeze(array)": "In a program, a view with an axis of length 1 in front.",
    "load<R, C>(array, row, column)": "The tile that starts at a cell. Cells outside the array are zero.",
    "store(array, row, column, tile)": "Writes a tile. Cells outside the array are left out.",
    "accumulate(array, row, column, tile)": "Adds a tile atomically.",
    "row_sum(tile) row_min(tile) row_max(tile)": "One column, with a cell for each row.",
    "column_sum(tile) column_min(tile) column_max(tile)": "One row, with a cell for each column.",
    "row_index<R>()": "One column of the numbers 0 to `R - 1`.",
    "column_index<C>()": "One row of the numbers 0 to `C - 1`.",
    "threads(count)": "As a last axis of a grid: these threads form a group.",
}
FUNCTIONS = {
    call.partition("(")[0].partition("<")[0]: (f"{call})", doc)
    for calls, doc in _FUNCTIONS.items()
    for call in calls.removesuffix(")").split(") ")
}
"""By name: how it is called, and what it does."""

CONSTRUCTORS = (
    "Converts a scalar to this type.",
    "A vector from scalars and shorter vectors. One scalar fills it, and a vector of another type is converted.",
    "A matrix from its rows, or from its entries row by row. One scalar fills it.",
)
"""What a numeric type's name does in a call, by the type's number of axes."""

ATTRIBUTES = {
    "adjoint": "`@adjoint(f)` makes this the reverse-mode derivative of `f`.",
    "tangent": "`@tangent(f)` makes this the forward-mode derivative of `f`.",
    "checkpoints": "`@checkpoints(k)` lets this loop's adjoint keep at most `k` states.",
    "unroll": "Unrolls a loop whose bounds are constants.",
    "nounroll": "Keeps this loop a loop.",
    "fast": "Allows reassociation and approximate functions. It implies `@reorder`.",
    "reorder": "Lets sums be taken in any order, so that threads or matrix units can share them.",
    "tf32": "Lets matrix units round `f32` operands to 11 bits. It implies `@reorder`.",
    "nograd": "Builds no adjoint of this.",
    "nowrap": "Makes a negative index a fault, in place of counting from the end.",
    "wide": "Makes dimensions and grid indices `i64`.",
}
