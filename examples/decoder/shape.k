// The model's sizes and types, which `-D` sets, and what the kernels for a prompt and for one token have in common.

const HIDDEN = 1024;
const INNER = 3072;
const HEADS = 16;
const KV_HEADS = 8;
const HEAD = 128;
const NORMS_HEADS = true;  // queries and keys go through an RMSNorm of their own
const EPSILON = 1e-6;

type weight = bf16;  // f32, bf16, or i8 with a scale for each row
type cached = bf16;  // keys, values, and what a prompt multiplies the weights by; the rest is f32

const SIBLINGS = HEADS / KV_HEADS;  // query heads that share a key and a value
const KEYS = HEADS;                 // where each kind of head starts in a token's projections
const VALUES = HEADS + KV_HEADS;
const ALL_HEADS = HEADS + 2 * KV_HEADS;

// Eight numbers make one wide load.
const PACK = 8;
type pack = vec<f32, PACK>;
type weight_pack = vec<weight, PACK>;
type cached_pack = vec<cached, PACK>;
const HEAD_PACKS = HEAD / PACK;

/// Scores are kept in units that suit `exp2`.
const SCORE_SCALE: f32 = 1.4426950408889634 / sqrt(f32(HEAD));
/// The score of a masked key. It is finite, so that the difference of two is not NaN.
const MASKED = -1e30;

fn inverse_rms(sum_of_squares: f32, count: i32) -> f32 {
    return rsqrt(sum_of_squares / f32(count) + EPSILON);
}

fn gated(gate: f32, up: f32) -> f32 {
    return gate / (1 + exp(-gate)) * up;
}

/// Component `d` of a query or a key after its gain and RoPE, both of which commute with the norm's divisor.
fn turned(head: f32[HEAD], gain: f32[HEAD], turns: vec2[HEAD / 2], d: i32) -> f32 {
    let partner = (d + HEAD / 2) % HEAD;
    let pair = vec2(head[d] * gain[d], head[partner] * gain[partner] * (d < HEAD / 2 ? -1 : 1));
    return dot(pair, turns[d % (HEAD / 2)]);
}

/// One over that divisor. A group of HEAD threads calls it together, each with its component.
fn head_scale(component: f32) -> f32 {
    if NORMS_HEADS { return inverse_rms(group_sum(component ** 2), HEAD); }
    return 1;
}
