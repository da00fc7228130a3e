/* The kernel language as a list of instructions, for front ends such as kiln/kernel.h and Java. */
#pragma once

#include <af/defines.h>

/* An instruction's operands a, b, c and d are positions of earlier instructions, or -1. What an
   instruction gives can be used up to the end of the block, loop or branch around it. */
typedef AF_ENUM{
    /* `immediate` holds the bits of a `type`. */
    KILN_OP_CONSTANT = 0,
    /* The next parameter: a number of `type`, or an array of them. They come before all else. */
    KILN_OP_SCALAR, KILN_OP_ARRAY,
    /* `immediate` zeros of `type`, for each group from its start, or for this work item. */
    KILN_OP_SHARED_ARRAY, KILN_OP_PRIVATE_ARRAY,
    /* Every value is a variable. COPY makes another from a, and SET gives a the value of b. */
    KILN_OP_COPY, KILN_OP_SET,

    /* s32, along dim `immediate` of the range. */
    KILN_OP_GLOBAL_ID = 10, KILN_OP_GLOBAL_SIZE, KILN_OP_LOCAL_ID, KILN_OP_LOCAL_SIZE,
    KILN_OP_GROUP_ID, KILN_OP_GROUP_COUNT,
    /* Of array a, as a `type` of s32 or s64: all its elements, or those along dim `immediate`. */
    KILN_OP_LENGTH, KILN_OP_EXTENT,

    /* On a and b of one type. Integers wrap, x / 0 is 0, x % 0 is x, and shifts count modulo the
       width. A remainder has the dividend's sign. MIN and MAX pass over NaN. */
    KILN_OP_ADD = 20, KILN_OP_SUBTRACT, KILN_OP_MULTIPLY, KILN_OP_DIVIDE, KILN_OP_MODULO,
    KILN_OP_MIN, KILN_OP_MAX, KILN_OP_AND, KILN_OP_OR, KILN_OP_XOR, KILN_OP_SHIFT_LEFT,
    KILN_OP_SHIFT_RIGHT,
    /* These give b8. */
    KILN_OP_LESS, KILN_OP_LESS_EQUAL, KILN_OP_EQUAL, KILN_OP_NOT_EQUAL,
    /* b if the b8 a is true, else c. */
    KILN_OP_SELECT,
    /* a as a `type`. CAST saturates floats into integers, and turns NaN into 0. */
    KILN_OP_CAST, KILN_OP_BIT_CAST,
    /* On an integer of 32 or 64 bits. They give s32. */
    KILN_OP_POPCOUNT, KILN_OP_LEADING_ZEROS,

    /* The C library's functions, on f32 and f64. RSQRT is 1 / sqrt to within 2 ulp. FMA rounds
       twice on a processor that has no such instruction. */
    KILN_OP_FABS = 50, KILN_OP_SQRT, KILN_OP_RSQRT, KILN_OP_CBRT, KILN_OP_FLOOR, KILN_OP_CEIL,
    KILN_OP_TRUNC, KILN_OP_ROUND, KILN_OP_EXP, KILN_OP_EXPM1, KILN_OP_LOG, KILN_OP_LOG1P,
    KILN_OP_LOG2, KILN_OP_LOG10, KILN_OP_SIN, KILN_OP_COS, KILN_OP_TAN, KILN_OP_ASIN, KILN_OP_ACOS,
    KILN_OP_ATAN, KILN_OP_SINH, KILN_OP_COSH, KILN_OP_TANH, KILN_OP_ASINH, KILN_OP_ACOSH,
    KILN_OP_ATANH, KILN_OP_ERF, KILN_OP_ERFC, KILN_OP_TGAMMA, KILN_OP_LGAMMA, KILN_OP_POW,
    KILN_OP_ATAN2, KILN_OP_HYPOT, KILN_OP_REMAINDER, KILN_OP_COPYSIGN, KILN_OP_FMA, KILN_OP_RINT,

    /* Element b, which is any integer, of array a. STORE writes c. Outside the array they read 0
       and write nothing, and a checked run has a fault. */
    KILN_OP_LOAD = 100, KILN_OP_STORE,
    /* They combine that element with c, and give its old value. The array is s32 or u32; ADD also
       takes f32. COMPARE_EXCHANGE stores d if the element is c. */
    KILN_OP_ATOMIC_ADD, KILN_OP_ATOMIC_MIN, KILN_OP_ATOMIC_MAX, KILN_OP_ATOMIC_AND,
    KILN_OP_ATOMIC_OR, KILN_OP_ATOMIC_XOR, KILN_OP_ATOMIC_EXCHANGE, KILN_OP_ATOMIC_COMPARE_EXCHANGE,
    /* Waits for the whole group, and makes its writes visible to it. */
    KILN_OP_BARRIER,
    /* A checked run has a fault unless the b8 a is true. It reports the integer b, if given, and
       with an array c calls that an index along its dim `immediate`. */
    KILN_OP_CHECK,

    /* END closes the innermost of these. LOOP repeats until a jump leaves it. IF runs if the b8 a
       is true, and may have an ELSE. */
    KILN_OP_BLOCK = 120, KILN_OP_LOOP, KILN_OP_IF, KILN_OP_ELSE, KILN_OP_END,
    /* BREAK jumps past the end of the open block or loop a; with no a, the work item is done.
       CONTINUE starts the next turn of the open loop a. If the b8 b is given, it must be true. */
    KILN_OP_BREAK, KILN_OP_CONTINUE,
    /* a is the next result of an element-wise function. It stands outside any block. */
    KILN_OP_RESULT} kiln_op;

/* `type` and `immediate` are read only by the instructions that name them. Types are real. */
typedef struct kiln_instruction {
  kiln_op op;
  af_dtype type;
  int operands[4];
  unsigned long long immediate;
} kiln_instruction;

/* A kernel lasts as long as the process. Making the same one again gives the same handle. */
typedef void* kiln_kernel;

/* The work items along each dim, and how many make up a group, which divides them. A kernel that
   has nothing to do with groups may have three zeros for them. */
typedef struct kiln_range {
  dim_t items[3];
  int group[3];
} kiln_range;

/* An array or, if that is null, the bits of a number. */
typedef struct kiln_argument {
  af_array array;
  unsigned long long bits;
} kiln_argument;

/* One fault of a checked run: the instruction's position or -1, its index or other value, and the
   global ids of the work item. */
typedef struct kiln_fault {
  int instruction;
  int item[3];
  long long value;
} kiln_fault;

AF_BEGIN_C

/* Checks the instructions and keeps a copy until `kiln_release_kernel`. `name` is any text, for
   messages. */
AFAPI af_err kiln_create_kernel(kiln_kernel* out, const char* name,
                                const kiln_instruction* instructions, int count);

/* Undoes one `kiln_create_kernel`. Launches and lazy arrays that use the kernel stay valid. */
AFAPI af_err kiln_release_kernel(kiln_kernel kernel);

/* Runs on the active device. An array that the kernel writes changes for that handle alone; the
   same handle passed twice is the same memory. With a `fault` the run is checked and waited for.
   Without one, a stray write is an error, which on a GPU comes from the next call that waits, and
   KILN_CHECK=1 makes every fault an error of this call. A fault may end a checked run early. */
AFAPI af_err kiln_run_kernel(kiln_kernel kernel, const kiln_range* range,
                             const kiln_argument* arguments, int count, kiln_fault* fault);

/* Compiles what such a run would need, and runs nothing. */
AFAPI af_err kiln_compile_kernel(kiln_kernel kernel, const kiln_range* range,
                                 const kiln_argument* arguments, int count, bool is_checked);

/* Result number `result` of a function of scalars, at each element of the arguments, which stretch
   to one shape. It is lazy, and fuses like any other maths. */
AFAPI af_err kiln_apply_function(af_array* out, kiln_kernel function, int result,
                                 const kiln_argument* arguments, int count);

AF_END_C
