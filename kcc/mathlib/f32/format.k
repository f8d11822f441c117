// What the algorithms need to know of f32.

type real = f32;
type word = u32;
type signed = i32;

const WIDTH = 32;
const FRACTION_BITS = 23;
const HALF_BITS = 12;  // two numbers this short multiply exactly
const BIAS = 127;
const SMALLEST_NORMAL = 0x1p-126;
const FIRST_WHOLE = 0x1p23;  // from here up, every number is whole

const FAR_ANGLE = 0x1p15;   // the parts of a quarter turn reduce any angle up to this
const EXP_LOWEST = -105.0;  // exp is zero here, even when it is not halved,
const EXP_HIGHEST = 90.0;   // and infinite here, even when it is
const EXPM1_HIGHEST = 89.0;
const EXP2_REACH = 160.0;
const ERF_FLAT = 4.0;    // from here up, erf rounds to 1
const ERFC_FLAT = 10.2;  // and from here up, erfc rounds to 0
const LARGE = 1e30;      // a number that is far from overflow, as its inverse is from underflow
