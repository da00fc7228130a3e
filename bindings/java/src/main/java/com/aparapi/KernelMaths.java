package com.aparapi;

/**
 * The maths that a kernel inherits. On a device the elementary functions of floats are computed in
 * floats, and may differ from these in the last few bits.
 */
abstract class KernelMaths {
  protected int abs(int x) { return Math.abs(x); }
  protected int min(int a, int b) { return Math.min(a, b); }
  protected int max(int a, int b) { return Math.max(a, b); }
  protected long abs(long x) { return Math.abs(x); }
  protected long min(long a, long b) { return Math.min(a, b); }
  protected long max(long a, long b) { return Math.max(a, b); }
  protected float abs(float x) { return Math.abs(x); }
  protected float min(float a, float b) { return Math.min(a, b); }
  protected float max(float a, float b) { return Math.max(a, b); }
  protected double abs(double x) { return Math.abs(x); }
  protected double min(double a, double b) { return Math.min(a, b); }
  protected double max(double a, double b) { return Math.max(a, b); }

  protected int popcount(int x) { return Integer.bitCount(x); }
  protected int clz(int x) { return Integer.numberOfLeadingZeros(x); }
  protected long popcount(long x) { return Long.bitCount(x); }
  protected long clz(long x) { return Long.numberOfLeadingZeros(x); }

  protected int round(float x) { return Math.round(x); }
  protected long round(double x) { return Math.round(x); }
  protected float ceil(float x) { return (float) Math.ceil(x); }
  protected double ceil(double x) { return Math.ceil(x); }
  protected float floor(float x) { return (float) Math.floor(x); }
  protected double floor(double x) { return Math.floor(x); }
  protected float rint(float x) { return (float) Math.rint(x); }
  protected double rint(double x) { return Math.rint(x); }
  protected float IEEEremainder(float a, float b) { return (float) Math.IEEEremainder(a, b); }
  protected double IEEEremainder(double a, double b) { return Math.IEEEremainder(a, b); }
  protected final float nextAfter(float start, float direction) {
    return Math.nextAfter(start, direction);
  }
  protected final double nextAfter(double start, double direction) {
    return Math.nextAfter(start, direction);
  }

  // Both round twice.
  protected float fma(float a, float b, float c) { return a * b + c; }
  protected double fma(double a, double b, double c) { return a * b + c; }
  protected final float mad(float a, float b, float c) { return a * b + c; }
  protected final double mad(double a, double b, double c) { return a * b + c; }

  protected float sqrt(float x) { return (float) Math.sqrt(x); }
  protected double sqrt(double x) { return Math.sqrt(x); }
  protected float rsqrt(float x) { return (float) (1 / Math.sqrt(x)); }
  protected double rsqrt(double x) { return 1 / Math.sqrt(x); }
  protected final float cbrt(float x) { return (float) Math.cbrt(x); }
  protected final double cbrt(double x) { return Math.cbrt(x); }
  protected float hypot(float a, float b) { return (float) Math.hypot(a, b); }
  protected double hypot(double a, double b) { return Math.hypot(a, b); }
  protected float pow(float x, float y) { return (float) Math.pow(x, y); }
  protected double pow(double x, double y) { return Math.pow(x, y); }

  protected float exp(float x) { return (float) Math.exp(x); }
  protected double exp(double x) { return Math.exp(x); }
  protected float log(float x) { return (float) Math.log(x); }
  protected double log(double x) { return Math.log(x); }
  protected final float expm1(float x) { return (float) Math.expm1(x); }
  protected final double expm1(double x) { return Math.expm1(x); }
  protected final float log1p(float x) { return (float) Math.log1p(x); }
  protected final double log1p(double x) { return Math.log1p(x); }
  protected final float log10(float x) { return (float) Math.log10(x); }
  protected final double log10(double x) { return Math.log10(x); }
  protected final float exp2(float x) { return pow(2f, x); }
  protected final double exp2(double x) { return Math.pow(2, x); }
  protected final float exp10(float x) { return pow(10f, x); }
  protected final double exp10(double x) { return Math.pow(10, x); }
  protected final float log2(float x) { return (float) binaryLogarithm(x); }
  protected final double log2(double x) { return binaryLogarithm(x); }

  protected float sin(float x) { return (float) Math.sin(x); }
  protected double sin(double x) { return Math.sin(x); }
  protected float cos(float x) { return (float) Math.cos(x); }
  protected double cos(double x) { return Math.cos(x); }
  protected float tan(float x) { return (float) Math.tan(x); }
  protected double tan(double x) { return Math.tan(x); }
  protected float asin(float x) { return (float) Math.asin(x); }
  protected double asin(double x) { return Math.asin(x); }
  protected float acos(float x) { return (float) Math.acos(x); }
  protected double acos(double x) { return Math.acos(x); }
  protected float atan(float x) { return (float) Math.atan(x); }
  protected double atan(double x) { return Math.atan(x); }
  protected float toDegrees(float x) { return (float) Math.toDegrees(x); }
  protected double toDegrees(double x) { return Math.toDegrees(x); }
  protected float toRadians(float x) { return (float) Math.toRadians(x); }
  protected double toRadians(double x) { return Math.toRadians(x); }
  protected float atan2(float y, float x) { return (float) Math.atan2(y, x); }
  protected double atan2(double y, double x) { return Math.atan2(y, x); }
  protected final float sinh(float x) { return (float) Math.sinh(x); }
  protected final double sinh(double x) { return Math.sinh(x); }
  protected final float cosh(float x) { return (float) Math.cosh(x); }
  protected final double cosh(double x) { return Math.cosh(x); }
  protected final float tanh(float x) { return (float) Math.tanh(x); }
  protected final double tanh(double x) { return Math.tanh(x); }

  // Angles in half turns.
  protected final float sinpi(float x) { return (float) Math.sin(x * Math.PI); }
  protected final double sinpi(double x) { return Math.sin(x * Math.PI); }
  protected final float cospi(float x) { return (float) Math.cos(x * Math.PI); }
  protected final double cospi(double x) { return Math.cos(x * Math.PI); }
  protected final float tanpi(float x) { return (float) Math.tan(x * Math.PI); }
  protected final double tanpi(double x) { return Math.tan(x * Math.PI); }
  protected final float asinpi(float x) { return asin(x) / (float) Math.PI; }
  protected final double asinpi(double x) { return Math.asin(x) / Math.PI; }
  protected final float acospi(float x) { return acos(x) / (float) Math.PI; }
  protected final double acospi(double x) { return Math.acos(x) / Math.PI; }
  protected final float atanpi(float x) { return atan(x) / (float) Math.PI; }
  protected final double atanpi(double x) { return Math.atan(x) / Math.PI; }
  protected final float atan2pi(float y, double x) { return (float) (Math.atan2(y, x) / Math.PI); }
  protected final double atan2pi(double y, double x) { return Math.atan2(y, x) / Math.PI; }

  /** Exact for powers of two, as a device's is. */
  private static double binaryLogarithm(double x) {
    double estimate = Math.log(x) / Math.log(2);
    double whole = Math.rint(estimate);
    return Math.scalb(1.0, (int) whole) == x ? whole : estimate;
  }
}
