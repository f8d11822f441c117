// A soft body with muscles, by the moving least squares material point method (MLS-MPM, Hu et al. 2018).
// Lengths are in grid cells, times in steps, and a particle's mass is 1. Up is y, and forward is z.

import "std/linalg.k";

type real = f32;  // -D real=f64 suits a comparison with differences
type Vec = vec<real, 3>;
type Mat = mat<real, 3, 3>;
type Node = vec<real, 4>;  // momentum, then mass

const SHEAR = 0.08;  // Lamé's two parameters
const BULK = 0.04;
const STRENGTH = 0.06;  // a muscle's greatest stress
const FRICTION = 1.0;
const WALL = 2;  // the thickness of the floor and the walls

bundle Body {
    pos: Vec[n],
    vel: Vec[n],
    affine: Mat[n],  // the gradient of the velocity
    deformation: Mat[n],
    muscle: i32[n],  // -1 for none
}

/// Turns each muscle's bias, and its weights for a sine and a cosine, into its effort at each step.
kernel plan(gait: Vec[muscles], period: real, effort: mut real[steps, muscles]) for t in 0..steps, m in 0..muscles {
    let phase = 2 * PI * real(t) / period;
    effort[t, m] = tanh(dot(gait[m], Vec(1, sin(phase), cos(phase))));
}

// The first of the 3×3×3 nodes that a particle reaches.
fn corner_of(pos: Vec) -> ivec3 {
    return ivec3(floor(pos - 0.5));
}

// A node's share of a particle that is `d` away: a quadratic B-spline along each axis.
fn weight(d: Vec) -> real {
    let w = select(abs(d) < 0.5, 0.75 - d ** 2, 0.5 * (1.5 - abs(d)) ** 2);
    return w.x * w.y * w.z;
}

// Kirchhoff's stress in a fixed corotated material, whose fibres were upright at rest.
fn stress(f: Mat, effort: real) -> Mat {
    let (rotation, _) = polar(f);
    let volume = determinant(f);
    let fibre = f @ Vec(0, 1, 0);
    return 2 * SHEAR * (f - rotation) @ transpose(f) + diag(Vec(BULK * volume * (volume - 1)))
        + STRENGTH * effort * outer(fibre, fibre);
}

// Unrolling two of the three loops over nodes overlaps their loads. Unrolling all three only slows the build.

/// Adds the particles' mass and momentum, with the impulse of their stress, to the grid.
kernel particles_to_grid(body: Body, effort: real[muscles], grid: mut Node[nx, ny, nz]) for p in 0..body.n {
    let pos = body.pos[p];
    let (vel, muscle) = (body.vel[p], body.muscle[p]);
    let affine = body.affine[p] - 4 * stress(body.deformation[p], muscle < 0 ? 0 : effort[muscle]);
    for i in 0..3 {
        @unroll for j in 0..3 {
            @unroll for k in 0..3 {
                let node = corner_of(pos) + ivec3(i, j, k);
                let d = Vec(node) - pos;
                grid[node] += weight(d) * Node(vel + affine @ d, 1);
            }
        }
    }
}

/// Finds each node's velocity, under gravity, on a floor with Coulomb friction, between slippery walls.
kernel update_grid(
    grid: Node[nx, ny, nz], gravity: real, velocity: mut Vec[nx, ny, nz],
) for x in 0..nx, y in 0..ny, z in 0..nz {
    let node = grid[x, y, z];
    if node.w == 0 { return; }  // no particle will read it
    var v = node.xyz / (node.w + 1e-6) - Vec(0, gravity, 0);
    if y <= WALL && v.y < 0 {
        let sliding = Vec(v.x, 0, v.z);
        v = sliding * max(1 + FRICTION * v.y / (length(sliding) + 1e-6), 0);
    }
    let cell = ivec3(x, y, z);
    v = select(cell <= WALL, max(v, 0), v);
    velocity[x, y, z] = select(cell >= ivec3(nx, ny, nz) - 1 - WALL, min(v, 0), v);
}

/// Moves and deforms the particles, in place, with the grid's velocity.
kernel grid_to_particles(velocity: Vec[nx, ny, nz], body: mut Body) for p in 0..body.n {
    let pos = body.pos[p];
    var (vel, affine) = (Vec(0), Mat(0));
    for i in 0..3 {
        @unroll for j in 0..3 {
            @unroll for k in 0..3 {
                let node = corner_of(pos) + ivec3(i, j, k);
                let d = Vec(node) - pos;
                let share = weight(d) * velocity[node];
                vel += share;
                affine += 4 * outer(share, d);
            }
        }
    }
    body.pos[p] += vel;
    body.vel[p] = vel;
    body.affine[p] = affine;
    body.deformation[p] += affine @ body.deformation[p];
}

/// Adds the particles' mean distance from their goals to `loss`.
kernel distance(pos: Vec[n], goal: nograd Vec[n], loss: mut real[]) for p in 0..n {
    loss[] += length(pos[p] - goal[p]) / real(n);
}

struct World { grid: ivec3, steps: i32, period: real, gravity: real }

/// Walks from rest, and leaves the distance from the goal in `loss`. It also films the walk, if there are any frames.
program walk(
    world: World, rest: nograd Vec[n], muscle: i32[n], goal: nograd Vec[n], gait: Vec[muscles], loss: mut real[],
    filmed_pos: mut nograd Vec[frames, n], filmed_effort: mut nograd real[frames, muscles],
) {
    var body = Body(muscle = muscle);
    body.pos = rest;
    body.deformation = identity(3);
    var effort: real[world.steps, muscles];
    plan(gait, world.period, effort);

    var frame = 0;
    for t in 0..world.steps {
        var grid: Node[world.grid.x, world.grid.y, world.grid.z];
        var velocity: Vec[world.grid.x, world.grid.y, world.grid.z];
        particles_to_grid(body, effort[t], grid);
        update_grid(grid, world.gravity, velocity);
        grid_to_particles(velocity, body);
        if (t + 1) * frames / world.steps > frame {
            filmed_pos[frame] = detach(body.pos);
            filmed_effort[frame] = detach(effort[t]);
            frame += 1;
        }
    }
    loss = 0;
    distance(body.pos, goal, loss);
}
