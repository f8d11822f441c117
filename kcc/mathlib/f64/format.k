// What the algorithms need to know of f64. The same file for f32 explains each name.

type real = f64;
type word = u64;
type signed = i64;

const WIDTH = 64;
const FRACTION_BITS = 52;
const HALF_BITS = 26;
const BIAS = 1023;
const SMALLEST_NORMAL = 0x1p-1022;
const FIRST_WHOLE = 0x1p52;

const FAR_ANGLE = 0x1p24;
const EXP_LOWEST = -746.0;
const EXP_HIGHEST = 711.0;
const EXPM1_HIGHEST = 710.0;
const EXP2_REACH = 1100.0;
const ERF_FLAT = 6.0;
const ERFC_FLAT = 27.3;
const LARGE = 1e280;
