/* Questions about strides. Overlap is exact, so `x[::2]` and `x[1::2]` do not, though their spans do. */

static int64_t count_cells(const kcc_array *array) {
    int64_t count = 1;
    for (int axis = 0; axis < array->rank; axis++) count = times(count, array->shape[axis]);
    return count;
}

static int64_t count_bytes(const kcc_array *array) { return times(count_cells(array), size_of(array->type)); }

/* How many of its last axes are C-contiguous. */
static int packed_axes(const kcc_array *array) {
    int64_t step = size_of(array->type);
    for (int axis = array->rank - 1; axis >= 0; axis--) {
        if (array->shape[axis] > 1 && array->strides[axis] != step) {
            return count_cells(array) ? array->rank - 1 - axis : array->rank;
        }
        step = times(step, array->shape[axis]);
    }
    return array->rank;
}

static int is_contiguous(const kcc_array *array) { return packed_axes(array) == array->rank; }

static void set_layout(kcc_array *array, int type, int rank, const int64_t *shape) {
    int64_t step = size_of(type);
    array->type = type;
    array->rank = rank;
    array->indices = NULL;
    for (int axis = rank - 1; axis >= 0; axis--) {
        array->shape[axis] = shape[axis];
        array->strides[axis] = step;
        step = times(step, larger(shape[axis], 1));
    }
}

/* An array with no cells has an empty one. */
static Span span_of(const kcc_array *array) {
    int64_t before = 0, after = size_of(array->type);
    Span span = {array->address, array->address};
    for (int axis = 0; axis < array->rank; axis++) {
        int64_t reach = times(array->shape[axis] - 1, array->strides[axis]);
        if (!array->shape[axis]) return span;
        if (reach < 0) before = plus(before, reach);
        else after = plus(after, reach);
    }
    span.low += (uint64_t)before;
    span.high += (uint64_t)after;
    return span;
}

static int spans_meet(Span a, Span b) { return a.low < b.high && b.low < a.high && a.low < a.high && b.low < b.high; }

/* Sums of up to `most` times each step, with the steps from the longest to the shortest. */
typedef struct Sums { int count; int64_t steps[2 * KCC_MAX_RANK], most[2 * KCC_MAX_RANK], work; } Sums;

static void add_axes(Sums *sums, const kcc_array *array) {
    for (int axis = 0; axis < array->rank; axis++) {
        int64_t step = (int64_t)magnitude(array->strides[axis]), most = array->shape[axis] - 1;
        int k = 0;
        if (!step || !most) continue;
        while (k < sums->count && sums->steps[k] > step) k++;
        if (k < sums->count && sums->steps[k] == step) {
            sums->most[k] += most;
            continue;
        }
        for (int later = sums->count++; later > k; later--) {
            sums->steps[later] = sums->steps[later - 1];
            sums->most[later] = sums->most[later - 1];
        }
        sums->steps[k] = step;
        sums->most[k] = most;
    }
}

/* Whether some sum lies between two numbers. The question is NP-hard, so after much work the answer is yes. */
static int reaches(Sums *sums, int first, int64_t low, int64_t high) {
    int64_t rest = 0, divisor = 0;
    if (first == sums->count) return low <= 0 && 0 <= high;
    for (int k = first; k < sums->count; k++) {
        rest += k > first ? sums->steps[k] * sums->most[k] : 0;
        for (int64_t other = sums->steps[k], old; other; divisor = old) old = other, other = divisor % other;
    }
    if (high - floor_mod(high, divisor) < low) return 0;
    int64_t step = sums->steps[first], last = smaller(floor_div(high, step), sums->most[first]);
    for (int64_t k = larger(-floor_div(rest - low, step), 0); k <= last; k++) {
        if (++sums->work > 1 << 22 || reaches(sums, first + 1, low - k * step, high - k * step)) return 1;
    }
    return 0;
}

static int overlap(const kcc_array *a, const kcc_array *b) {
    Span first = span_of(a), second = span_of(b);
    if (!spans_meet(first, second)) return 0;
    Sums sums;
    sums.count = 0;
    sums.work = 0;
    add_axes(&sums, a);
    add_axes(&sums, b);
    /* One counts up from its lowest cell, and the other down from its highest. */
    int64_t gap = (int64_t)(second.high - first.low) - size_of(b->type);
    return reaches(&sums, 0, gap - size_of(a->type) + 1, gap + size_of(b->type) - 1);
}

/* Two elements that meet can be moved together until one is at 0 on the first axis on which they differ. */
static int overlaps_itself(const kcc_array *array) {
    if (is_contiguous(array)) return 0;
    kcc_array first = *array, others;
    for (int axis = 0; axis < array->rank; axis++) {
        first.shape[axis] = 1;
        others = first;
        others.shape[axis] = array->shape[axis] - 1;
        others.address += (uint64_t)array->strides[axis];
        if (overlap(&first, &others)) return 1;
    }
    return 0;
}

/* Why a caller's array cannot be used on a device, or null. */
static const char *find_flaw(const kcc_device *device, const kcc_array *array) {
    if (!array || !array->memory) return "is null, or has been freed";
    if (array->memory->device != device) return "is on another device";
    if (array->type < 0 || array->type >= package.type_count) return "has no known type";
    if (array->rank < 0 || array->rank >= KCC_MAX_RANK) return "has too many axes";
    uint64_t low_bits = array->address;
    for (int axis = 0; axis < array->rank; axis++) {
        if (array->shape[axis] < 0) return "has a negative extent";
        low_bits |= (uint64_t)array->strides[axis];
    }
    if (low_bits & (uint64_t)(package.types[array->type].align - 1)) return "is not aligned for its type";
    Span span = span_of(array);
    uint64_t start = span.low - array->memory->address, length = span.high - span.low, size = array->memory->size;
    return length && (start > size || length > size - start) ? "reaches outside its memory" : NULL;
}
