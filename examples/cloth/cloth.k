// A square cloth that falls on a mesh. Only its energy is written: `grad` gives the forces, and `jacobian` how they
// change.

import "std/mesh.k" as mesh;
import "std/sparse.k" as sparse;

type real = f32;
type Vec = vec<real, 3>;
type Mat = mat<real, 3, 3>;

const DT = 0.01;
const GRAVITY = Vec(0, 0, -9.81);
const DRAG = 2;
const MARGIN = 0.05;  // the mesh pushes on what is nearer than this
const FIRMNESS = 1e5;
const SPRINGS = [ivec2(1, 0), ivec2(0, 1), ivec2(1, 1), ivec2(-1, 1)];

// The springs from particle i to those after it: their numbers, their other ends, and their lengths at rest.
fn springs(i: i32, n: i32) yields (i32, i32, real) {
    let side = i32(round(sqrt(f32(n))));
    for k in 0..4 {
        let (column, j) = (i % side + SPRINGS[k].x, i + dot(SPRINGS[k], ivec2(1, side)));
        if column >= 0 && column < side && j < n {
            yield (k, j, 2 * length(vec<real, 2>(SPRINGS[k])) / real(side - 1));
        }
    }
}

fn spring_energy(span: Vec, rest: real, stiffness: real) -> real {
    return stiffness / 2 * (length(span) - rest) ** 2;
}

fn contact_energy(distance: real) -> real {
    return FIRMNESS / 3 * max(MARGIN - distance, 0) ** 3;
}

/// Backward Euler, with one step of Newton's method: (1 + DT² K) vel = vel + DT force, for the energy's Hessian K. Each
/// particle's mass is 1.
program simulate(steps: i32, stiffness: real[], vertices: Vec[_], faces: ivec3[m], pos: mut Vec[n], vel: mut Vec[n]) {
    var obstacle = mesh.Mesh<real>(n = m);
    mesh.build(vertices, faces, obstacle);
    for _ in 0..steps {
        var momentum: Vec[n];
        var own: Mat[n];  // the system's blocks, on the diagonal and for each spring
        var between: Mat[n, 4];
        var diagonal: Vec[n];
        kernel for i in 0..n {
            let distance = fn(p: Vec) -> real { return mesh.signed_distance(obstacle, p, 4 * MARGIN); };
            let (gap, normal) = (distance(pos[i]), grad(distance)(pos[i]));
            momentum[i] += vel[i] + DT * (GRAVITY - grad(contact_energy)(gap) * normal);
            own[i] = (1 + DT * DRAG) * identity(3) + DT ** 2 * grad(grad(contact_energy))(gap) * outer(normal, normal);
            diagonal[i] += diag(own[i]);
            for (k, j, rest) in springs(i, n) {
                let tension = fn(span: Vec) -> Vec { return grad(spring_energy)(span, rest, stiffness[])[0]; };
                let (pull, block) = (DT * tension(pos[j] - pos[i]), DT ** 2 * jacobian(tension)(pos[j] - pos[i]));
                between[i, k] = block;
                momentum[i] += pull;
                momentum[j] -= pull;
                diagonal[i] += diag(block);
                diagonal[j] += diag(block);
            }
        }
        let apply = kernel(v: Vec[n], y: mut Vec[n]) for i in 0..n {
            y[i] += own[i] @ v[i];
            for (k, j, _) in springs(i, n) {
                y[i] += between[i, k] @ (v[i] - v[j]);
                y[j] -= between[i, k] @ (v[i] - v[j]);
            }
        };
        sparse.cg(apply, diagonal, momentum, vel);
        kernel for i in 0..n { pos[i] += DT * vel[i]; }
    }
}

/// Lets the cloth go from rest, and measures how far it ends from where it was `seen`.
program mismatch(
    steps: i32, stiffness: real[], vertices: nograd Vec[_], faces: ivec3[_], start: nograd Vec[n], seen: nograd Vec[n],
    loss: mut real[],
) {
    var pos = start;
    var vel: Vec[n];
    simulate(steps, stiffness, vertices, faces, pos, vel);
    kernel for i in 0..n { loss[] += dot(pos[i] - seen[i], pos[i] - seen[i]) / real(n); }
}
