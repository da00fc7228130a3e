#include "api/c/features.h"

#include "api/c/entry.h"
#include "api/c/handle_table.h"
#include "backends/registry.h"

namespace kiln::api {
namespace {

// The Python packages release the arrays that they were only lent, and may then ask again.
class Lent {
 public:
  explicit Lent(const Array& list) : list_(list), handle_(wrap(list)) {}
  Lent(const Lent&) = delete;
  Lent& operator=(const Lent&) = delete;
  ~Lent() {
    if (is_live()) release(handle_);
  }

  af_array get() const {
    const std::lock_guard lock(mutex_);
    if (!is_live()) handle_ = wrap(list_);
    return handle_;
  }

 private:
  bool is_live() const {
    try {
      held(handle_);
      return true;
    } catch (const Failure&) {
      return false;
    }
  }

  Array list_;
  mutable af_array handle_;
  mutable std::mutex mutex_;
};

struct HeldFeatures {
  explicit HeldFeatures(const ops::Features& features)
      : count(features.count()),
        x(features.x),
        y(features.y),
        score(features.score),
        orientation(features.orientation),
        size(features.size) {}

  Index count;
  Lent x, y, score, orientation, size;
};

HandleTable<HeldFeatures>& lists() {
  static auto* const table = new HandleTable<HeldFeatures>('F');
  return *table;
}

const HeldFeatures& features_of(af_features handle) {
  return lists().at(handle, "feat", "a list of features");
}

}  // namespace

af_features wrap(const ops::Features& features) { return lists().add(features); }

}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err af_create_features(af_features* feat, dim_t num) {
  return entry(feat, [&] {
    if (num < 0) fail(Error::argument, "num is {}, but must not be negative", num);
    check_fits(active_device(), DType::f32, column(num));
    const auto zeros = [&] { return constant(active_device(), {DType::f32}, column(num)); };
    return wrap(ops::Features{zeros(), zeros(), zeros(), zeros(), zeros()});
  });
}

af_err af_retain_features(af_features* out, af_features feat) {
  return entry(out, [&] {
    const HeldFeatures& given = features_of(feat);
    const auto list = [](const Lent& lent) { return held(lent.get(), "a list of feat").array(); };
    return wrap(ops::Features{list(given.x), list(given.y), list(given.score),
                              list(given.orientation), list(given.size)});
  });
}

af_err af_release_features(af_features feat) {
  return entry([&] {
    if (feat == nullptr) return;
    features_of(feat);
    lists().remove(feat);
  });
}

af_err af_get_features_num(dim_t* num, af_features feat) {
  return entry(num, [&] { return features_of(feat).count; });
}

af_err af_get_features_xpos(af_array* out, af_features feat) {
  return entry(out, [&] { return features_of(feat).x.get(); });
}

af_err af_get_features_ypos(af_array* out, af_features feat) {
  return entry(out, [&] { return features_of(feat).y.get(); });
}

af_err af_get_features_score(af_array* score, af_features feat) {
  return entry(score, [&] { return features_of(feat).score.get(); });
}

af_err af_get_features_orientation(af_array* orientation, af_features feat) {
  return entry(orientation, [&] { return features_of(feat).orientation.get(); });
}

af_err af_get_features_size(af_array* size, af_features feat) {
  return entry(size, [&] { return features_of(feat).size.get(); });
}
