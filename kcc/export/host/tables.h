/* A package's manifest, as the tables that an export generates. The package format's page says what each key means. */

enum { CPU, CUDA, VULKAN, TARGETS };
enum { VALUE, GRAD, TANGENT, GRAD_TANGENT, SCRATCH, INDEX };

/* Every integer is an `i`, a `u64` as its bits. Every float is an `f`. */
typedef union Number { int64_t i; double f; } Number;

typedef struct Type { const char *name; int64_t size, align; } Type;

/*
 * A launch's facts are its dimensions; for each axis of each indexed array, whether it has indices and its base's
 * extent; its by-value scalars; and for each array, whether its gradient is wanted.
 * A program's expressions are one list of nodes, each made of facts and of earlier nodes.
 */
enum {
    NODE_CONSTANT, NODE_FACT, NODE_UNSIGNED_FACT, NODE_ADD, NODE_SUB, NODE_MUL, NODE_AND, NODE_OR, NODE_XOR, NODE_MIN,
    NODE_MAX, NODE_DIV, NODE_MOD, NODE_SHL, NODE_SHR, NODE_DIGITS
};
typedef struct Node { int op, right; int64_t left; } Node;

typedef struct Parameter {
    const char *name, *declared;
    int type, gradient_type, rank, element_rank;
    int indexing;     /* the first of its facts about indices, or -1 */
    const int *shape; /* nodes */
} Parameter;

/* A dimension is an array's extent, less an offset. */
typedef struct Dimension { const char *name; int array, axis; int64_t offset; } Dimension;
/* With `rounds`, a half is passed as a `float`. */
typedef struct Scalar { const char *name; int value, offset, type, rounds; } Scalar;

typedef struct Kernel {
    const char *name;
    int index_type, array_count, dimension_count, first_scalar, scalar_count;
    const Parameter *arrays;
    const Dimension *dimensions;
    const Scalar *scalars;
} Kernel;

typedef struct View {
    const char *name;
    int array, role, axis, type, rank, packed, writes, is_fresh;
    int adds;         /* it is the gradient of an array that the kernel does not write */
    const int *shape; /* nodes */
    int is_member, offset, member_rank;
    const int64_t *member_strides;
} View;

enum { SITE_INDEX, SITE_ASSERT, SITE_RACE, SITE_LOOP_LIMIT, SITE_PRINT, SITE_EXTENT };
typedef struct Site {
    int kind, warns, text_count, value_count;
    const char *position;
    const char *const *texts;
    const int *types;
} Site;

enum { FIELD_STATUS, FIELD_TAG, FIELD_START, FIELD_COUNT, FIELD_ADDRESS, FIELD_STRIDE, FIELD_NODE, FIELD_FACT };
/* `source` is a view, a node or a fact. */
typedef struct Field { int kind, type, offset, source, axis, dense_align; } Field;

/* A zero byte follows its contents. */
typedef struct File { const uint64_t *words; size_t size; } File;

typedef struct Variant {
    int number, file;
    const char *entry, *features;
    int is_dense, is_inline;
    uint32_t group_size, group_points, workspace;
    int groups, when; /* nodes, or -1 */
    int64_t least, most;
} Variant;

typedef struct Dispatch {
    const char *kernel;
    int number, rank, block_size, field_count, site_count;
    const int *grid; /* nodes: a start and a stop for each axis */
    const Field *fields;
    const Site *sites;
    int variant_counts[TARGETS];
    const Variant *variants[TARGETS];
} Dispatch;

enum { START_BITS, START_NODE, START_FACT, START_VIEW, START_TARGET };
/* A table's type is -1. */
typedef struct Register { int type, start, source; uint64_t bits; } Register;

enum {
    OP_ADD, OP_SUB, OP_MUL, OP_DIV, OP_FLOORDIV, OP_MOD, OP_NEG, OP_ABS, OP_MIN, OP_MAX, OP_SQRT, OP_COPYSIGN, OP_FLOOR,
    OP_CEIL, OP_ROUND, OP_TRUNC, OP_ISNAN, OP_AND, OP_OR, OP_XOR, OP_NOT, OP_SHL, OP_SHR, OP_POPCOUNT, OP_CLZ, OP_EQ,
    OP_NE, OP_LT, OP_LE, OP_BITCAST, OP_CONVERT, OP_SATURATE,
    OP_SELECT, OP_MOVE, OP_FREE, OP_IF, OP_FOR, OP_LOOP, OP_TABLE, OP_PUT, OP_GET, OP_NEW, OP_INDEX, OP_SLICE,
    OP_UNSQUEEZE, OP_EXTENT, OP_READ, OP_COPY, OP_ADD_TO, OP_CLEAR, OP_DUPLICATE, OP_FAULT, OP_CHECK, OP_PRINT,
    OP_LAUNCH
};
/* A launch has a register, or -1, for each view of its program, and then one for each fact up to the wanted ones. */
typedef struct Instruction {
    int op, arg_count, result_count;
    const int *args, *results;
    int64_t detail; /* an axis, a step, whether a check wraps, or a launch's number among the callers */
    const Site *site;
    const struct Program *program;
    int block_sizes[2];
    const struct Instruction *blocks[2];
} Instruction;

typedef struct Script {
    int register_count, most_args, size;
    const Register *registers;
    const Instruction *body;
} Script;

/* With neither a dispatch nor a script it copies a view, or with no source clears one. */
typedef struct Step { const Dispatch *dispatch; const Script *script; int target, source; } Step;

typedef struct Program {
    const Kernel *kernel;
    int node_count, view_count, step_count;
    const Node *nodes;
    const View *views;
    const Step *steps;
} Program;

typedef struct Package {
    int targets[TARGETS];
    int type_count, file_count, variant_count, dispatch_count, caller_count;
    int most_facts, most_nodes, most_views, most_block_bytes;
    const Type *types;
    const File *files;
    const Dispatch *const *dispatches;
    const char *const *callers; /* where a program launches a kernel, as it follows the kernel's name in a report */
    const Program *copies[3], *adds[2]; /* for a GPU's strided arrays: of 1, 2 and 4 bytes; of `f32` and `f64` */
    const Variant *probes[2];           /* for Vulkan: whether it fuses `f32`, and `f64` */
} Package;
