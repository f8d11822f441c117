/* The language's arithmetic on scalars, and the manifest's on extents. Nothing here has undefined behaviour. */

static int is_float(int type) { return KCC_F16 <= type && type <= KCC_F64; }
static int is_signed(int type) { return KCC_I8 <= type && type <= KCC_I64; }
static int64_t size_of(int type) { return package.types[type].size; }
static int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
static int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }
static uint64_t magnitude(int64_t a) { return a < 0 ? 0 - (uint64_t)a : (uint64_t)a; }

/* These stop at the ends of the range, which no extent may reach. */
static int64_t plus(int64_t a, int64_t b) {
    if (b > 0 ? a > INT64_MAX - b : a < INT64_MIN - b) return b > 0 ? INT64_MAX : INT64_MIN;
    return a + b;
}

static int64_t times(int64_t a, int64_t b) {
    uint64_t x = magnitude(a), y = magnitude(b);
    if ((x | y) >> 31 && x && y > (uint64_t)INT64_MAX / x) return (a < 0) != (b < 0) ? INT64_MIN : INT64_MAX;
    return a * b;
}

static int64_t floor_mod(int64_t a, int64_t b) {
    int64_t rest = b == 0 || b == -1 ? 0 : a % b;
    return rest && (rest < 0) != (b < 0) ? rest + b : rest;
}

static int64_t floor_div(int64_t a, int64_t b) {
    if (b == 0 || b == -1) return (int64_t)((uint64_t)a * (uint64_t)b);
    return a / b - (a % b && (a < 0) != (b < 0));
}

static int64_t shift_right(int64_t a, int64_t count) {
    count = 0 <= count && count < 64 ? count : 63;
    return a < 0 ? ~(~a >> count) : a >> count;
}

static int64_t combine(int op, int64_t a, int64_t b) {
    int64_t digits = 0;
    switch (op) {
    case NODE_ADD: return plus(a, b);
    case NODE_SUB: return plus(a, times(b, -1));
    case NODE_MUL: return times(a, b);
    case NODE_AND: return a & b;
    case NODE_OR: return a | b;
    case NODE_XOR: return a ^ b;
    case NODE_MIN: return smaller(a, b);
    case NODE_MAX: return larger(a, b);
    case NODE_DIV: return b == -1 ? times(a, b) : floor_div(a, b);
    case NODE_MOD: return floor_mod(a, b);
    case NODE_SHL: return 0 <= b && b < 64 ? times(times(a, INT64_C(1) << b / 2), INT64_C(1) << (b - b / 2)) : 0;
    case NODE_SHR: return shift_right(a, b);
    }
    for (; a > 0 && b > 1; a /= b) digits++;
    return digits;
}

static void evaluate(const Program *program, const Frame *frame) {
    int64_t *values = frame->nodes;
    for (int k = 0; k < program->node_count; k++) {
        const Node *node = &program->nodes[k];
        if (node->op == NODE_CONSTANT) values[k] = node->left;
        else if (node->op > NODE_UNSIGNED_FACT) values[k] = combine(node->op, values[node->left], values[node->right]);
        else if (node->op == NODE_UNSIGNED_FACT && frame->facts[node->left].i < 0) values[k] = INT64_MAX;
        else values[k] = frame->facts[node->left].i;
    }
}

static Number integer(int type, uint64_t bits) {
    Number number;
    uint64_t sign = UINT64_C(1) << (8 * size_of(type) - 1), mask = 2 * sign - 1;
    number.i = type == KCC_BOOL ? bits != 0 : (int64_t)(is_signed(type) ? ((bits & mask) ^ sign) - sign : bits & mask);
    return number;
}

static double rounded(double x, int digits, int least_exponent, double largest) {
    int exponent = 0;
    if (!isfinite(x)) return x;
    (void)frexp(x, &exponent);
    exponent = (int)larger(exponent, least_exponent) - digits;
    x = ldexp(nearbyint(ldexp(x, -exponent)), exponent);
    return fabs(x) > largest ? copysign(HUGE_VAL, x) : x;
}

static Number real(int type, double x) {
    Number number;
    number.f = type == KCC_F16    ? rounded(x, 11, -13, 65504)
               : type == KCC_BF16 ? rounded(x, 8, -125, ldexp(255, 120))
               : type == KCC_F32  ? (double)(float)x
                                  : x;
    return number;
}

/* Every host is little-endian. */
static Number load_number(int type, const void *place) {
    uint64_t bits = 0;
    float single;
    Number number;
    memcpy(&bits, place, (size_t)size_of(type));
    if (!is_float(type) || type == KCC_F64) return integer(type, bits);
    if (type == KCC_F16) {
        int exponent = bits >> 10 & 31, fraction = bits & 1023;
        number.f = exponent == 31 ? (fraction ? (double)NAN : HUGE_VAL)
                                  : ldexp(fraction + (exponent ? 1024 : 0), (int)larger(exponent, 1) - 25);
        number.f = bits >> 15 ? -number.f : number.f;
        return number;
    }
    bits <<= type == KCC_BF16 ? 16 : 0;
    memcpy(&single, &bits, sizeof single);
    number.f = single;
    return number;
}

/* Not for halves. */
static void store_number(int type, void *place, Number number) {
    float single = type == KCC_F32 ? (float)number.f : 0;
    if (type == KCC_F32) memcpy(place, &single, 4);
    else if (size_of(type) == 8) memcpy(place, &number, 8);
    else memcpy(place, &number, (size_t)size_of(type));
}

static Number saturated(int type, double x) {
    int bits = 8 * (int)size_of(type) - is_signed(type);
    double end = ldexp(1, bits);
    uint64_t most = UINT64_MAX >> (64 - bits);
    if (x >= end) return integer(type, most);
    if (x <= -end * is_signed(type)) return integer(type, is_signed(type) ? ~most : 0);
    return integer(type, x != x ? 0 : x < 0 ? (uint64_t)(int64_t)x : (uint64_t)x);
}

static Number compute_on_floats(int op, int result, double a, double b) {
    switch (op) {
    case OP_ADD: return real(result, a + b);
    case OP_SUB: return real(result, a - b);
    case OP_MUL: return real(result, a * b);
    case OP_DIV: return real(result, b != 0 ? a / b : a * copysign(HUGE_VAL, b));
    case OP_NEG: return real(result, -a);
    case OP_ABS: return real(result, fabs(a));
    case OP_MIN: return real(result, b < a || a != a ? b : a);
    case OP_MAX: return real(result, b > a || a != a ? b : a);
    case OP_SQRT: return real(result, sqrt(a));
    case OP_COPYSIGN: return real(result, copysign(a, b));
    case OP_FLOOR: return real(result, floor(a));
    case OP_CEIL: return real(result, ceil(a));
    case OP_ROUND: return real(result, nearbyint(a));
    case OP_TRUNC: return real(result, trunc(a));
    case OP_ISNAN: return integer(result, a != a);
    case OP_EQ: return integer(result, a == b);
    case OP_NE: return integer(result, a != b);
    case OP_LT: return integer(result, a < b);
    case OP_LE: return integer(result, a <= b);
    case OP_SATURATE: return saturated(result, a);
    }
    return result == KCC_BOOL ? integer(result, a != 0) : real(result, a);
}

static int is_less(int type, int64_t a, int64_t b) { return is_signed(type) ? a < b : (uint64_t)a < (uint64_t)b; }

static uint64_t compute_on_integers(int op, int type, int64_t a, int64_t b) {
    uint64_t x = (uint64_t)a, y = (uint64_t)b, width = 8 * (uint64_t)size_of(type), count = 0;
    switch (op) {
    case OP_ADD: return x + y;
    case OP_SUB: return x - y;
    case OP_MUL: return x * y;
    case OP_NEG: return 0 - x;
    case OP_FLOORDIV: return is_signed(type) ? (uint64_t)floor_div(a, b) : y ? x / y : 0;
    case OP_MOD: return is_signed(type) ? (uint64_t)floor_mod(a, b) : y ? x % y : 0;
    case OP_MIN: return is_less(type, b, a) ? y : x;
    case OP_MAX: return is_less(type, a, b) ? y : x;
    case OP_AND: return x & y;
    case OP_OR: return x | y;
    case OP_XOR: return x ^ y;
    case OP_NOT: return type == KCC_BOOL ? !x : ~x;
    case OP_SHL: return y < width ? x << y : 0;
    case OP_SHR: return is_signed(type) ? (uint64_t)shift_right(a, b) : y < width ? x >> y : 0;
    case OP_EQ: return x == y;
    case OP_NE: return x != y;
    case OP_LT: return is_less(type, a, b);
    case OP_LE: return !is_less(type, b, a);
    case OP_POPCOUNT:
        for (uint64_t bit = 0; bit < width; bit++) count += x >> bit & 1;
        return count;
    case OP_CLZ:
        while (count < width && !(x >> (width - 1 - count) & 1)) count++;
        return count;
    }
    return x;
}

static Number compute(int op, int type, int result, Number a, Number b) {
    uint64_t bits = 0;
    if (op == OP_BITCAST) return store_number(type, &bits, a), load_number(result, &bits);
    if (is_float(type)) return compute_on_floats(op, result, a.f, b.f);
    /* Through a double it would round twice. */
    if (result == KCC_F32) return real(result, type == KCC_U64 ? (float)(uint64_t)a.i : (float)a.i);
    if (result == KCC_F64) return real(result, type == KCC_U64 ? (double)(uint64_t)a.i : (double)a.i);
    return integer(result, compute_on_integers(op, type, a.i, b.i));
}
