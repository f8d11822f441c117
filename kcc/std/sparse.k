// Sparse matrices, and iterative solvers for them or for any other linear operator.

import "_krylov.k";
import "scan.k" as scan;
import "sort.k" as sort;

/// A matrix in compressed rows, of `rows` by `columns` entries. An entry is a float, or a matrix of floats as a block.
/// Row `r` has the entries from `start[r]` up to `start[r + 1]`. There is room for `count` of them, and any left over
/// are ignored.
bundle Csr<B> { start: i32[rows + 1], column: i32[count], value: B[count], columns: i32 }

/// Makes the matrix that has `values[k]` in row `rows[k]` and column `columns[k]`. Entries at one place are added, and
/// each row is sorted. It is a fault if they do not fit; room for all the triplets always suffices.
program from_triplets<B>(rows: i32[n], columns: i32[n], values: B[n], a: mut Csr<B>) {
    var keys: i64[n];
    var places: i32[n];
    let low = 32 - clz(max(a.columns, 1) - 1);
    kernel for k in 0..n {
        assert(
            u32(rows[k]) < u32(a.rows) && 0 <= columns[k] && columns[k] < a.columns, "a triplet is outside the matrix",
        );
        (keys[k], places[k]) = (i64(rows[k]) << low | i64(columns[k]), k);
    }
    sort.pairs(keys, places, low + 32 - clz(max(a.rows, 1) - 1));
    var is_first: bool[n];
    var firsts: i32[a.count];
    var count: i32[];
    var lengths: i32[a.rows];
    kernel for k in 0..n { is_first[k] = k == 0 || keys[k] != keys[k - 1]; }
    scan.nonzero(is_first, firsts, count);
    kernel for e in 0..a.count {
        var (column, value) = (0, B(0));
        if e < count[] {
            for k in firsts[e]..e + 1 < min(count[], a.count) ? firsts[e + 1] : n { value += values[places[k]]; }
            column = columns[places[firsts[e]]];
            lengths[keys[firsts[e]] >> low] += 1;
        }
        (a.column[e], a.value[e]) = (column, value);
    }
    scan.offsets(lengths, a.start);
}

/// Sets `y` to `a` times `x`. With blocks, their cells are vectors.
@nowrap @reorder
kernel apply<B, X, Y>(a: Csr<B>, x: X[a.columns], y: mut Y[a.rows]) for r in 0..a.rows {
    var total = Y(0);
    for e in a.start[r]..a.start[r + 1] {
        if B == f32 || B == f64 { total += a.value[e] * x[a.column[e]]; } else { total += a.value[e] @ x[a.column[e]]; }
    }
    y[r] = total;
}

/// Sets `y` to the transpose of `a`, times `x`.
program apply_transposed<B, X, Y>(a: Csr<B>, x: X[a.rows], y: mut Y[a.columns]) {
    y = 0;
    @nowrap kernel for r in 0..a.rows {
        for e in a.start[r]..a.start[r + 1] {
            if B == f32 || B == f64 {
                y[a.column[e]] += a.value[e] * x[r];
            } else {
                y[a.column[e]] += x[r] @ a.value[e];
            }
        }
    }
}

/// Sets `out` to the transpose of `a`.
program transpose<B, C>(a: Csr<B>, out: mut Csr<C>) {
    assert(out.rows == a.columns && out.columns == a.rows, "the transpose has the rows and the columns exchanged");
    var rows: i32[a.count];
    var keys: i32[a.count];
    var places: i32[a.count];
    var lengths: i32[a.columns];
    scan.segment_ids(a.start, rows);
    @nowrap kernel for e in 0..a.count {
        (keys[e], places[e]) = (u32(rows[e]) < u32(a.rows) ? a.column[e] : a.columns, e);
        if u32(rows[e]) < u32(a.rows) { lengths[a.column[e]] += 1; }
    }
    sort.pairs(keys, places, 32 - clz(a.columns));
    scan.offsets(lengths, out.start);
    kernel { assert(out.start[-1] <= out.count, "there are more results than the output has room for"); }
    kernel for e in 0..out.count {
        (out.column[e], out.value[e]) = (0, C(0));
        if e >= out.start[-1] { return; }
        out.column[e] = rows[places[e]];
        if B == f32 || B == f64 {
            out.value[e] = a.value[places[e]];
        } else {
            out.value[e] = transpose(a.value[places[e]]);
        }
    }
}

/// Sets `out` to the product of two matrices. It waits for the device, to learn how many terms that has.
program multiply<A, B, C>(a: Csr<A>, b: Csr<B>, out: mut Csr<C>) {
    assert(a.columns == b.rows && out.rows == a.rows && out.columns == b.columns, "the matrices' sizes do not agree");
    var lengths: i64[a.rows];
    var start: i64[a.rows + 1];
    @nowrap kernel for r in 0..a.rows {
        var length: i64 = 0;
        for e in a.start[r]..a.start[r + 1] { length += i64(b.start[a.column[e] + 1] - b.start[a.column[e]]); }
        lengths[r] = length;
    }
    scan.offsets(lengths, start);
    let terms = start[-1];
    assert(terms <= 0x7fffffff, "a product can have at most 2^31 - 1 terms");
    var rows: i32[i32(terms)];
    var columns: i32[i32(terms)];
    var values: C[i32(terms)];
    @nowrap kernel for r in 0..a.rows {
        var k = i32(start[r]);
        for e in a.start[r]..a.start[r + 1] {
            for f in b.start[a.column[e]]..b.start[a.column[e] + 1] {
                (rows[k], columns[k]) = (r, b.column[f]);
                if A == f32 || A == f64 {
                    values[k] = a.value[e] * b.value[f];
                } else {
                    values[k] = a.value[e] @ b.value[f];
                }
                k += 1;
            }
        }
    }
    from_triplets(rows, columns, values, out);
}

/// Sets `out` to the diagonal of `a`. With blocks, its cells are vectors.
@nowrap
kernel diagonal<B, V>(a: Csr<B>, out: mut V[a.rows]) for r in 0..a.rows {
    var total = V(0);
    for e in a.start[r]..a.start[r + 1] {
        if a.column[e] != r { continue; }
        if B == f32 || B == f64 { total += V(a.value[e]); } else { total += diag(a.value[e]); }
    }
    out[r] = total;
}

/// Solves `A x = b` by conjugate gradients, for a symmetric, positive-definite `A`. `apply(p, y)` gives `y`, which
/// starts as zeros, the product `A p`. Its cells are floats or vectors. `diagonal` is that of `A`, roughly, for
/// Jacobi's preconditioner, and a zero in it counts as 1.
///
/// `x` holds the first guess. The solver stops once the residual is at most `tolerance` times `b` in length. The
/// default is 1e-6 in `f32`, and 1e-12 in `f64`. It is a fault if that takes more than `limit` iterations, unless
/// `strict` is false. The default limit is ten for each unknown, and 100 more.
///
/// Derivatives are those of the exact solution, for `b` and for whatever `apply` uses. Each takes one more solve.
program cg<V>(
    apply: kernel(p: V[n], y: mut V[n]), diagonal: V[n], b: V[n], x: mut V[n], tolerance: f32 = 0, limit: i32 = 0,
    strict: bool = true,
) {
    _solve<V, 1>(apply, detach(diagonal), b, x, _Stop(tolerance, limit, strict));
}

/// As `cg`, by BiCGSTAB, for an `A` that need not be symmetric. The compiler derives the transpose that its gradient
/// needs.
program bicgstab<V>(
    apply: kernel(p: V[n], y: mut V[n]), diagonal: V[n], b: V[n], x: mut V[n], tolerance: f32 = 0, limit: i32 = 0,
    strict: bool = true,
) {
    _solve<V, 0>(apply, detach(diagonal), b, x, _Stop(tolerance, limit, strict));
}

/// `cg` for a matrix, with its own diagonal.
program solve_symmetric<B, V>(
    a: Csr<B>, b: V[n], x: mut V[n], tolerance: f32 = 0, limit: i32 = 0, strict: bool = true,
) {
    var scales: V[n];
    diagonal(a, scales);
    cg(program(p: V[n], y: mut V[n]) { apply(a, p, y); }, scales, b, x, tolerance, limit, strict);
}

/// `bicgstab` for a matrix, with its own diagonal.
program solve<B, V>(a: Csr<B>, b: V[n], x: mut V[n], tolerance: f32 = 0, limit: i32 = 0, strict: bool = true) {
    var scales: V[n];
    diagonal(a, scales);
    bicgstab(program(p: V[n], y: mut V[n]) { apply(a, p, y); }, scales, b, x, tolerance, limit, strict);
}
