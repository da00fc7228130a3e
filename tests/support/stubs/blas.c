// Stands in front of the installed OpenBLAS, and behaves as one of its other builds.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name)*)dlsym(RTLD_NEXT, #name))

#ifdef SERIAL
int openblas_get_parallel(void) { return 0; }

// The real one would give wrong answers now and then.
static _Atomic int callers;
#define ALONE(call)           \
  if (++callers > 1) abort(); \
  usleep(50);                 \
  call;                       \
  --callers

void cblas_sgemm(int order, int a_form, int b_form, int m, int n, int k, float alpha, void* a,
                 int lda, void* b, int ldb, float beta, void* c, int ldc) {
  ALONE(REAL(cblas_sgemm)(order, a_form, b_form, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc));
}

void sgetrf_(int* m, int* n, void* a, int* lda, int* pivots, int* status) {
  ALONE(REAL(sgetrf_)(m, n, a, lda, pivots, status));
}
#endif

#ifdef CORE
const char* openblas_get_corename(void) { return CORE; }

void sgetrf_(void) { __builtin_trap(); }
#endif

#ifdef WIDE
int64_t isamax_(int64_t* n, float* x, int64_t* step) { return *n > 0; }

// Only other routines call this one, and it would misread their arguments.
float slange_(void) { abort(); }

void sgetrf_(int64_t* m, int64_t* n, void* a, int64_t* lda, int64_t* pivots, int64_t* status) {
  for (int64_t row = 0; row < *m; ++row) pivots[row] = row + 1;
  *status = 0;
}
#endif

#ifdef WRAPPED_ANSWER
// What it says of the best work space has wrapped to this number.
#define OR_ANSWER(call)     \
  if (*size == -1)          \
    *room = WRAPPED_ANSWER; \
  else                      \
    call

void sgeqrf_(void* m, void* n, void* a, void* lda, void* tau, float* room, int* size, void* info) {
  OR_ANSWER(REAL(sgeqrf_)(m, n, a, lda, tau, room, size, info));
}

void sorgqr_(void* m, void* n, void* k, void* a, void* lda, void* tau, float* room, int* size,
             void* info) {
  OR_ANSWER(REAL(sorgqr_)(m, n, k, a, lda, tau, room, size, info));
}

void sgesdd_(void* job, void* m, void* n, void* a, void* lda, void* s, void* u, void* ldu, void* vt,
             void* ldvt, float* room, int* size, void* integers, void* info, size_t letters) {
  OR_ANSWER(REAL(sgesdd_)(job, m, n, a, lda, s, u, ldu, vt, ldvt, room, size, integers, info, 1));
}

void ssyevd_(void* job, void* half, void* n, void* a, void* lda, void* w, float* room, int* size,
             void* integers, void* count, void* info, size_t letters, size_t more) {
  OR_ANSWER(REAL(ssyevd_)(job, half, n, a, lda, w, room, size, integers, count, info, 1, 1));
}
#endif
