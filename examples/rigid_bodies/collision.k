// Contacts: sweep and prune along x, exact tests of the pairs that are left, and penalty forces with friction.

import "std/quat.k";
import "world.k";

const SLIP = 0.3;  // the sliding speed, in m/s, at which friction nears its full strength

fn place_geoms(w: mut World, e: i32) {
    for g in 0..w.geoms {
        if w.geom_kind[g] == GROUND {
            (w.box_low[g, e], w.box_high[g, e]) = (vec3(-1e6), vec3(1e6, 1e6, 0));
        } else {
            let i = w.geom_link[g];
            w.geom_pos[g, e] = w.pos[i, e] + quat_rotate(w.quat[i, e], w.geom_offset[g]);
            w.box_low[g, e] = w.geom_pos[g, e] - w.geom_radius[g];
            w.box_high[g, e] = w.geom_pos[g, e] + w.geom_radius[g];
        }
    }
}

/// An insertion sort, which has little to do since shapes seldom change places within a step.
fn sort_boxes(w: mut World, e: i32) {
    for next in 1..w.geoms {
        let g = w.order[next, e];
        var at = next;
        while at > 0 && w.box_low[w.order[at - 1, e], e].x > w.box_low[g, e].x {
            w.order[at, e] = w.order[at - 1, e];
            at -= 1;
        }
        w.order[at, e] = g;
    }
}

fn find_pairs(w: mut World, e: i32) {
    w.pair_count[e] = 0;
    for left in 0..w.geoms {
        let a = w.order[left, e];
        for right in left + 1..w.geoms {
            let b = w.order[right, e];
            if w.box_low[b, e].x > w.box_high[a, e].x { break; }
            if w.geom_group[a] == w.geom_group[b] { continue; }
            if all(w.box_low[a, e] <= w.box_high[b, e]) && all(w.box_low[b, e] <= w.box_high[a, e]) {
                assert(w.pair_count[e] < w.most_pairs, "more boxes overlap than `most_pairs` allows");
                w.pairs[w.pair_count[e], e] = w.geom_kind[b] == GROUND ? ivec2(b, a) : ivec2(a, b);
                w.pair_count[e] += 1;
            }
        }
    }
}

/// The second shape of a pair is a sphere, and the normal points into it.
fn find_contacts(w: mut World, e: i32) {
    w.contact_count[e] = 0;
    for p in 0..w.pair_count[e] {
        let (a, b) = (w.pairs[p, e].x, w.pairs[p, e].y);
        var normal = vec3(0, 0, 1);
        var depth = w.geom_radius[b] - w.geom_pos[b, e].z;
        if w.geom_kind[a] == SPHERE {
            let apart = w.geom_pos[b, e] - w.geom_pos[a, e];
            normal = normalize(apart);
            depth = w.geom_radius[a] + w.geom_radius[b] - length(apart);
        }
        if depth > 0 {
            let c = atomic_add(w.contact_count[e], 1);
            w.contact_geoms[c, e] = w.pairs[p, e];
            w.contact_pos[c, e] = w.geom_pos[b, e] - (w.geom_radius[b] - depth / 2) * normal;
            w.contact_normal[c, e] = normal;
            w.contact_depth[c, e] = depth;
        }
    }
}

fn point_velocity(w: World, link: i32, e: i32, point: vec3) -> vec3 {
    return link < 0 ? vec3(0) : w.vel_linear[link, e] + cross(w.vel_angular[link, e], point);
}

fn push(w: mut World, link: i32, e: i32, point: vec3, force: vec3) {
    if link < 0 { return; }
    w.force[link, e] += force;
    w.torque[link, e] += cross(point, force);
}

/// Hunt and Crossley's normal force, which starts from zero, and Coulomb friction that is smooth at rest.
fn apply_contacts(w: mut World, e: i32) {
    for c in 0..w.contact_count[e] {
        let (a, b) = (w.contact_geoms[c, e].x, w.contact_geoms[c, e].y);
        let (point, normal) = (w.contact_pos[c, e], w.contact_normal[c, e]);
        let velocity = point_velocity(w, w.geom_link[b], e, point) - point_velocity(w, w.geom_link[a], e, point);
        let parting = dot(velocity, normal);
        let slip = velocity - parting * normal;
        let pressure = w.contact_stiffness[] * w.contact_depth[c, e] * max(1 - w.contact_damping[] * parting, 0);
        let friction = w.geom_friction[a] * w.geom_friction[b];
        let force = pressure * (normal - friction * slip * rsqrt(dot(slip, slip) + SLIP * SLIP));
        push(w, w.geom_link[b], e, point, force);
        push(w, w.geom_link[a], e, point, -force);
    }
}
