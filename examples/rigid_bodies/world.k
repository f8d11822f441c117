// All that the simulator knows: one model, and the state and working arrays of a batch of environments.
//
// Links are numbered so that a parent comes before its children, and each has one joint. Motions, forces and inertias
// are in world axes, about the world's origin. The environment is the last axis, so neighbouring threads touch
// neighbouring cells.

const FREE = 0;  // 7 coordinates: a position and a quaternion. 6 speeds: linear in world axes, angular in the link's
const HINGE = 1;
const SLIDER = 2;

const SPHERE = 0;
const GROUND = 1;  // all that lies below z = 0

bundle World {
    dt: f32,
    gravity: vec3,

    // The tree
    parent: i32[links],  // -1 for a root
    joint_kind: i32[links],
    joint_pos: vec3[links],  // in the parent's frame
    joint_quat: vec4[links],
    joint_axis: vec3[links],  // in the link's frame
    first_coord: i32[links],
    first_dof: i32[links + 1],
    mass: f32[links],
    centre: vec3[links],
    inertia: mat3[links],  // about the centre of mass

    // Degrees of freedom
    armature: f32[dofs],
    damping: f32[dofs],
    limits: vec2[dofs],
    limit_stiffness: f32[],

    // Position servos
    motor_link: i32[motors],
    motor_gain: f32[motors],
    motor_strength: f32[motors],

    // Shapes that collide
    geom_kind: i32[geoms],
    geom_link: i32[geoms],  // -1 for the ground
    geom_offset: vec3[geoms],
    geom_radius: f32[geoms],
    geom_friction: f32[geoms],
    geom_group: i32[geoms],  // shapes of one group pass through each other
    contact_stiffness: f32[],
    contact_damping: f32[],

    // The state
    q: f32[coords, envs],
    qd: f32[dofs, envs],
    order: i32[geoms, envs],  // shapes from left to right, kept between steps so that it is nearly sorted

    // Overwritten by every step
    pos: vec3[links, envs],
    quat: vec4[links, envs],
    axis_angular: vec3[dofs, envs],
    axis_linear: vec3[dofs, envs],
    vel_angular: vec3[links, envs],
    vel_linear: vec3[links, envs],
    bias_angular: vec3[links, envs],  // the acceleration that a link would have if no joint accelerated
    bias_linear: vec3[links, envs],
    torque: vec3[links, envs],
    force: vec3[links, envs],
    tree_mass: f32[links, envs],  // of a link alone, and then with all that hangs from it
    tree_moment: vec3[links, envs],
    tree_inertia: mat3[links, envs],
    matrix: f32[dofs, dofs, envs],  // the mass matrix's lower triangle, and then its Cholesky factor
    qdd: f32[dofs, envs],           // forces on the joints, and then their accelerations
    geom_pos: vec3[geoms, envs],
    box_low: vec3[geoms, envs],
    box_high: vec3[geoms, envs],
    pair_count: i32[envs],
    pairs: ivec2[most_pairs, envs],
    contact_count: i32[envs],
    contact_geoms: ivec2[most_pairs, envs],
    contact_pos: vec3[most_pairs, envs],
    contact_normal: vec3[most_pairs, envs],
    contact_depth: f32[most_pairs, envs],
}
