/* Evenly spaced positions. */
#pragma once

#include <af/defines.h>

/* `end` is included. A negative position counts from the end, so -1 is the last. */
typedef struct af_seq {
  double begin;
  double end;
  double step;
} af_seq;

/* A whole dim. */
static const af_seq af_span = {1, 1, 0};

AF_BEGIN_C

/* A sequence with these fields. */
AFAPI af_seq af_make_seq(double begin, double end, double step);

AF_END_C

#ifdef __cplusplus

namespace af {

class array;

// A sequence, as an index or as the values of an array.
class AFAPI seq {
 public:
  // The positions, how many there are, and whether gfor runs over them.
  af_seq s;
  size_t size;
  bool m_gfor;

  // From 0 to length - 1, or to `length` itself if that is negative.
  seq(double length = 0);
  // From `begin` to `end`, which is included.
  seq(double begin, double end, double step = 1);
  // Another sequence, marked for gfor or as it is.
  seq(seq other, bool is_gfor);
  seq(const af_seq& s_);
  seq(const seq& other) = default;
  ~seq();
  seq& operator=(const seq& other) = default;
  seq& operator=(const af_seq& s);

  // Arithmetic on every position.
  seq operator-() const { return *this * -1; }
  seq operator+(double x) const { return seq(seq(s.begin + x, s.end + x, s.step), m_gfor); }
  seq operator-(double x) const { return *this + -x; }
  seq operator*(double x) const { return seq(seq(s.begin * x, s.end * x, s.step * x), m_gfor); }
  friend seq operator+(double x, const seq& y) { return y + x; }
  friend seq operator-(double x, const seq& y) { return -y + x; }
  friend seq operator*(double x, const seq& y) { return y * x; }

  // A column of the values or, in gfor, a line along dim 3. It is f32, unless that would round
  // whole numbers: then it is f64, or s64 on a device without doubles.
  operator array() const;

 private:
  void init(double begin, double end, double step);
};

// The last position along a dim, and the whole dim.
extern AFAPI int end;
extern AFAPI seq span;

}  // namespace af
#endif
