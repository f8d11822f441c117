// One token's attention. The cache is cut into spans, so that the whole device reads it, and each pack of it only once.
//
// `attend_spans` gives each span's softmax as a part, and `merge_spans` weighs the parts together. Part 0 is the token
// itself, which joins the cache only in the merge.

import "shape.k";
import "sums.k";

const SLOTS = PACK;  // rows of threads, which give a group one thread for each component of a head
const DEPTH = 8;     // positions for each slot
const SPAN = SLOTS * DEPTH;

fn attend_self(
    heads: f32[ALL_HEADS, HEAD], gains: f32[2, HEAD], turns: vec2[HEAD / 2], kv: i32, t: i32,
    parts: mut f32[HEADS, count, HEAD], stats: mut vec2[HEADS, count], new_keys: mut f32[KV_HEADS, HEAD],
) {
    let key = turned(heads[KEYS + kv], gains[1], turns, t) * head_scale(heads[KEYS + kv, t]);
    new_keys[kv, t] = key;
    for h in kv * SIBLINGS..(kv + 1) * SIBLINGS {
        let score = group_sum(turned(heads[h], gains[0], turns, t) * key) * head_scale(heads[h, t]) * SCORE_SCALE;
        parts[h, 0, t] = heads[VALUES + kv, t];
        if t == 0 { stats[h, 0] = vec2(score, 1); }
    }
}

/// `stats` are each part's highest score, and the sum of its weights relative to that.
@fast @nowrap
kernel attend_spans(
    heads: f32[ALL_HEADS, HEAD], gains: f32[2, HEAD], turns: vec2[capacity, HEAD / 2], position: i32[],
    keys: cached_pack[KV_HEADS, spans, SPAN, HEAD_PACKS], values: cached_pack[KV_HEADS, spans, SPAN, HEAD_PACKS],
    parts: mut f32[HEADS, spans + 1, HEAD], stats: mut vec2[HEADS, spans + 1], new_keys: mut f32[KV_HEADS, HEAD],
) for span in -1..spans, kv in 0..KV_HEADS, slot in threads(SLOTS), j in threads(HEAD_PACKS) {
    let (now, t) = (position[], slot * HEAD_PACKS + j);
    shared queries: f32[SIBLINGS, HEAD];
    shared cells: f32[SIBLINGS, max(SPAN * (HEAD_PACKS + 1), SLOTS * HEAD)];
    shared scores: f32[SIBLINGS, SPAN];
    shared slot_stats: vec2[SIBLINGS, SLOTS];
    if span < 0 {
        attend_self(heads, gains, turns[now], kv, t, parts, stats, new_keys);
    } else if span * SPAN < now {
        // Every load starts before the first barrier.
        var query: vec2[SIBLINGS];
        var key: cached_pack[DEPTH];
        var value: cached_pack[DEPTH];
        @unroll for k in 0..DEPTH { key[k] = keys[kv, span, slot * DEPTH + k, j]; }
        @unroll for k in 0..DEPTH { value[k] = values[kv, span, slot * DEPTH + k, j]; }
        @unroll for s in 0..SIBLINGS {
            let head = heads[kv * SIBLINGS + s];
            query[s] = vec2(turned(head, gains[0], turns[now], t), head[t]);
        }
        @unroll for s in 0..SIBLINGS { queries[s, t] = query[s].x * head_scale(query[s].y) * SCORE_SCALE; }
        barrier();

        // A thread has one pack of each of its keys, so a score is the sum of several threads' terms.
        @unroll for s in 0..SIBLINGS {
            var own: pack;
            @unroll for c in 0..PACK { own[c] = queries[s, j * PACK + c]; }
            @unroll for k in 0..DEPTH { cells[s, (slot * DEPTH + k) * (HEAD_PACKS + 1) + j] = dot(own, pack(key[k])); }
        }
        barrier();
        for round in 0..(SIBLINGS * SPAN + HEAD - 1) / HEAD {
            let (s, p) = ((round * HEAD + t) / SPAN, (round * HEAD + t) % SPAN);
            if s < SIBLINGS {
                var score = 0.0;
                for c in 0..HEAD_PACKS { score += cells[s, p * (HEAD_PACKS + 1) + c]; }
                scores[s, p] = span * SPAN + p < now ? score : MASKED;
            }
        }
        barrier();

        // Each slot's softmax of its own positions, and then the slots' together.
        @unroll for s in 0..SIBLINGS {
            var (top, mix, total) = (MASKED, pack(0), 0.0);
            @unroll for k in 0..DEPTH { top = max(top, scores[s, slot * DEPTH + k]); }
            @unroll for k in 0..DEPTH {
                let share = exp2(scores[s, slot * DEPTH + k] - top);
                mix += share * pack(value[k]);
                total += share;
            }
            @unroll for c in 0..PACK { cells[s, t * PACK + c] = mix[c]; }
            if j == 0 { slot_stats[s, slot] = vec2(top, total); }
        }
        barrier();
        @unroll for s in 0..SIBLINGS {
            var (top, sums) = (MASKED, vec2(0));
            for k in 0..SLOTS { top = max(top, slot_stats[s, k].x); }
            @unroll for k in 0..SLOTS {
                let stat = slot_stats[s, k];
                sums += exp2(stat.x - top) * vec2(cells[s, k * HEAD + t], stat.y);
            }
            parts[kv * SIBLINGS + s, span + 1, t] = sums.x;
            if t == 0 { stats[kv * SIBLINGS + s, span + 1] = vec2(top, sums.y); }
        }
    }
}

const MERGE_THREADS = 96;

@fast @nowrap
kernel merge_spans(
    parts: pack[HEADS, count, HEAD_PACKS], stats: vec2[HEADS, count], new_keys: f32[KV_HEADS, HEAD],
    heads: f32[ALL_HEADS, HEAD], position: i32[], keys: mut cached[KV_HEADS, capacity, HEAD],
    values: mut cached[KV_HEADS, capacity, HEAD], out: mut f32[HEADS, HEAD],
) for h in -1..HEADS, j in 0..HEAD_PACKS, t in threads(MERGE_THREADS) {
    let now = position[];
    if h < 0 {
        for cell in t..KV_HEADS * PACK step MERGE_THREADS {
            let (kv, d) = (cell / PACK, j * PACK + cell % PACK);
            (keys[kv, now, d], values[kv, now, d]) = (cached(new_keys[kv, d]), cached(heads[VALUES + kv, d]));
        }
    } else {
        shared totals: partial_sums[PACK + 1];
        var (top, sums) = (MASKED, vec<f32, PACK + 1>(0));
        for part in t..min((now + SPAN - 1) / SPAN + 1, count) step MERGE_THREADS {
            let (stat, old_top) = (stats[h, part], top);
            top = max(top, stat.x);
            sums = sums * exp2(old_top - top) + vec<f32, PACK + 1>(parts[h, part, j], stat.y) * exp2(stat.x - top);
        }
        add_up<MERGE_THREADS>(sums * exp2(top - group_max(top)), t, totals);
        if t < PACK { out[h, j * PACK + t] = sum(totals[t]) / sum(totals[PACK]); }
    }
}
