// Runs one dispatch on the calling thread, a group at a time, and turns a crash of the kernel into a result.
//
// A kernel with no barrier is called once for each thread. Otherwise each thread of the group is a fiber, which runs
// until its next barrier or SIMD function. Fibers are made once and switched by `_longjmp`, since `swapcontext` is a system call.
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { MOST_THREADS = 1024, STACK_BYTES = 1 << 19, GUARD_BYTES = 1 << 16, GARBAGE = 0xCD };
enum { SIMD_WIDTH = 32 };
typedef enum { ENDED, AT_BARRIER, AT_SIMD_FUNCTION } Stop;
enum { FINISHED = 0, DIVERGED = -1, NO_STACK = -2 };

typedef void Entry(const uint64_t* slots, uint64_t shared, uint32_t group, uint32_t place, uint32_t group_size);

typedef struct {
    Entry* entry;
    const uint64_t* slots;
    uint32_t groups, group_size, shared_bytes, has_barrier;
    uint64_t fault_address;
} Dispatch;

typedef struct {
    jmp_buf context;
    char* stack;
    bool made;
    Stop stop;
    uint32_t offered;
} Fiber;

static const int SIGNALS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
enum { SIGNAL_COUNT = sizeof SIGNALS / sizeof *SIGNALS };

static Dispatch* dispatch;
static uint32_t group, place;
static Fiber fibers[MOST_THREADS];
static jmp_buf scheduler;
static sigjmp_buf escape;
static struct sigaction displaced[NSIG];
static __thread bool running __attribute__((tls_model("initial-exec")));
static _Alignas(16) char shared[1 << 15], signal_stack[1 << 16];

static void run_thread(void) {
    dispatch->entry(dispatch->slots, (uintptr_t)shared, group, place, dispatch->group_size);
}

static void leave_fiber(Stop stop) {
    fibers[place].stop = stop;
    if (!_setjmp(fibers[place].context)) _longjmp(scheduler, 1);
}

static void fiber_main(void) {
    for (;;) {
        run_thread();
        leave_fiber(ENDED);
    }
}

static void enter_fiber(void) {
    Fiber* fiber = &fibers[place];
    if (_setjmp(scheduler)) return;
    if (fiber->made) _longjmp(fiber->context, 1);
    if (!fiber->stack) {
        char* pages = mmap(0, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (pages == MAP_FAILED) siglongjmp(escape, NO_STACK);
        mprotect(pages, GUARD_BYTES, PROT_NONE);
        fiber->stack = pages + GUARD_BYTES;
    }
    ucontext_t start;
    getcontext(&start);
    start.uc_stack = (stack_t){.ss_sp = fiber->stack, .ss_size = STACK_BYTES};
    makecontext(&start, fiber_main, 0);
    fiber->made = true;
    setcontext(&start);
}

// Runs the threads from `first` to `stop` until all have ended or reached a barrier. Returns how many have reached one.
static uint32_t run_simd_group(uint32_t first, uint32_t stop, bool backwards) {
    for (;;) {
        uint32_t counts[3] = {0};
        for (uint32_t turn = first; turn < stop; turn++) {
            place = backwards ? first + stop - 1 - turn : turn;
            enter_fiber();
            counts[fibers[place].stop]++;
        }
        if (counts[AT_SIMD_FUNCTION] == 0) return counts[AT_BARRIER];
        if (counts[AT_SIMD_FUNCTION] < stop - first) siglongjmp(escape, DIVERGED);
    }
}

// The order of threads turns round at each barrier, so that code which lacks one reads a cell too early or too late.
static void run_fibers(void) {
    uint32_t size = dispatch->group_size;
    for (bool backwards = false;; backwards = !backwards) {
        uint32_t waiting = 0, count = (size + SIMD_WIDTH - 1) / SIMD_WIDTH;
        for (uint32_t turn = 0; turn < count; turn++) {
            uint32_t first = (backwards ? count - 1 - turn : turn) * SIMD_WIDTH;
            waiting += run_simd_group(first, first + SIMD_WIDTH < size ? first + SIMD_WIDTH : size, backwards);
        }
        if (waiting == 0) return;
        if (waiting < size) siglongjmp(escape, DIVERGED);
    }
}

static void run_groups(void) {
    for (group = 0; group < dispatch->groups; group++) {
        memset(shared, GARBAGE, dispatch->shared_bytes);
        if (dispatch->has_barrier) run_fibers();
        else for (place = 0; place < dispatch->group_size; place++) run_thread();
    }
}

static void on_signal(int number, siginfo_t* info, void* context) {
    if (!running) {
        // Another thread's crash: it happens again on return, and goes to the handler that was there.
        sigaction(number, &displaced[number], 0);
        return;
    }
    dispatch->fault_address = (uintptr_t)info->si_addr;
    siglongjmp(escape, number);
}

// Apple's GPUs flush subnormal operands and results to zero.
#ifdef __x86_64__
enum { FLUSH = 0x8040 };
static uint64_t float_mode(void) { return __builtin_ia32_stmxcsr(); }
static void set_float_mode(uint64_t mode) { __builtin_ia32_ldmxcsr(mode); }
#else
enum { FLUSH = 1 << 24 };
static uint64_t float_mode(void) { return __builtin_arm_rsr64("fpcr"); }
static void set_float_mode(uint64_t mode) { __builtin_arm_wsr64("fpcr", mode); }
#endif

void metal_double_barrier(void) { leave_fiber(AT_BARRIER); }

// With a lane of SIMD_WIDTH, the bits of all the lanes together.
uint32_t metal_double_exchange(uint32_t bits, uint32_t lane) {
    fibers[place].offered = bits;
    leave_fiber(AT_SIMD_FUNCTION);
    uint32_t found = 0;
    for (uint32_t other = 0; other < SIMD_WIDTH; other++)
        if (lane == other || lane == SIMD_WIDTH) found |= fibers[place - place % SIMD_WIDTH + other].offered;
    leave_fiber(AT_SIMD_FUNCTION);
    return found;
}

bool metal_double_fails_spuriously(void) {
    static unsigned tries;
    return ++tries % 3 == 0;
}

// Returns FINISHED, DIVERGED, NO_STACK or the number of the signal that ended the kernel.
int metal_double_run(Dispatch* wanted) {
    dispatch = wanted;
    stack_t own_stack = {.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, displaced_stack;
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaltstack(&own_stack, &displaced_stack);
    for (int k = 0; k < SIGNAL_COUNT; k++) sigaction(SIGNALS[k], &action, &displaced[SIGNALS[k]]);
    uint64_t mode = float_mode();

    int outcome = sigsetjmp(escape, 1);
    if (outcome == FINISHED) {
        running = true;
        set_float_mode(mode | FLUSH);
        run_groups();
    } else {
        for (int k = 0; k < MOST_THREADS; k++) fibers[k].made = false;
    }

    running = false;
    set_float_mode(mode);
    for (int k = 0; k < SIGNAL_COUNT; k++) sigaction(SIGNALS[k], &displaced[SIGNALS[k]], 0);
    sigaltstack(&displaced_stack, 0);
    return outcome;
}
