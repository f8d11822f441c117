// Written by bench/fit.py. The numbered parts of a constant add up to it.

const QUARTER_TURN_1 = 1.5703125;
const QUARTER_TURN_2 = 0.00048351288;
const QUARTER_TURN_3 = 3.138557e-07;
const QUARTER_TURN_4 = 6.0771006e-11;
const RIGHT_ANGLE_1 = 1.5707963;
const RIGHT_ANGLE_2 = 7.54979e-08;
const LN2_1 = 0.69311523;
const LN2_2 = 3.1946183e-05;
const LOG10_OF_2_1 = 0.3010254;
const LOG10_OF_2_2 = 4.605039e-06;
const TWO_THIRDS_LOG2E_1 = 0.9616699;
const TWO_THIRDS_LOG2E_2 = 0.00012677205;

// 64 binary digits of 1 / (2 pi), counting from 22 zeros put before them.
fn turn_digits(index: u32) -> u64 {
    var digits: u64 = 0;
    digits = select(index == 0, 0x000000a2f9836e4e, digits);
    digits = select(index == 1, 0x441529fc2757d1f5, digits);
    digits = select(index == 2, 0x34ddc0db6295993c, digits);
    digits = select(index == 3, 0x439041fe5163abde, digits);
    return digits;
}

// sin(x) = x + x^3 P(x^2), within 4.2e-09.
fn sin_polynomial(x: f32) -> f32 {
    var p: f32 = -0.00019509417;
    p = mad(p, x, 0.008332114);
    p = mad(p, x, -0.16666654);
    return p;
}

// cos(x) = 1 + x^2 P(x^2), within 4.0e-08.
fn cos_polynomial(x: f32) -> f32 {
    var p: f32 = -0.001358843;
    p = mad(p, x, 0.041655526);
    p = mad(p, x, -0.4999988);
    return p;
}

// tan(x) = x + x^3 P(x^2), within 2.0e-08.
fn tan_polynomial(x: f32) -> f32 {
    var p: f32 = 0.009507179;
    p = mad(p, x, 0.0029160073);
    p = mad(p, x, 0.02455615);
    p = mad(p, x, 0.053376254);
    p = mad(p, x, 0.1333922);
    p = mad(p, x, 0.3333314);
    return p;
}

// asin(x) = x + x^3 P(x^2), within 4.9e-09.
fn asin_polynomial(x: f32) -> f32 {
    var p: f32 = 0.042157095;
    p = mad(p, x, 0.024185468);
    p = mad(p, x, 0.045469023);
    p = mad(p, x, 0.0749531);
    p = mad(p, x, 0.16666752);
    return p;
}

// atan(x) = x + x^3 P(x^2), within 1.7e-08.
fn atan_polynomial(x: f32) -> f32 {
    var p: f32 = 0.0029202239;
    p = mad(p, x, -0.01636605);
    p = mad(p, x, 0.043208793);
    p = mad(p, x, -0.075519525);
    p = mad(p, x, 0.1066588);
    p = mad(p, x, -0.14211023);
    p = mad(p, x, 0.19993769);
    p = mad(p, x, -0.33333153);
    return p;
}

// sinh(x) = x + x^3 P(x^2), within 2.4e-08.
fn sinh_polynomial(x: f32) -> f32 {
    var p: f32 = 0.00020372833;
    p = mad(p, x, 0.008330274);
    p = mad(p, x, 0.16666716);
    return p;
}

// tanh(x) = x + x^3 P(x^2), within 4.5e-09.
fn tanh_polynomial(x: f32) -> f32 {
    var p: f32 = -0.005700092;
    p = mad(p, x, 0.020634118);
    p = mad(p, x, -0.05373794);
    p = mad(p, x, 0.13331416);
    p = mad(p, x, -0.3333328);
    return p;
}

// exp(x) = 1 + x + x^2 P(x), within 1.5e-08.
fn exp_polynomial(x: f32) -> f32 {
    var p: f32 = 0.0013866542;
    p = mad(p, x, 0.008367147);
    p = mad(p, x, 0.04166749);
    p = mad(p, x, 0.16666539);
    p = mad(p, x, 0.49999997);
    return p;
}

// log(1 + x) = x + x^2 P(x), within 3.0e-08.
fn log_polynomial(x: f32) -> f32 {
    var p: f32 = 0.08742526;
    p = mad(p, x, -0.1431282);
    p = mad(p, x, 0.1491745);
    p = mad(p, x, -0.16569695);
    p = mad(p, x, 0.19962054);
    p = mad(p, x, -0.25001794);
    p = mad(p, x, 0.3333395);
    p = mad(p, x, -0.4999999);
    return p;
}

// 3 atanh(x) = 3 x + x^3 + x^5 P(x^2), within 8.5e-12.
fn atanh_polynomial(x: f32) -> f32 {
    var p: f32 = 0.3512921;
    p = mad(p, x, 0.4282064);
    p = mad(p, x, 0.6000023);
    return p;
}

// erf(x) = x P(x^2), within 5.4e-08.
fn erf_polynomial(x: f32) -> f32 {
    var p: f32 = 6.171297e-05;
    p = mad(p, x, -0.0007458386);
    p = mad(p, x, 0.0051185936);
    p = mad(p, x, -0.026811404);
    p = mad(p, x, 0.11282327);
    p = mad(p, x, -0.37612465);
    p = mad(p, x, 1.1283791);
    return p;
}

// erf(1 + x) = 1 - exp(P(x)), within 7.9e-09.
fn erfc_polynomial(x: f32) -> f32 {
    var p: f32 = 0.00017663656;
    p = mad(p, x, -0.0017886615);
    p = mad(p, x, 0.009833842);
    p = mad(p, x, -0.04146169);
    p = mad(p, x, -0.84313035);
    p = mad(p, x, -2.6389654);
    p = mad(p, x, -1.8496056);
    return p;
}

// erfc(y) exp(y^2) (1 + 2 y) = 1 + P(x), where x = (y - 3) / (y + 3), within 4.1e-08.
fn erfcx_polynomial(x: f32) -> f32 {
    var p: f32 = -0.0001631522;
    p = mad(p, x, 0.0022361781);
    p = mad(p, x, 0.0022219175);
    p = mad(p, x, -0.024022605);
    p = mad(p, x, 0.068355046);
    p = mad(p, x, -0.11921985);
    p = mad(p, x, 0.12964307);
    p = mad(p, x, -0.04756599);
    p = mad(p, x, -0.13562109);
    p = mad(p, x, 0.2530081);
    return p;
}

// lgamma(1 + x) = x P(x), within 1.8e-08.
fn lgamma1_polynomial(x: f32) -> f32 {
    var p: f32 = -0.1666982;
    p = mad(p, x, 0.17993121);
    p = mad(p, x, -0.058149472);
    p = mad(p, x, 0.06517789);
    p = mad(p, x, -0.116870396);
    p = mad(p, x, 0.13112833);
    p = mad(p, x, -0.14356388);
    p = mad(p, x, 0.1691309);
    p = mad(p, x, -0.20740892);
    p = mad(p, x, 0.27059445);
    p = mad(p, x, -0.400685);
    p = mad(p, x, 0.8224669);
    p = mad(p, x, -0.5772157);
    return p;
}

// lgamma(2 + x) = x P(x), within 3.7e-08.
fn lgamma2_polynomial(x: f32) -> f32 {
    var p: f32 = 0.0006178442;
    p = mad(p, x, -0.0013033323);
    p = mad(p, x, 0.0028581547);
    p = mad(p, x, -0.0073703774);
    p = mad(p, x, 0.02058419);
    p = mad(p, x, -0.06735279);
    p = mad(p, x, 0.32246694);
    p = mad(p, x, 0.42278433);
    return p;
}

// lgamma(y) = (y - 1/2) log(y) - y + log(2 pi) / 2 + P(1 / y^2) / y, within 4.3e-09.
fn stirling_polynomial(x: f32) -> f32 {
    var p: f32 = -0.0027549246;
    p = mad(p, x, 0.0833332);
    return p;
}
