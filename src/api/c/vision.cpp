#include "af/vision.h"

#include <cmath>

#include "api/c/entry.h"
#include "api/c/features.h"
#include "api/c/images.h"
#include "api/c/random.h"
#include "ops/data/arrange.h"
#include "ops/maths/maths.h"
#include "ops/vision/difference_of_gaussians.h"
#include "ops/vision/homography.h"
#include "ops/vision/matching.h"
#include "ops/vision/orb.h"
#include "ops/vision/responses.h"
#include "ops/vision/sift.h"

namespace kiln::api {
namespace {

// Positions are f32, and SIFT may double them.
constexpr Index longest_side = Index{1} << 24;

void require_share(float feature_ratio) {
  require(feature_ratio > 0 && feature_ratio <= 1, "feature_ratio", feature_ratio,
          "above 0 and at most 1");
}

bool is_matrix(const Array& x) { return !x.is_empty() && x.size(2) == 1 && x.size(3) == 1; }
Array as_matrix(const Array& x) { return reshape(x, {x.size(0), x.size(1)}); }

Array plane_of(af_array in, Index longest = longest_side) {
  const Array x = real_operand(unwrap(in));
  if (numdims(x.shape()) != 2)
    fail(Error::size, "in is {}, but must be one plane of an image, with two dims", x);
  if (std::max(x.size(0), x.size(1)) > longest)
    fail(Error::size, "in is {}, but f32 positions allow sides of at most {}", x, longest);
  return as_matrix(x);
}

ops::Features best_of(const ops::Corners& corners, const Array& positions) {
  return taken(plain_features(corners.spots, corners.score), positions);
}

// Both outputs are written, or neither.
template <class Detect>
void describe_into(af_features* feat, af_array* desc, const Detect& detect) {
  require_pointer(feat, "feat");
  require_pointer(desc, "desc");
  const ops::Described found = detect();
  OwnedHandle descriptors(wrap(found.descriptors));
  *feat = wrap(found.features);
  *desc = descriptors.release();
}

ops::Described checked_sift(af_array in, unsigned n_layers, float contrast_thr, float edge_thr,
                            float init_sigma, bool double_input, float intensity_scale,
                            float feature_ratio, ops::Cells cells) {
  const Array image = plane_of(in, double_input ? longest_side / 2 : longest_side);
  require(std::min(image.size(0), image.size(1)) >= 15, "in", image, "at least 15 by 15");
  require(n_layers >= 1 && n_layers <= 64, "n_layers", n_layers, "from 1 to 64");
  require_positive("contrast_thr", contrast_thr);
  require(edge_thr >= 1, "edge_thr", edge_thr, "at least 1");
  require(init_sigma > 0.5 && init_sigma <= 16, "init_sigma", init_sigma,
          "above 0.5 and at most 16");
  require_positive("intensity_scale", intensity_scale);
  require_share(feature_ratio);
  return ops::sift(image, {static_cast<int>(n_layers), contrast_thr, edge_thr, init_sigma,
                           double_input, intensity_scale, feature_ratio, cells});
}

void find_nearest(af_array* idx, af_array* dist, af_array query, af_array train, dim_t dist_dim,
                  unsigned n_dist, af_match_type dist_type) {
  const Array queries = real_operand(unwrap(query, "query"), "query");
  const Array candidates = real_operand(unwrap(train, "train"), "train");
  if (dist_dim != 0 && dist_dim != 1)
    fail(Error::size, "dist_dim is {}, but must be 0 or 1", dist_dim);
  const auto along = static_cast<int>(dist_dim);
  if (!is_matrix(queries) || !is_matrix(candidates) ||
      queries.size(along) != candidates.size(along)) {
    fail(Error::size,
         "query is {} and train is {}, but they must be matrices, not empty, that agree in dim {}",
         queries, candidates, along);
  }
  const Index count = candidates.size(1 - along);
  require_countable(candidates, count);
  if (n_dist < 1 || n_dist > count) {
    fail(Error::size, "n_dist is {}, but must be from 1 to the {} descriptors of train {}", n_dist,
         count, candidates);
  }
  require(dist_type == AF_SAD || dist_type == AF_SSD || dist_type == AF_SHD, "dist_type",
          static_cast<int>(dist_type), "AF_SAD, AF_SSD or AF_SHD");
  const DType type = queries.type();
  if (type != candidates.type()) {
    fail(Error::different_types, "query is {} and train is {}, but they must have one type",
         queries, candidates);
  }
  if (dist_type == AF_SHD && (is_floating(type) || is_signed_integer(type))) {
    fail(Error::different_types, "query is {}, but the Hamming distance needs unsigned integers",
         queries);
  }
  const auto in_columns = [&](const Array& x) { return ops::swap_axes(as_matrix(x), 0, along); };
  const ops::Distance distance = dist_type == AF_SAD   ? ops::Distance::absolute
                                 : dist_type == AF_SSD ? ops::Distance::squared
                                                       : ops::Distance::hamming;
  const ops::Sorted nearest =
      ops::nearest_neighbours(in_columns(queries), in_columns(candidates), distance, n_dist);
  wrap_all({{idx, nearest.origins}, {dist, nearest.values}});
}

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err af_fast(af_features* out, af_array in, float thr, unsigned arc_length, bool non_max,
               float feature_ratio, unsigned edge) {
  return entry(out, [&] {
    const Array image = plane_of(in);
    require_positive("thr", thr);
    require(arc_length >= 9 && arc_length <= 16, "arc_length", arc_length, "from 9 to 16");
    require_share(feature_ratio);
    const ops::Corners corners =
        ops::fast_corners(image, {thr, static_cast<int>(arc_length), non_max, edge});
    return wrap(best_of(corners, ops::strongest_share(corners.score, image, feature_ratio)));
  });
}

af_err af_harris(af_features* out, af_array in, unsigned max_corners, float min_response,
                 float sigma, unsigned block_size, float k_thr) {
  return entry(out, [&] {
    const Array image = plane_of(in);
    require(max_corners > 0 || min_response > 0, "min_response", min_response,
            "positive when max_corners is 0");
    require(block_size == 0 || block_size >= 3, "block_size", block_size, "0, or at least 3");
    require(block_size > 0 || (sigma >= 0.5 && sigma <= 5), "sigma", sigma,
            "from 0.5 to 5 when block_size is 0");
    require(!std::isnan(sigma), "sigma", sigma, "a number");
    require(k_thr >= 0.01F, "k_thr", k_thr, "at least 0.01");
    const Index window = block_size > 0 ? block_size : (static_cast<Index>(6 * sigma) - 1) | 1;
    const ops::Corners corners = ops::harris_corners(
        image, {window, sigma < 0.5 ? 0 : sigma, k_thr, max_corners > 0 ? 0 : min_response});
    const Index most = max_corners > 0 ? max_corners : corners.spots.count();
    return wrap(best_of(corners, ops::strongest(corners.score, most)));
  });
}

af_err af_susan(af_features* out, af_array in, unsigned radius, float diff_thr, float geom_thr,
                float feature_ratio, unsigned edge) {
  return entry(out, [&] {
    const Array image = plane_of(in);
    if (radius > std::min(edge, 9U))
      fail(Error::argument, "radius is {}, but must be at most 9, and edge {}", radius, edge);
    require_positive("diff_thr", diff_thr);
    require_positive("geom_thr", geom_thr);
    require_share(feature_ratio);
    const ops::Corners corners = ops::susan_corners(image, {radius, diff_thr, geom_thr, edge});
    ops::Features found =
        best_of(corners, ops::strongest_share(corners.score, image, feature_ratio));
    std::swap(found.x, found.y);
    return wrap(found);
  });
}

af_err af_orb(af_features* feat, af_array* desc, af_array in, float fast_thr, unsigned max_feat,
              float scl_fctr, unsigned levels, bool blur_img) {
  const auto detect = [&] {
    const Array image = plane_of(in);
    require_positive("fast_thr", fast_thr);
    require_positive("max_feat", max_feat);
    require(scl_fctr > 1, "scl_fctr", scl_fctr, "above 1");
    require_positive("levels", levels);
    const ops::OrbSettings settings = {fast_thr, max_feat, scl_fctr, levels, blur_img};
    if (fitting_levels(image, settings) > ops::most_orb_levels)
      fail(Error::argument, "levels is {}, but must be at most {}", levels, ops::most_orb_levels);
    return ops::orb(image, settings);
  };
  return entry([&] { describe_into(feat, desc, detect); });
}

af_err af_sift(af_features* feat, af_array* desc, af_array in, unsigned n_layers,
               float contrast_thr, float edge_thr, float init_sigma, bool double_input,
               float intensity_scale, float feature_ratio) {
  const auto detect = [&] {
    return checked_sift(in, n_layers, contrast_thr, edge_thr, init_sigma, double_input,
                        intensity_scale, feature_ratio, ops::Cells::square);
  };
  return entry([&] { describe_into(feat, desc, detect); });
}

af_err af_gloh(af_features* feat, af_array* desc, af_array in, unsigned n_layers,
               float contrast_thr, float edge_thr, float init_sigma, bool double_input,
               float intensity_scale, float feature_ratio) {
  const auto detect = [&] {
    return checked_sift(in, n_layers, contrast_thr, edge_thr, init_sigma, double_input,
                        intensity_scale, feature_ratio, ops::Cells::polar);
  };
  return entry([&] { describe_into(feat, desc, detect); });
}

af_err af_dog(af_array* out, af_array in, int radius1, int radius2) {
  return entry(out, [&] {
    const Array x = real_operand(unwrap(in));
    require(numdims(x.shape()) >= 2, "in", x, "an image, with at least two dims");
    require(radius1 >= 0 && radius1 <= 65535, "radius1", radius1, "from 0 to 65535");
    require(radius2 >= 0 && radius2 <= 65535, "radius2", radius2, "from 0 to 65535");
    return ops::difference_of_gaussians(x, radius1, radius2);
  });
}

af_err af_nearest_neighbour(af_array* idx, af_array* dist, af_array query, af_array train,
                            dim_t dist_dim, unsigned n_dist, af_match_type dist_type) {
  return entry([&] { find_nearest(idx, dist, query, train, dist_dim, n_dist, dist_type); });
}

af_err af_hamming_matcher(af_array* idx, af_array* dist, af_array query, af_array train,
                          dim_t dist_dim, unsigned n_dist) {
  return entry([&] { find_nearest(idx, dist, query, train, dist_dim, n_dist, AF_SHD); });
}

af_err af_match_template(af_array* out, af_array search_img, af_array template_img,
                         af_match_type m_type) {
  return entry(out, [&] {
    const Array image = real_operand(unwrap(search_img, "search_img"), "search_img");
    const Array pattern = unwrap(template_img, "template_img");
    require(m_type >= AF_SAD && m_type <= AF_LSSD, "m_type", static_cast<int>(m_type),
            "from AF_SAD to AF_LSSD");
    require(!image.is_empty(), "search_img", image, "an image with pixels");
    require(is_matrix(pattern), "template_img", pattern, "one plane with pixels");
    if (pattern.type() != image.type()) {
      fail(Error::argument, "search_img is {} and template_img is {}, but they must have one type",
           image, pattern);
    }
    constexpr std::array levellings = {ops::Levelling::none, ops::Levelling::offset,
                                       ops::Levelling::scale};
    return ops::match_template(image, pattern,
                               m_type < AF_SSD ? ops::Distance::absolute : ops::Distance::squared,
                               levellings[m_type % 3]);
  });
}

af_err af_homography(af_array* H, int* inliers, af_array x_src, af_array y_src, af_array x_dst,
                     af_array y_dst, af_homography_type htype, float inlier_thr,
                     unsigned iterations, af_dtype otype) {
  return entry([&] {
    require_pointer(H, "H");
    require_pointer(inliers, "inliers");
    const DType type = to_dtype(otype);
    if (type != DType::f32 && type != DType::f64)
      fail(Error::type, "otype is {}, but must be f32 or f64", type);
    const Index count = described(x_src, "x_src").elements();
    const auto list = [&](af_array handle, const char* name) {
      const Array x = unwrap(handle, name);
      if (x.type() != DType::f32) fail(Error::type, "{} is {}, but must be f32", name, x);
      require(is_vector(x.shape()) && x.elements() >= 4 && x.elements() <= INT32_MAX, name, x,
              "a vector of 4 to 2^31 - 1 coordinates");
      if (x.elements() != count)
        fail(Error::argument, "{} is {}, but x_src has {} coordinates", name, x, count);
      return ops::cast(x, type);
    };
    const ops::Points from = {list(x_src, "x_src"), list(y_src, "y_src")};
    const ops::Points to = {list(x_dst, "x_dst"), list(y_dst, "y_dst")};
    if (htype != AF_HOMOGRAPHY_RANSAC && htype != AF_HOMOGRAPHY_LMEDS)
      refuse_enum("htype", htype, "af_homography_type");
    require_positive("inlier_thr", inlier_thr);
    require_positive("iterations", iterations);
    const ops::Consensus consensus =
        htype == AF_HOMOGRAPHY_RANSAC ? ops::Consensus::ransac : ops::Consensus::least_median;
    const ops::Homography found =
        ops::find_homography(from, to, {consensus, inlier_thr, iterations}, default_engine());
    *H = wrap(reshape(found.coefficients, {3, 3}));
    *inliers = static_cast<int>(found.inliers);
  });
}
