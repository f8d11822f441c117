// Reduces a huge angle in fixed point (Payne and Hanek's method). Its exponent picks the 96 digits of 1 / (2 pi) that
// matter: earlier ones only add whole turns, and later ones are too small.

import "fitted.k";

// (remainder, quarter turns)
fn far_reduced(x: f32) -> (f32, u32) {
    let bits = bitcast<u32>(x);
    let m = u64((bits & 0x7fffff) | 0x800000);
    let later = (bits & (64 << 23)) != 0;
    let shift = u64((bits >> 23) & 63);
    let first = select(later, turn_digits(1), turn_digits(0));
    let second = select(later, turn_digits(2), turn_digits(1));
    let third = select(later, turn_digits(3), turn_digits(2));
    let high = (first << shift) | (second >> 1 >> (shift ^ 63));
    let low = (second << shift) | (third >> 1 >> (shift ^ 63));
    let forwards = m * high + ((m * (low >> 32)) >> 32);
    let turn = select(x < 0, 0 - forwards, forwards);  // a whole turn is 2^64

    let part = i64(turn << 2);
    let right_angle: i64 = 1686629713;  // pi/2 2^30
    let radians = (part >> 32) * right_angle + (((part & 0xffffffff) * right_angle) >> 32);
    return (select(abs(x) == INF, NAN, f32(radians) * 0x1p-62), (u32(turn >> 61) + 1) >> 1);
}
