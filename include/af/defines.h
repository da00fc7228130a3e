/* The types and constants that the whole interface shares. */
#pragma once

#include <af/compilers.h>
#include <af/version.h>
#include <stdlib.h>

#ifndef __cplusplus
#include <stdbool.h>
#endif

#ifndef AF_API_VERSION
#define AF_API_VERSION AF_API_VERSION_CURRENT
#endif
#define AF_MAX_DIMS 4

/* With KILN_CPP_FROM_SOURCE, the program has its own copy of the C++ API, built from
   arrayfire.cpp, and takes only the C functions from the library. Visual Studio's programs must,
   since the DLLs have MinGW's C++ ABI. */
#if defined(_MSC_VER) && !defined(AFDLL) && !defined(KILN_CPP_FROM_SOURCE)
#define KILN_CPP_FROM_SOURCE
#endif

#if defined(_WIN32) && defined(AFDLL)
#define AFAPI __declspec(dllexport)
#elif defined(_WIN32) && defined(KILN_CPP_FROM_SOURCE)
#define AFAPI
#elif defined(_WIN32)
#define AFAPI __declspec(dllimport)
#else
#define AFAPI __attribute__((visibility("default")))
#endif

#if defined(AFDLL) || defined(KILN_BUILDS_CPP_API)
#define AF_DEPRECATED(msg)
#elif defined(_MSC_VER)
#define AF_DEPRECATED(msg) __declspec(deprecated(msg))
#else
#define AF_DEPRECATED(msg) __attribute__((deprecated(msg)))
#endif

/* These macros of <windows.h> would hide af::min and af::max. */
#if defined(_WIN32) && defined(__cplusplus)
#ifndef NOMINMAX
#define NOMINMAX
#endif
#undef min
#undef max
#endif

#define SIZE_T_FRMT_SPECIFIER "%zu"

#ifdef __cplusplus
#define AF_BEGIN_C extern "C" {
#define AF_END_C }
/* A caller may pass any int, and the library must be able to look at it and refuse it. */
#if defined(AFDLL)
#define AF_ENUM enum : int
#endif
#else
#define AF_BEGIN_C
#define AF_END_C
#endif
#ifndef AF_ENUM
#define AF_ENUM enum
#endif
/* In C++ an enum holds only as many bits as its greatest name needs, and kiln/types.h has further
   types. These compilers ask no switch to handle a name that is marked as unused. */
#if defined(__cplusplus) && (defined(__clang__) || (defined(__GNUC__) && __GNUC__ >= 13))
#define AF_DTYPE_ROOM , af_dtype_room __attribute__((unused)) = 127
#else
#define AF_DTYPE_ROOM
#endif

/* Extents, and positions along them. */
typedef long long dim_t;
#ifndef AFDLL
typedef long long intl;
typedef unsigned long long uintl;
#endif

/* Each handle is released once, with af_release_array. */
typedef void* af_array;

/* What a C function returns. af_get_last_error gives the details. */
typedef AF_ENUM{AF_SUCCESS = 0,
                AF_ERR_NO_MEM = 101,
                AF_ERR_DRIVER = 102,
                AF_ERR_RUNTIME = 103,
                AF_ERR_INVALID_ARRAY = 201,
                AF_ERR_ARG = 202,
                AF_ERR_SIZE = 203,
                AF_ERR_TYPE = 204,
                AF_ERR_DIFF_TYPE = 205,
                AF_ERR_BATCH = 207,
                AF_ERR_DEVICE = 208,
                AF_ERR_NOT_SUPPORTED = 301,
                AF_ERR_NOT_CONFIGURED = 302,
                AF_ERR_NONFREE = 303,
                AF_ERR_NO_DBL = 401,
                AF_ERR_NO_GFX = 402,
                AF_ERR_NO_HALF = 403,
                AF_ERR_LOAD_LIB = 501,
                AF_ERR_LOAD_SYM = 502,
                AF_ERR_ARR_BKND_MISMATCH = 503,
                AF_ERR_INTERNAL = 998,
                AF_ERR_UNKNOWN = 999} af_err;

/* The type of an array's elements: float, complex, bool, signed or unsigned, and the bits of a real
   number. */
typedef AF_ENUM{
    f32 = 0, c32 = 1, f64 = 2, c64 = 3,  b8 = 4,   s32 = 5,  u32 = 6,
    u8 = 7,  s64 = 8, u64 = 9, s16 = 10, u16 = 11, f16 = 12, s8 = 13 AF_DTYPE_ROOM} af_dtype;

/* Where a pointer points. */
typedef AF_ENUM{afDevice = 0, afHost = 1} af_source;

/* How a value between samples is found. */
typedef AF_ENUM{AF_INTERP_NEAREST = 0,         AF_INTERP_LINEAR = 1,  AF_INTERP_BILINEAR = 2,
                AF_INTERP_CUBIC = 3,           AF_INTERP_LOWER = 4,   AF_INTERP_LINEAR_COSINE = 5,
                AF_INTERP_BILINEAR_COSINE = 6, AF_INTERP_BICUBIC = 7, AF_INTERP_CUBIC_SPLINE = 8,
                AF_INTERP_BICUBIC_SPLINE = 9} af_interp_type;

/* What lies outside an array: zeros, its mirror image, its edge, or its other side. */
typedef AF_ENUM{AF_PAD_ZERO = 0, AF_PAD_SYM = 1, AF_PAD_CLAMP_TO_EDGE = 2,
                AF_PAD_PERIODIC = 3} af_border_type;

/* Whether pixels that share only a corner are neighbours (8) or not (4). */
typedef AF_ENUM{AF_CONNECTIVITY_4 = 4, AF_CONNECTIVITY_8 = 8} af_connectivity;

/* A convolution has the signal's size, or every place where the filter touches the signal. */
typedef AF_ENUM{AF_CONV_DEFAULT = 0, AF_CONV_EXPAND = 1} af_conv_mode;

/* Whether a convolution adds up products or goes by FFT. */
typedef AF_ENUM{AF_CONV_AUTO = 0, AF_CONV_SPATIAL = 1, AF_CONV_FREQ = 2} af_conv_domain;

/* Measures of a match: sums of absolute or squared differences (Z less the means, L scaled to equal
   means), cross-correlations, and Hamming distance. */
typedef AF_ENUM{AF_SAD = 0,  AF_ZSAD = 1, AF_LSAD = 2, AF_SSD = 3, AF_ZSSD = 4,
                AF_LSSD = 5, AF_NCC = 6,  AF_ZNCC = 7, AF_SHD = 8} af_match_type;

/* The ITU-R standard that defines YCbCr. */
typedef AF_ENUM{AF_YCC_601 = 601, AF_YCC_709 = 709, AF_YCC_2020 = 2020} af_ycc_std;

/* Colour spaces. */
typedef AF_ENUM{AF_GRAY = 0, AF_RGB = 1, AF_HSV = 2, AF_YCbCr = 3} af_cspace_t;

/* How to take a matrix. Each function says which of these it accepts. */
typedef AF_ENUM{
    AF_MAT_NONE = 0,        AF_MAT_TRANS = 1,       AF_MAT_CTRANS = 2,
    AF_MAT_CONJ = 4,        AF_MAT_UPPER = 32,      AF_MAT_LOWER = 64,
    AF_MAT_DIAG_UNIT = 128, AF_MAT_SYM = 512,       AF_MAT_POSDEF = 1024,
    AF_MAT_ORTHOG = 2048,   AF_MAT_TRI_DIAG = 4096, AF_MAT_BLOCK_DIAG = 8192} af_mat_prop;

/* Kinds of norm. */
typedef AF_ENUM{AF_NORM_VECTOR_1 = 0, AF_NORM_VECTOR_INF = 1,  AF_NORM_VECTOR_2 = 2,
                AF_NORM_VECTOR_P = 3, AF_NORM_MATRIX_1 = 4,    AF_NORM_MATRIX_INF = 5,
                AF_NORM_MATRIX_2 = 6, AF_NORM_MATRIX_L_PQ = 7, AF_NORM_EUCLID = 2} af_norm_type;

/* Formats of image file. */
typedef AF_ENUM{AF_FIF_BMP = 0,  AF_FIF_ICO = 1,  AF_FIF_JPEG = 2,    AF_FIF_JNG = 3,
                AF_FIF_PNG = 13, AF_FIF_PPM = 14, AF_FIF_PPMRAW = 15, AF_FIF_TIFF = 18,
                AF_FIF_PSD = 20, AF_FIF_HDR = 26, AF_FIF_EXR = 29,    AF_FIF_JP2 = 31,
                AF_FIF_RAW = 34} af_image_format;

/* A mask of the moments of an image. */
typedef AF_ENUM{AF_MOMENT_M00 = 1, AF_MOMENT_M01 = 2, AF_MOMENT_M10 = 4, AF_MOMENT_M11 = 8,
                AF_MOMENT_FIRST_ORDER = 15} af_moment_type;

/* How a homography is chosen: by the most inliers, or by the least median error. */
typedef AF_ENUM{AF_HOMOGRAPHY_RANSAC = 0, AF_HOMOGRAPHY_LMEDS = 1} af_homography_type;

/* Kiln has no oneAPI back end: it reaches Intel's GPUs through OpenCL. */
typedef AF_ENUM{AF_BACKEND_DEFAULT = 0, AF_BACKEND_CPU = 1, AF_BACKEND_CUDA = 2,
                AF_BACKEND_OPENCL = 4, AF_BACKEND_ONEAPI = 8} af_backend;

/* For af_example_function. */
typedef AF_ENUM{AF_ID = 0} af_someenum_t;

/* How a scan combines elements. */
typedef AF_ENUM{AF_BINARY_ADD = 0, AF_BINARY_MUL = 1, AF_BINARY_MIN = 2,
                AF_BINARY_MAX = 3} af_binary_op;

/* Generators of random numbers. */
typedef AF_ENUM{AF_RANDOM_ENGINE_PHILOX_4X32_10 = 100,   AF_RANDOM_ENGINE_THREEFRY_2X32_16 = 200,
                AF_RANDOM_ENGINE_MERSENNE_GP11213 = 300, AF_RANDOM_ENGINE_PHILOX = 100,
                AF_RANDOM_ENGINE_THREEFRY = 200,         AF_RANDOM_ENGINE_MERSENNE = 300,
                AF_RANDOM_ENGINE_DEFAULT = 100} af_random_engine_type;

/* How a window colours a grey image. */
typedef AF_ENUM{AF_COLORMAP_DEFAULT = 0, AF_COLORMAP_SPECTRUM = 1, AF_COLORMAP_COLORS = 2,
                AF_COLORMAP_RED = 3,     AF_COLORMAP_MOOD = 4,     AF_COLORMAP_HEAT = 5,
                AF_COLORMAP_BLUE = 6,    AF_COLORMAP_INFERNO = 7,  AF_COLORMAP_MAGMA = 8,
                AF_COLORMAP_PLASMA = 9,  AF_COLORMAP_VIRIDIS = 10} af_colormap;

/* How a window draws a point. */
typedef AF_ENUM{AF_MARKER_NONE = 0,   AF_MARKER_POINT = 1,    AF_MARKER_CIRCLE = 2,
                AF_MARKER_SQUARE = 3, AF_MARKER_TRIANGLE = 4, AF_MARKER_CROSS = 5,
                AF_MARKER_PLUS = 6,   AF_MARKER_STAR = 7} af_marker_type;

/* Whether Canny's thresholds are given, or found by Otsu's method. */
typedef AF_ENUM{AF_CANNY_THRESHOLD_MANUAL = 0, AF_CANNY_THRESHOLD_AUTO_OTSU = 1} af_canny_threshold;

/* Sparse formats: compressed rows, compressed columns, or a row and column for each entry. */
typedef AF_ENUM{AF_STORAGE_DENSE = 0, AF_STORAGE_CSR = 1, AF_STORAGE_CSC = 2,
                AF_STORAGE_COO = 3} af_storage;

/* How anisotropic diffusion weakens across an edge. */
typedef AF_ENUM{AF_FLUX_QUADRATIC = 1, AF_FLUX_EXPONENTIAL = 2,
                AF_FLUX_DEFAULT = 0} af_flux_function;

/* The equation of anisotropic diffusion: by gradient, or by modified curvature. */
typedef AF_ENUM{AF_DIFFUSION_GRAD = 1, AF_DIFFUSION_MCDE = 2,
                AF_DIFFUSION_DEFAULT = 0} af_diffusion_eq;

/* Which end af_topk takes: by default the greatest. It is always stable. */
typedef AF_ENUM{AF_TOPK_MIN = 1,        AF_TOPK_MAX = 2,
                AF_TOPK_STABLE = 4,     AF_TOPK_STABLE_MIN = 5,
                AF_TOPK_STABLE_MAX = 6, AF_TOPK_DEFAULT = 0} af_topk_function;

/* A sample's variance divides by one less than the number of elements. */
typedef AF_ENUM{AF_VARIANCE_DEFAULT = 0, AF_VARIANCE_SAMPLE = 1,
                AF_VARIANCE_POPULATION = 2} af_var_bias;

/* Methods of deconvolution that improve a guess. */
typedef AF_ENUM{AF_ITERATIVE_DECONV_LANDWEBER = 1, AF_ITERATIVE_DECONV_RICHARDSONLUCY = 2,
                AF_ITERATIVE_DECONV_DEFAULT = 0} af_iterative_deconv_algo;

/* Methods of deconvolution that divide by the blur's spectrum. */
typedef AF_ENUM{AF_INVERSE_DECONV_TIKHONOV = 1,
                AF_INVERSE_DECONV_DEFAULT = 0} af_inverse_deconv_algo;

/* Which gradient of an NN convolution to find: by default, that for the data. */
typedef AF_ENUM{AF_CONV_GRADIENT_DEFAULT = 0, AF_CONV_GRADIENT_FILTER = 1,
                AF_CONV_GRADIENT_DATA = 2, AF_CONV_GRADIENT_BIAS = 3} af_conv_gradient_type;

#ifdef __cplusplus
namespace af {

// The names of these types in C++.
typedef af_dtype dtype;
typedef af_source source;
typedef af_interp_type interpType;
typedef af_border_type borderType;
typedef af_connectivity connectivity;
typedef af_match_type matchType;
typedef af_cspace_t CSpace;
typedef af_someenum_t SomeEnum;
typedef af_mat_prop trans;
typedef af_conv_mode convMode;
typedef af_conv_domain convDomain;
typedef af_mat_prop matProp;
typedef af_colormap ColorMap;
typedef af_norm_type normType;
typedef af_ycc_std YCCStd;
typedef af_image_format imageFormat;
typedef af_backend Backend;
typedef af_marker_type markerType;
typedef af_moment_type momentType;
typedef af_storage storage;
typedef af_binary_op binaryOp;
typedef af_random_engine_type randomEngineType;
typedef af_canny_threshold cannyThreshold;
typedef af_flux_function fluxFunction;
typedef af_diffusion_eq diffusionEq;
typedef af_topk_function topkFunction;
typedef af_var_bias varBias;
typedef af_iterative_deconv_algo iterativeDeconvAlgo;
typedef af_inverse_deconv_algo inverseDeconvAlgo;
typedef af_conv_gradient_type convGradientType;

}  // namespace af
#endif
