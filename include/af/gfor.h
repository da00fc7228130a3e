/* Loops whose turns all run at once, side by side along dim 3. */
#pragma once

#include <af/defines.h>
#include <af/seq.h>

#ifdef __cplusplus
namespace af {

class array;

// The thread's flag that says it is inside gfor. gforToggle gives the new value.
AFAPI bool gforToggle();
AFAPI bool gforGet();
AFAPI void gforSet(bool val);

// Calls `func` with that flag set. It cannot be used inside gfor.
typedef array (*batchFunc_t)(const array& lhs, const array& rhs);
AFAPI array batchFunc(const array& lhs, const array& rhs, batchFunc_t func);

}  // namespace af

namespace kiln {

// What gfor is made of. The flag is set from the loop's beginning until it is left, in any way.
AFAPI void begin_gfor();
AFAPI void end_gfor();

// Ends the gfor that it has begun.
class GforScope {
 public:
  // One that has not begun.
  GforScope() : has_begun_(false) {}
  GforScope(const GforScope&) = delete;
  GforScope& operator=(const GforScope&) = delete;
  ~GforScope() {
    if (has_begun_) end_gfor();
  }

  // `begin` is true the first time only.
  bool has_begun() const { return has_begun_; }
  bool begin() {
    if (has_begun_) return false;
    begin_gfor();
    has_begun_ = true;
    return true;
  }

 private:
  bool has_begun_;
};

}  // namespace kiln

// NOLINTBEGIN(bugprone-macro-parentheses)

// The body runs once, for every position together: `gfor (seq i, 10) a(span, i) = b(span, i) * 2;`
// An exception, `break` or `return` may leave it. One gfor inside another is AF_ERR_ARG.
#define gfor(var, ...)                                                   \
  for (::kiln::GforScope kiln_gfor_scope; !kiln_gfor_scope.has_begun();) \
    for (var = af::seq(af::seq(__VA_ARGS__), true); kiln_gfor_scope.begin();)

// NOLINTEND(bugprone-macro-parentheses)
#endif
