// A Llama or Qwen3 decoder. This file has what comes before the first layer and after the last.

import "general.k";
import "products.k";
import "attention.k";
import "prompt.k";

/// Rounds each row to 8 bits, scaled so that its largest weight is 127.
kernel quantise<T: f32 | bf16>(
    w: T[rows, n], rounded: mut i8[rows, n], scales: mut f32[rows],
) for r in 0..rows, t in threads(64) {
    var largest = 1e-30;
    for j in t..n step 64 { largest = max(largest, abs(f32(w[r, j]))); }
    let scale = group_max(largest) / 127;
    for j in t..n step 64 { rounded[r, j] = i8(round(f32(w[r, j]) / scale)); }
    if t == 0 { scales[r] = scale; }
}

/// Completes a `gather` from a quantised table.
kernel scale_rows(scales: f32[_], rows: i32[n], x: mut f32[n, HIDDEN]) for i in 0..n, j in 0..HIDDEN {
    x[i, j] *= scales[rows[i]];
}

/// RoPE's cosine and sine for each position and frequency.
kernel tabulate_turns(frequencies: f32[n], turns: mut vec2[capacity, n]) for p in 0..capacity, k in 0..n {
    let angle = f32(p) * frequencies[k];
    turns[p, k] = vec2(cos(angle), sin(angle));
}

/// Makes each token that has been seen less likely.
kernel penalise(seen: f32[n], penalty: f32, logits: mut f32[n]) for i in 0..n {
    if seen[i] > 0 { logits[i] = logits[i] < 0 ? logits[i] * penalty : logits[i] / penalty; }
}

struct Candidate { logit: f32, token: i32 }

const SHORTLIST = 128;
const NO_TOKEN = 0x7fffffff;

/// The first of the group's best.
fn group_best(own: Candidate) -> Candidate {
    let logit = group_max(own.logit);
    return Candidate(logit, group_min(own.logit == logit ? own.token : NO_TOKEN));
}

kernel shortlist(
    logits: f32[n], best: mut f32[SHORTLIST], tokens: mut i32[SHORTLIST],
) for s in 0..SHORTLIST, t in threads(256) {
    var own = Candidate(-INF, NO_TOKEN);
    for i in s * 256 + t..n step SHORTLIST * 256 {
        if logits[i] > own.logit { own = Candidate(logits[i], i); }
    }
    let winner = group_best(own);
    if t == 0 { (best[s], tokens[s]) = (winner.logit, winner.token); }
}

/// Moves on to the likeliest token. Nothing returns to the host, so one replay can follow another.
kernel choose(
    best: f32[SHORTLIST], tokens: i32[SHORTLIST], position: mut i32[], token: mut i32[1], text: mut i32[_],
) for t in threads(SHORTLIST) {
    let winner = group_best(Candidate(best[t], tokens[t]));
    if t == 0 {
        assert(winner.token != NO_TOKEN, "the logits are not numbers: the weights may be damaged");
        position[] += 1;
        token[0] = winner.token;
        text[position[]] = winner.token;
    }
}
