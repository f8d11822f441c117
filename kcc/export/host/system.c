/* The operating system, and the processor. */

#if defined(_MSC_VER) && defined(_M_X64)
#include <intrin.h>
#define HAS_CPUID
static void ask_cpuid(unsigned leaf, unsigned *answers) { __cpuidex((int *)answers, (int)leaf, 0); }
static uint64_t saved_registers(void) { return _xgetbv(0); }
#elif defined(__x86_64__)
#define HAS_CPUID
static void ask_cpuid(unsigned leaf, unsigned *answers) {
    __asm__("cpuid" : "=a"(answers[0]), "=b"(answers[1]), "=c"(answers[2]), "=d"(answers[3]) : "a"(leaf), "c"(0));
}
static uint64_t saved_registers(void) {
    unsigned low, high;
    __asm__ __volatile__("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return (uint64_t)high << 32 | low;
}
#endif

/* Of the x86-64 psABI, from 1 to 4; or 0 for another processor. */
static int x86_level(void) {
#ifdef HAS_CPUID
    /* SSSE3, SSE4.1, SSE4.2, POPCNT; FMA, MOVBE, OSXSAVE, AVX, F16C; BMI1, AVX2, BMI2; AVX-512 F, DQ, CD, BW, VL. */
    const unsigned second = 0x00980200, third = 0x38401000, third_extended = 0x128, fourth = 0xd0030000;
    unsigned basic[4], extended[4];
    ask_cpuid(1, basic);
    if (~basic[2] & second) return 1;
    if (~basic[2] & third || ~saved_registers() & 0x6) return 2;
    ask_cpuid(7, extended);
    if (~extended[1] & third_extended) return 2;
    return ~extended[1] & fourth || ~saved_registers() & 0xe0 ? 3 : 4;
#else
    return 0;
#endif
}

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#define NOGDI
#define NOUSER
#include <windows.h>

static void *open_library(const char *name) { return LoadLibraryExA(name, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS); }
static void close_library(void *library) { FreeLibrary((HMODULE)library); }

static void *find_symbol(void *library, const char *name) {
    FARPROC found = GetProcAddress((HMODULE)library, name);
    void *address;
    memcpy(&address, &found, sizeof address);
    return address;
}

static void *map_writable(size_t size) { return VirtualAlloc(NULL, size, MEM_COMMIT | MEM_RESERVE, PAGE_READWRITE); }
static void unmap_code(void *code, size_t size) { (void)size, VirtualFree(code, 0, MEM_RELEASE); }

static int make_executable(char *code, size_t size) {
    DWORD old;
    return VirtualProtect(code, size, PAGE_EXECUTE_READ, &old) &&
           FlushInstructionCache(GetCurrentProcess(), code, size);
}

static int count_cores(void) { return (int)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS); }

static int64_t nanoseconds(void) {
    LARGE_INTEGER ticks, rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    return (int64_t)(1e9 * (double)ticks.QuadPart / (double)rate.QuadPart);
}

struct Monitor { SRWLOCK lock; CONDITION_VARIABLE change; };
struct Thread { HANDLE handle; void (*body)(void *); void *argument; };

static Monitor *new_monitor(void) { return (Monitor *)calloc(1, sizeof(Monitor)); }
static void free_monitor(Monitor *monitor) { free(monitor); }
static void lock_monitor(Monitor *monitor) { AcquireSRWLockExclusive(&monitor->lock); }
static void unlock_monitor(Monitor *monitor) { ReleaseSRWLockExclusive(&monitor->lock); }
static void await_change(Monitor *monitor) { SleepConditionVariableSRW(&monitor->change, &monitor->lock, INFINITE, 0); }
static void announce_change(Monitor *monitor) { WakeAllConditionVariable(&monitor->change); }

static DWORD WINAPI run_thread(void *thread) { return ((Thread *)thread)->body(((Thread *)thread)->argument), 0; }
static int create_thread(Thread *thread) {
    return !!(thread->handle = CreateThread(NULL, 0, run_thread, thread, 0, NULL));
}

static void join_thread(Thread *thread) {
    WaitForSingleObject(thread->handle, INFINITE);
    CloseHandle(thread->handle);
    free(thread);
}

#else

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static void *open_library(const char *name) { return dlopen(name, RTLD_NOW | RTLD_LOCAL); }
static void *find_symbol(void *library, const char *name) { return dlsym(library, name); }
static void close_library(void *library) { dlclose(library); }

static void *map_writable(size_t size) {
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

static void unmap_code(void *code, size_t size) { munmap(code, size); }

static int make_executable(char *code, size_t size) {
    __builtin___clear_cache(code, code + size);
    return !mprotect(code, size, PROT_READ | PROT_EXEC);
}

static int count_cores(void) {
    int64_t cores = sysconf(_SC_NPROCESSORS_ONLN);
#ifdef __linux__
    /* A container may see all the cores, but have the time of only a few. */
    FILE *limits = fopen("/sys/fs/cgroup/cpu.max", "r");
    long quota, period;
    cpu_set_t allowed;
    if (!sched_getaffinity(0, sizeof allowed, &allowed)) cores = CPU_COUNT(&allowed);
    if (limits && fscanf(limits, "%ld %ld", &quota, &period) == 2) cores = smaller(cores, -floor_div(-quota, period));
    if (limits) fclose(limits);
#endif
    return (int)larger(cores, 1);
}

static int64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

struct Monitor { pthread_mutex_t lock; pthread_cond_t change; };
struct Thread { pthread_t handle; void (*body)(void *); void *argument; };

static Monitor *new_monitor(void) {
    Monitor *monitor = (Monitor *)malloc(sizeof *monitor);
    if (monitor) pthread_mutex_init(&monitor->lock, NULL), pthread_cond_init(&monitor->change, NULL);
    return monitor;
}

static void free_monitor(Monitor *monitor) {
    pthread_mutex_destroy(&monitor->lock);
    pthread_cond_destroy(&monitor->change);
    free(monitor);
}

static void lock_monitor(Monitor *monitor) { pthread_mutex_lock(&monitor->lock); }
static void unlock_monitor(Monitor *monitor) { pthread_mutex_unlock(&monitor->lock); }
static void await_change(Monitor *monitor) { pthread_cond_wait(&monitor->change, &monitor->lock); }
static void announce_change(Monitor *monitor) { pthread_cond_broadcast(&monitor->change); }

static void *run_thread(void *thread) { return ((Thread *)thread)->body(((Thread *)thread)->argument), (void *)NULL; }
static int create_thread(Thread *thread) { return !pthread_create(&thread->handle, NULL, run_thread, thread); }

static void join_thread(Thread *thread) {
    pthread_join(thread->handle, NULL);
    free(thread);
}

#endif

/* Two pieces, one after the other. The pages are never both writable and executable. */
static void *map_code(const void *first, size_t first_size, const void *second, size_t second_size) {
    char *code = (char *)map_writable(first_size + second_size);
    if (!code) return NULL;
    memcpy(code, first, first_size);
    memcpy(code + first_size, second, second_size);
    if (make_executable(code, first_size + second_size)) return code;
    unmap_code(code, first_size + second_size);
    return NULL;
}

static Thread *start_thread(void (*body)(void *), void *argument) {
    Thread *thread = (Thread *)malloc(sizeof *thread);
    if (!thread) return NULL;
    thread->body = body;
    thread->argument = argument;
    if (create_thread(thread)) return thread;
    free(thread);
    return NULL;
}
