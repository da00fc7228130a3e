/* An image is height by width by channels, with the top row first. */
#pragma once

#include <af/defines.h>
#include <af/features.h>

AF_BEGIN_C

/* PNG, JPEG, BMP, TIFF, PNM, WebP, GIF, JPEG 2000, TGA, PSD, HDR and EXR files. It gives f32, in
   the file's own range. */
AFAPI af_err af_load_image(af_array* out, const char* filename, bool isColor);

/* Writes 8 bits, and u8 as it is. A picture from 0 to 1 is multiplied by 255, and one of 16 bits
   divided by 257. Samples that overshoot are clamped. */
AFAPI af_err af_save_image(const char* filename, af_array in);

/* These keep the type, the channels and the values. */
AFAPI af_err af_load_image_native(af_array* out, const char* filename);
AFAPI af_err af_save_image_native(const char* filename, af_array in);

/* The same in memory. The pointer is a handle from af_save_image_memory, not the file's bytes. */
AFAPI af_err af_load_image_memory(af_array* out, const void* ptr);
AFAPI af_err af_save_image_memory(void** ptr, af_array in, af_image_format format);
AFAPI af_err af_delete_image_memory(void* ptr);

/* Whether image files can be read and written. */
AFAPI af_err af_is_image_io_available(bool* out);

/* u32 counts for each image. What lies outside the range is counted in the nearest bin. */
AFAPI af_err af_histogram(af_array* out, af_array in, unsigned nbins, double minval, double maxval);
AFAPI af_err af_hist_equal(af_array* out, af_array in, af_array hist);

/* It sums to 1. A sigma of 0 is a quarter of the side. */
AFAPI af_err af_gaussian_kernel(af_array* out, int rows, int cols, double sigma_r, double sigma_c);

/* RGB, hue and saturation run from 0 to 1, Y from 16 to 235, and Cb and Cr from 16 to 240. */
AFAPI af_err af_rgb2gray(af_array* out, af_array in, float rPercent, float gPercent,
                         float bPercent);
AFAPI af_err af_gray2rgb(af_array* out, af_array in, float rFactor, float gFactor, float bFactor);
AFAPI af_err af_rgb2hsv(af_array* out, af_array in);
AFAPI af_err af_hsv2rgb(af_array* out, af_array in);
AFAPI af_err af_rgb2ycbcr(af_array* out, af_array in, af_ycc_std standard);
AFAPI af_err af_ycbcr2rgb(af_array* out, af_array in, af_ycc_std standard);
AFAPI af_err af_color_space(af_array* out, af_array image, af_cspace_t to, af_cspace_t from);

/* Pixel n samples the image at n times the ratio of the sizes, with no shift of half a pixel. */
AFAPI af_err af_resize(af_array* out, af_array in, dim_t odim0, dim_t odim1, af_interp_type method);

/* With the elements t0, t1... of a 3 by 2 matrix, pixel (i, j) samples (t0 i + t1 j + t2,
   t3 i + t4 j + t5). A 3 by 3 matrix also divides by t6 i + t7 j + t8. Unless `inverse` is true,
   the matrix is inverted first. Samples outside the image are 0, and a size of 0 is the input's.
   The second form writes into *out unless that is null. */
AFAPI af_err af_transform(af_array* out, af_array in, af_array transform, dim_t odim0, dim_t odim1,
                          af_interp_type method, bool inverse);
AFAPI af_err af_transform_v2(af_array* out, af_array in, af_array transform, dim_t odim0,
                             dim_t odim1, af_interp_type method, bool inverse);

/* Where a 3 by 3 matrix takes the corners (0, 0), (0, d0), (d1, d0) and (d1, 0), one in each row.
 */
AFAPI af_err af_transform_coordinates(af_array* out, af_array tf, float d0, float d1);

/* About the centre, in radians. Without `crop` the result is large enough for the corners. */
AFAPI af_err af_rotate(af_array* out, af_array in, float theta, bool crop, af_interp_type method);

/* Pixel (i, j) samples (i + trans0, j + trans1). */
AFAPI af_err af_translate(af_array* out, af_array in, float trans0, float trans1, dim_t odim0,
                          dim_t odim1, af_interp_type method);

/* Pixel (i, j) samples (i / scale0, j / scale1). Either the scales or the sizes may be 0, and then
   follow from the others. */
AFAPI af_err af_scale(af_array* out, af_array in, float scale0, float scale1, dim_t odim0,
                      dim_t odim1, af_interp_type method);

/* Shears by two angles, in radians. */
AFAPI af_err af_skew(af_array* out, af_array in, float skew0, float skew1, dim_t odim0, dim_t odim1,
                     af_interp_type method, bool inverse);

/* Cuts out patches of wx by wy pixels, sx and sy apart, after padding with px and py zeros. Each
   becomes a column, or else a row. */
AFAPI af_err af_unwrap(af_array* out, af_array in, dim_t wx, dim_t wy, dim_t sx, dim_t sy, dim_t px,
                       dim_t py, bool is_column);

/* Puts patches back into an image of ox by oy pixels, adding where they overlap. The second form
   adds to *out unless that is null. */
AFAPI af_err af_wrap(af_array* out, af_array in, dim_t ox, dim_t oy, dim_t wx, dim_t wy, dim_t sx,
                     dim_t sy, dim_t px, dim_t py, bool is_column);
AFAPI af_err af_wrap_v2(af_array* out, af_array in, dim_t ox, dim_t oy, dim_t wx, dim_t wy,
                        dim_t sx, dim_t sy, dim_t px, dim_t py, bool is_column);

/* The greatest or least pixel under the mask's positive elements, in images or in volumes. What
   lies outside is passed over. A mask with no zeros costs about the same at any size. */
AFAPI af_err af_dilate(af_array* out, af_array in, af_array mask);
AFAPI af_err af_erode(af_array* out, af_array in, af_array mask);
AFAPI af_err af_dilate3(af_array* out, af_array in, af_array mask);
AFAPI af_err af_erode3(af_array* out, af_array in, af_array mask);

/* The least or greatest pixel in a window. */
AFAPI af_err af_minfilt(af_array* out, af_array in, dim_t wind_length, dim_t wind_width,
                        af_border_type edge_pad);
AFAPI af_err af_maxfilt(af_array* out, af_array in, dim_t wind_length, dim_t wind_width,
                        af_border_type edge_pad);

/* Halved central differences, one-sided at the edges. dx is along dim 0. */
AFAPI af_err af_gradient(af_array* dx, af_array* dy, af_array in);

/* Sobel's differences, of which dx is along dim 0. ker_size must be 3. Integers give signed ones.
 */
AFAPI af_err af_sobel_operator(af_array* dx, af_array* dy, af_array img, unsigned ker_size);

/* A floating mean, weighted by nearness in space and in value. spatial_sigma counts up to 11.5, and
   each channel is filtered alone. */
AFAPI af_err af_bilateral(af_array* out, af_array in, float spatial_sigma, float chromatic_sigma,
                          bool isColor);

/* Moves each pixel, at most `iter` times, to the mean of those near it in space and in colour. */
AFAPI af_err af_mean_shift(af_array* out, af_array in, float spatial_sigma, float chromatic_sigma,
                           unsigned iter, bool is_color);

/* Smooths along edges more than across them. Steps of up to 0.125 are stable. */
AFAPI af_err af_anisotropic_diffusion(af_array* out, af_array in, float timestep, float conductance,
                                      unsigned iterations, af_flux_function fftype,
                                      af_diffusion_eq diffusion_kind);

/* Undoes the blur of one image by a known point-spread function. The default methods are
   Landweber's and Wiener's. */
AFAPI af_err af_iterative_deconv(af_array* out, af_array in, af_array ker, unsigned iterations,
                                 float relax_factor, af_iterative_deconv_algo algo);
AFAPI af_err af_inverse_deconv(af_array* out, af_array in, af_array psf, float gamma,
                               af_inverse_deconv_algo algo);

/* Labels the connected non-zero parts of one image from 1, in the order of their first pixels. */
AFAPI af_err af_regions(af_array* out, af_array in, af_connectivity connectivity, af_dtype ty);

/* b8 edges. Manual thresholds are shares of each image's steepest edge. With Otsu's method the high
   one is found, and the low one is a share of it. sobel_window must be 3. */
AFAPI af_err af_canny(af_array* out, af_array in, af_canny_threshold threshold_type,
                      float low_threshold_ratio, float high_threshold_ratio, unsigned sobel_window,
                      bool is_fast);

/* Grows a region from seeds, over the pixels within `multiplier` standard deviations of its mean.
   The first estimate is from squares of this radius, and it is made again `iter` times. seedx is
   along dim 0. */
AFAPI af_err af_confidence_cc(af_array* out, af_array in, af_array seedx, af_array seedy,
                              unsigned radius, unsigned multiplier, int iter,
                              double segmented_value);

/* The summed-area table: running totals along dims 0 and 1, in at least 32 bits. */
AFAPI af_err af_sat(af_array* out, af_array in);

/* The chosen moments in the order M00, M01, M10, M11. M01 weights by the position along dim 0. */
AFAPI af_err af_moments(af_array* out, af_array in, af_moment_type moment);
AFAPI af_err af_moments_all(double* out, af_array in, af_moment_type moment);

AF_END_C

#ifdef __cplusplus

namespace af {

class array;

AFAPI array loadImage(const char* filename, bool is_color = false);

AFAPI void saveImage(const char* filename, const array& in);

AFAPI array loadImageNative(const char* filename);
AFAPI void saveImageNative(const char* filename, const array& in);

AFAPI array loadImageMem(const void* ptr);
AFAPI void* saveImageMem(const array& in, imageFormat format = AF_FIF_PNG);
AFAPI void deleteImageMem(void* ptr);

AFAPI bool isImageIOAvailable();

AFAPI array histogram(const array& in, unsigned nbins, double minval, double maxval);
AFAPI array histogram(const array& in, unsigned nbins);
AFAPI array histEqual(const array& in, const array& hist);
AFAPI array gaussianKernel(int rows, int cols, double sig_r = 0, double sig_c = 0);

AFAPI array rgb2gray(const array& in, float rPercent = 0.2126f, float gPercent = 0.7152f,
                     float bPercent = 0.0722f);
AFAPI array gray2rgb(const array& in, float rFactor = 1.0, float gFactor = 1.0,
                     float bFactor = 1.0);
AFAPI array rgb2hsv(const array& in);
AFAPI array hsv2rgb(const array& in);
AFAPI array rgb2ycbcr(const array& in, YCCStd standard = AF_YCC_601);
AFAPI array ycbcr2rgb(const array& in, YCCStd standard = AF_YCC_601);
AFAPI array colorSpace(const array& image, CSpace to, CSpace from);

AFAPI array resize(const array& in, dim_t odim0, dim_t odim1,
                   interpType method = AF_INTERP_NEAREST);
AFAPI array resize(float scale0, float scale1, const array& in,
                   interpType method = AF_INTERP_NEAREST);
AFAPI array resize(float scale, const array& in, interpType method = AF_INTERP_NEAREST);
AFAPI array transform(const array& in, const array& transform, dim_t odim0 = 0, dim_t odim1 = 0,
                      interpType method = AF_INTERP_NEAREST, bool inverse = true);
AFAPI array transformCoordinates(const array& tf, float d0, float d1);
AFAPI array rotate(const array& in, float theta, bool crop = true,
                   interpType method = AF_INTERP_NEAREST);
AFAPI array translate(const array& in, float trans0, float trans1, dim_t odim0 = 0, dim_t odim1 = 0,
                      interpType method = AF_INTERP_NEAREST);
AFAPI array scale(const array& in, float scale0, float scale1, dim_t odim0 = 0, dim_t odim1 = 0,
                  interpType method = AF_INTERP_NEAREST);
AFAPI array skew(const array& in, float skew0, float skew1, dim_t odim0 = 0, dim_t odim1 = 0,
                 bool inverse = true, interpType method = AF_INTERP_NEAREST);
AFAPI array unwrap(const array& in, dim_t wx, dim_t wy, dim_t sx, dim_t sy, dim_t px = 0,
                   dim_t py = 0, bool is_column = true);
AFAPI array wrap(const array& in, dim_t ox, dim_t oy, dim_t wx, dim_t wy, dim_t sx, dim_t sy,
                 dim_t px = 0, dim_t py = 0, bool is_column = true);

AFAPI array dilate(const array& in, const array& mask);
AFAPI array erode(const array& in, const array& mask);
AFAPI array dilate3(const array& in, const array& mask);
AFAPI array erode3(const array& in, const array& mask);
AFAPI array minfilt(const array& in, dim_t wind_length = 3, dim_t wind_width = 3,
                    borderType edge_pad = AF_PAD_ZERO);
AFAPI array maxfilt(const array& in, dim_t wind_length = 3, dim_t wind_width = 3,
                    borderType edge_pad = AF_PAD_ZERO);

/* Halved central differences, one-sided at the edges. dx is along dim 0. */
AFAPI void grad(array& dx, array& dy, const array& in);

/* Sobel's differences, or the length of the slope that they give: with isFast, |dx| + |dy|. */
AFAPI void sobel(array& dx, array& dy, const array& img, unsigned ker_size = 3);
AFAPI array sobel(const array& img, unsigned ker_size = 3, bool isFast = false);

AFAPI array bilateral(const array& in, float spatial_sigma, float chromatic_sigma,
                      bool is_color = false);
AFAPI array meanShift(const array& in, float spatial_sigma, float chromatic_sigma, unsigned iter,
                      bool is_color = false);
AFAPI array anisotropicDiffusion(const array& in, float timestep, float conductance,
                                 unsigned iterations, fluxFunction fftype = AF_FLUX_EXPONENTIAL,
                                 diffusionEq diffusionKind = AF_DIFFUSION_GRAD);
AFAPI array iterativeDeconv(const array& in, const array& ker, unsigned iterations,
                            float relaxFactor, iterativeDeconvAlgo algo);
AFAPI array inverseDeconv(const array& in, const array& psf, float gamma, inverseDeconvAlgo algo);

AFAPI array regions(const array& in, af::connectivity connectivity = AF_CONNECTIVITY_4,
                    dtype type = f32);
AFAPI array canny(const array& in, cannyThreshold thresholdType, float lowThresholdRatio,
                  float highThresholdRatio, unsigned sobelWindow = 3, bool isFast = false);

/* As af_confidence_cc. `seeds` has a column of x and a column of y. */
AFAPI array confidenceCC(const array& in, const array& seeds, unsigned radius, unsigned multiplier,
                         int iter, double segmentedValue);
AFAPI array confidenceCC(const array& in, const array& seedx, const array& seedy, unsigned radius,
                         unsigned multiplier, int iter, double segmentedValue);
AFAPI array confidenceCC(const array& in, size_t num_seeds, const unsigned* seedx,
                         const unsigned* seedy, unsigned radius, unsigned multiplier, int iter,
                         double segmentedValue);

AFAPI array sat(const array& in);
AFAPI array moments(const array& in, momentType moment = AF_MOMENT_FIRST_ORDER);
AFAPI void moments(double* out, const array& in, momentType moment = AF_MOMENT_FIRST_ORDER);

}  // namespace af
#endif
