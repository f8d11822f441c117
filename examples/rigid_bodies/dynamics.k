// Dynamics in joint coordinates: Newton-Euler for the forces, composite bodies for the mass matrix, and Cholesky.

import "std/quat.k";
import "world.k";

const IDENTITY = mat3(1, 0, 0, 0, 1, 0, 0, 0, 1);

/// Each link's pose, and the motion that each degree of freedom gives it.
fn place_links(w: mut World, e: i32) {
    for i in 0..w.links {
        let (parent, c, d) = (w.parent[i], w.first_coord[i], w.first_dof[i]);
        var pos = w.joint_pos[i];
        var quat = w.joint_quat[i];
        if parent >= 0 {
            pos = w.pos[parent, e] + quat_rotate(w.quat[parent, e], pos);
            quat = quat_mul(w.quat[parent, e], quat);
        }
        let axis = quat_rotate(quat, w.joint_axis[i]);
        if w.joint_kind[i] == FREE {
            pos = vec3(w.q[c, e], w.q[c + 1, e], w.q[c + 2, e]);
            quat = normalize(vec4(w.q[c + 3, e], w.q[c + 4, e], w.q[c + 5, e], w.q[c + 6, e]));
            for k in 0..3 {
                let own_axis = quat_rotate(quat, IDENTITY[k]);
                w.axis_angular[d + k, e] = vec3(0);
                w.axis_linear[d + k, e] = IDENTITY[k];
                w.axis_angular[d + 3 + k, e] = own_axis;
                w.axis_linear[d + 3 + k, e] = cross(pos, own_axis);
            }
        } else if w.joint_kind[i] == HINGE {
            quat = quat_mul(quat, quat_from_axis_angle(w.joint_axis[i], w.q[c, e]));
            w.axis_angular[d, e] = axis;
            w.axis_linear[d, e] = cross(pos, axis);
        } else {
            pos += axis * w.q[c, e];
            w.axis_angular[d, e] = vec3(0);
            w.axis_linear[d, e] = axis;
        }
        w.pos[i, e] = pos;
        w.quat[i, e] = quat;
    }
}

fn place_inertias(w: mut World, e: i32) {
    for i in 0..w.links {
        let turn = quat_to_matrix(w.quat[i, e]);
        let centre = w.pos[i, e] + turn @ w.centre[i];
        let shift = dot(centre, centre) * IDENTITY - outer(centre, centre);
        w.tree_mass[i, e] = w.mass[i];
        w.tree_moment[i, e] = w.mass[i] * centre;
        w.tree_inertia[i, e] = turn @ w.inertia[i] @ transpose(turn) + w.mass[i] * shift;
    }
}

/// Link `i`'s inertia times a motion: the angular and the linear part.
fn momentum(w: World, i: i32, e: i32, angular: vec3, linear: vec3) -> (vec3, vec3) {
    let moment = w.tree_moment[i, e];
    return (
        w.tree_inertia[i, e] @ angular + cross(moment, linear), w.tree_mass[i, e] * linear - cross(moment, angular),
    );
}

/// From the roots out: velocities, and the forces of gravity and of moving axes.
fn spread_motion(w: mut World, e: i32) {
    for i in 0..w.links {
        let parent = w.parent[i];
        var (angular, linear, bias_angular, bias_linear) = (vec3(0), vec3(0), vec3(0), -w.gravity);
        if parent >= 0 {
            (angular, linear) = (w.vel_angular[parent, e], w.vel_linear[parent, e]);
            (bias_angular, bias_linear) = (w.bias_angular[parent, e], w.bias_linear[parent, e]);
        }
        // An axis is carried along by the motion before it, except that a free joint's three turns are simultaneous.
        var (carrier_angular, carrier_linear) = (angular, linear);
        for d in w.first_dof[i]..w.first_dof[i + 1] {
            let (turn, slide) = (w.axis_angular[d, e] * w.qd[d, e], w.axis_linear[d, e] * w.qd[d, e]);
            if d == w.first_dof[i] + 3 { (carrier_angular, carrier_linear) = (angular, linear); }
            bias_angular += cross(carrier_angular, turn);
            bias_linear += cross(carrier_angular, slide) + cross(carrier_linear, turn);
            angular += turn;
            linear += slide;
        }
        (w.vel_angular[i, e], w.vel_linear[i, e]) = (angular, linear);
        (w.bias_angular[i, e], w.bias_linear[i, e]) = (bias_angular, bias_linear);

        let (spin, push) = momentum(w, i, e, angular, linear);
        let (torque, force) = momentum(w, i, e, bias_angular, bias_linear);
        w.torque[i, e] = -(torque + cross(angular, spin) + cross(linear, push));
        w.force[i, e] = -(force + cross(angular, push));
    }
}

/// From the leaves in: each link takes on its children's forces and inertias.
fn gather_subtrees(w: mut World, e: i32) {
    for i in w.links - 1..-1 step -1 {
        let parent = w.parent[i];
        if parent < 0 { continue; }
        w.torque[parent, e] += w.torque[i, e];
        w.force[parent, e] += w.force[i, e];
        w.tree_mass[parent, e] += w.tree_mass[i, e];
        w.tree_moment[parent, e] += w.tree_moment[i, e];
        w.tree_inertia[parent, e] += w.tree_inertia[i, e];
    }
}

fn joint_forces(w: mut World, e: i32, targets: f32[w.motors, w.envs]) {
    for i in 0..w.links {
        for d in w.first_dof[i]..w.first_dof[i + 1] {
            w.qdd[d, e] = dot(w.axis_angular[d, e], w.torque[i, e]) + dot(w.axis_linear[d, e], w.force[i, e]);
            w.qdd[d, e] -= w.damping[d] * w.qd[d, e];
            if w.joint_kind[i] != FREE {
                let q = w.q[w.first_coord[i], e];
                w.qdd[d, e] += w.limit_stiffness[] * (clamp(q, w.limits[d].x, w.limits[d].y) - q);
            }
        }
    }
    for m in 0..w.motors {
        let i = w.motor_link[m];
        let wanted = w.motor_gain[m] * (targets[m, e] - w.q[w.first_coord[i], e]);
        w.qdd[w.first_dof[i], e] += w.motor_strength[m] * tanh(wanted / w.motor_strength[m]);
    }
}

/// Two degrees of freedom are coupled only if one is above the other in the tree. Damping is implicit.
fn fill_mass_matrix(w: mut World, e: i32) {
    for r in 0..w.dofs {
        for c in 0..r + 1 { w.matrix[r, c, e] = 0; }
    }
    for i in 0..w.links {
        for r in w.first_dof[i]..w.first_dof[i + 1] {
            let (torque, force) = momentum(w, i, e, w.axis_angular[r, e], w.axis_linear[r, e]);
            var above = i;
            while above >= 0 {
                for c in w.first_dof[above]..min(w.first_dof[above + 1], r + 1) {
                    w.matrix[r, c, e] = dot(w.axis_angular[c, e], torque) + dot(w.axis_linear[c, e], force);
                }
                above = w.parent[above];
            }
            w.matrix[r, r, e] += w.armature[r] + w.dt * w.damping[r];
        }
    }
}

fn factorise(w: mut World, e: i32) {
    for r in 0..w.dofs {
        for c in 0..r + 1 {
            var rest = w.matrix[r, c, e];
            for k in 0..c { rest -= w.matrix[r, k, e] * w.matrix[c, k, e]; }
            w.matrix[r, c, e] = c == r ? sqrt(rest) : rest / w.matrix[c, c, e];
        }
    }
}

fn solve(w: mut World, e: i32) {
    for r in 0..w.dofs {
        for c in 0..r { w.qdd[r, e] -= w.matrix[r, c, e] * w.qdd[c, e]; }
        w.qdd[r, e] /= w.matrix[r, r, e];
    }
    for r in w.dofs - 1..-1 step -1 {
        for c in r + 1..w.dofs { w.qdd[r, e] -= w.matrix[c, r, e] * w.qdd[c, e]; }
        w.qdd[r, e] /= w.matrix[r, r, e];
    }
}

/// Semi-implicit Euler.
fn integrate(w: mut World, e: i32) {
    for d in 0..w.dofs { w.qd[d, e] += w.dt * w.qdd[d, e]; }
    for i in 0..w.links {
        let (c, d) = (w.first_coord[i], w.first_dof[i]);
        if w.joint_kind[i] == FREE {
            for k in 0..3 { w.q[c + k, e] += w.dt * w.qd[d + k, e]; }
            let half_turn = 0.5 * w.dt * vec3(w.qd[d + 3, e], w.qd[d + 4, e], w.qd[d + 5, e]);
            let quat = normalize(quat_mul(w.quat[i, e], vec4(half_turn, 1)));
            for k in 0..4 { w.q[c + 3 + k, e] = quat[k]; }
        } else {
            w.q[c, e] += w.dt * w.qd[d, e];
        }
    }
}
