/* Linear algebra that ArrayFire lacks. Dims 2 and 3 of dense matrices are batches. */
#pragma once

#include <af/defines.h>

typedef AF_ENUM{KILN_PRECONDITIONER_JACOBI = 0, KILN_PRECONDITIONER_NONE = 1} kiln_preconditioner;

/* A field that is 0 or null has its default. */
typedef struct {
  double tolerance;                   /* For |b - A x| / |b|. 1e-5, or 1e-10 in double precision. */
  dim_t max_iterations;               /* Ten times the side. */
  af_array guess;                     /* Zeros. */
  kiln_preconditioner preconditioner; /* Unless there is a function. */
  /* Gives a new handle on roughly the inverse of A times the residual. */
  af_err (*precondition)(af_array* out, af_array residual, void* context);
  void* context;
} kiln_solver_options;

typedef struct {
  bool converged;
  dim_t iterations;
  double residual; /* |b - A x| / |b|, worked out afresh from x. */
} kiln_convergence;

AF_BEGIN_C

/* The eigenvalues and eigenvectors of a symmetric or Hermitian matrix, whose lower triangle is
   read. The values ascend, and the vectors are columns of length 1. `vectors` may be null. */
AFAPI af_err kiln_eigh(af_array* values, af_array* vectors, af_array in);

/* The same for any square matrix. Both results are complex, and in no particular order. */
AFAPI af_err kiln_eig(af_array* values, af_array* vectors, af_array in);

/* As af_svd but, unless `full`, u and vt have only as many vectors as there are values. Both may be
   null. */
AFAPI af_err kiln_svd(af_array* u, af_array* s, af_array* vt, af_array in, bool full);

/* As af_solve and af_inverse. Batches of 1 stretch. */
AFAPI af_err kiln_solve(af_array* x, af_array a, af_array b);
AFAPI af_err kiln_inverse(af_array* out, af_array in);

/* As af_matmul of dense matrices, for a result of the given type. The operands have one type, or
   are both 8-bit floats. Sums are taken in at least 32 bits, and rounded once. Floats give floats
   that are real or complex as they are. s8 and u8 give real floats, or integers of 32 or 64 bits.
 */
AFAPI af_err kiln_matmul(af_array* out, af_array lhs, af_array rhs, af_dtype type,
                         af_mat_prop optLhs, af_mat_prop optRhs);

/* A sum of products in Einstein's notation, such as "ij,jk->ik". Each input has a letter for each
   of its dims, from dim 0 on, and dims of 1 at its end need none. "..." stands for the dims that
   are left. A letter that an input repeats picks its diagonal, and one that the result lacks is
   summed over. Without "->", the result has the letters that occur once, in alphabetical order.
   Dims of 1 stretch. The inputs have one type, which is the result's. */
AFAPI af_err kiln_einsum(af_array* out, const char* subscripts, unsigned n_arrays,
                         const af_array* inputs);

/* Of sparse matrices. The product is CSR, and the transpose has the input's storage. */
AFAPI af_err kiln_sparse_matmul(af_array* out, af_array lhs, af_array rhs);
AFAPI af_err kiln_sparse_transpose(af_array* out, af_array in, bool conjugate);

/* Solve A x = b for a sparse or dense A and one column. CG needs A to be Hermitian and positive
   definite. Failing to converge is no error: read the report. `options` may be null. */
AFAPI af_err kiln_cg(af_array* x, kiln_convergence* report, af_array a, af_array b,
                     const kiln_solver_options* options);
AFAPI af_err kiln_bicgstab(af_array* x, kiln_convergence* report, af_array a, af_array b,
                           const kiln_solver_options* options);

AF_END_C

#ifdef __cplusplus
#include <af/array.h>

#include <functional>
#include <vector>

namespace kiln {

struct eigenpairs {
  af::array values, vectors;
};
AFAPI eigenpairs eigh(const af::array& in);
AFAPI eigenpairs eig(const af::array& in);

// As kiln_eigh and kiln_eig, for the values alone.
AFAPI af::array eigvalsh(const af::array& in);
AFAPI af::array eigvals(const af::array& in);

struct singular_parts {
  af::array u, s, vt;
};
AFAPI singular_parts svd(const af::array& in, bool full = false);

// As kiln_svd, for the values alone.
AFAPI af::array svdvals(const af::array& in);

AFAPI af::array solve(const af::array& a, const af::array& b);
AFAPI af::array inverse(const af::array& in);

AFAPI af::array matmul(const af::array& lhs, const af::array& rhs, af::dtype type,
                       af::matProp optLhs = AF_MAT_NONE, af::matProp optRhs = AF_MAT_NONE);

AFAPI af::array einsum(const char* subscripts, const std::vector<af::array>& inputs);

AFAPI af::array sparse_matmul(const af::array& lhs, const af::array& rhs);
AFAPI af::array sparse_transpose(const af::array& in, bool conjugate = false);

// See kiln_solver_options.
struct solver_options {
  double tolerance = 0;
  dim_t max_iterations = 0;
  af::array guess;
  kiln_preconditioner preconditioner = KILN_PRECONDITIONER_JACOBI;
  std::function<af::array(const af::array&)> precondition;
};

struct solution {
  af::array x;
  bool converged;
  dim_t iterations;
  double residual;
};
AFAPI solution cg(const af::array& a, const af::array& b,
                  const solver_options& options = solver_options());
AFAPI solution bicgstab(const af::array& a, const af::array& b,
                        const solver_options& options = solver_options());

}  // namespace kiln
#endif
