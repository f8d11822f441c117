/* What the parts of the host share. They are joined into one file, so all of it is static. */

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TRY(call) do { kcc_status tried = (call); if (tried) return tried; } while (0)
#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

typedef struct Text { char letters[1024]; } Text;

/* One allocation of a driver's, or the caller's own memory. */
typedef struct Block { uint64_t address, size, buffer, allocation; struct Block *next; } Block;

typedef struct kcc_memory {
    kcc_device *device;
    Block *block, foreign;
    uint64_t address, size;
    int64_t references;
    struct kcc_memory *previous, *next, *next_free;
} Memory;

/* A variant, once the device has looked at it. */
typedef struct Routine { int is_known, is_usable, is_loaded, was_long; void *function; uint64_t object; } Routine;

/* Addresses lie inside their blocks. A copy's two ranges do not overlap. */
typedef struct Driver {
    const char *name;
    kcc_status (*enter)(kcc_device *);
    void (*leave)(kcc_device *);
    kcc_status (*allocate)(kcc_device *, Block *);
    void (*release)(kcc_device *, Block *);
    kcc_status (*upload)(kcc_device *, const Block *, uint64_t address, const void *data, size_t size);
    kcc_status (*download)(kcc_device *, const Block *, uint64_t address, void *data, size_t size);
    kcc_status (*copy)(kcc_device *, const Block *, uint64_t target, const Block *, uint64_t source, uint64_t size);
    kcc_status (*clear)(kcc_device *, const Block *, uint64_t address, uint64_t size);
    kcc_status (*load)(kcc_device *, const Variant *, Routine *);
    kcc_status (*dispatch)(kcc_device *, const Variant *, Routine *, void *block, int size, uint32_t points);
    kcc_status (*submit)(kcc_device *);
    kcc_status (*wait)(kcc_device *);
    void (*close)(kcc_device *);
} Driver;

/* The bytes from `low` up to `high`. */
typedef struct Span { uint64_t low, high; } Span;

/* A view of a program's in one launch. Its array is null if it is absent. */
typedef struct Operand { const kcc_array *array, *given; kcc_array member, temporary; Span span; } Operand;

typedef struct Frame { Number *facts; int64_t *nodes; Operand *operands; void *block; } Frame;

/* A program launches a kernel, which copies an array with another. */
enum { DEEPEST = 3, SIZE_CLASSES = 11 };

struct kcc_device {
    const Driver *driver; /* null if it failed to open */
    void *state;
    int target, depth;
    Text features, message; /* each feature has a space on both sides */
    int64_t most_threads, most_groups;
    Routine *routines;
    Frame frames[DEEPEST];
    Memory *status, *memories, *free_small[SIZE_CLASSES], *free_large;
    Block *slabs;
    uint64_t slab_used, free_bytes;
};

/* The operating system. Its headers come last, so that their macros never meet a kernel's names. */
typedef struct Monitor Monitor;
typedef struct Thread Thread;
static void *open_library(const char *name);
static void *find_symbol(void *library, const char *name);
static void close_library(void *library);
static void *map_code(const void *first, size_t first_size, const void *second, size_t second_size);
static void unmap_code(void *code, size_t size);
static int count_cores(void);
static int x86_level(void);
static int64_t nanoseconds(void);
static Monitor *new_monitor(void);
static void free_monitor(Monitor *monitor);
static void lock_monitor(Monitor *monitor);
static void unlock_monitor(Monitor *monitor);
static void await_change(Monitor *monitor);
static void announce_change(Monitor *monitor);
static Thread *start_thread(void (*body)(void *), void *argument);
static void join_thread(Thread *thread);

static kcc_status run_program(kcc_device *device, const Program *program, int caller);
static kcc_status run_script(kcc_device *device, const Program *program, const Script *script, const Frame *frame);
