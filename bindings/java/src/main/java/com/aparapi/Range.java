package com.aparapi;

import com.aparapi.device.Device;
import com.aparapi.device.OpenCLDevice;
import java.util.Arrays;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The work items along one to three dims, and how many of them make up a group. */
public class Range {
  public static final int THREADS_PER_CORE = 16;
  public static final int MAX_OPENCL_GROUP_SIZE = 256;
  /** The largest group if no device is given. */
  public static final int MAX_GROUP_SIZE = Math.max(
      Runtime.getRuntime().availableProcessors() * THREADS_PER_CORE, MAX_OPENCL_GROUP_SIZE);

  private final Device device;
  private final int[] global = {1, 1, 1};
  private final int[] local = {1, 1, 1};
  private int dims;
  private boolean isValid = true;
  private boolean isDerived;
  private int maxWorkGroupSize = MAX_GROUP_SIZE;
  private int[] maxWorkItemSize = {MAX_GROUP_SIZE, MAX_GROUP_SIZE, MAX_GROUP_SIZE};

  /** A range that is made for a device runs there. */
  public Range(Device device, int dims) {
    this.device = device instanceof OpenCLDevice ? device : null;
    setDims(dims);
    if (this.device != null) {
      maxWorkGroupSize = device.getMaxWorkGroupSize();
      maxWorkItemSize = device.getMaxWorkItemSize().clone();
    }
  }

  // Without local sizes, the group is the largest that divides the range.
  public static Range create(int width) { return create(null, width); }
  public static Range create(Device device, int width) { return derived(device, width); }
  public static Range create2D(int width, int height) { return create2D(null, width, height); }
  public static Range create2D(Device device, int width, int height) {
    return derived(device, width, height);
  }
  public static Range create3D(int width, int height, int depth) {
    return create3D(null, width, height, depth);
  }
  public static Range create3D(Device device, int width, int height, int depth) {
    return derived(device, width, height, depth);
  }

  public static Range create(int width, int localWidth) { return create(null, width, localWidth); }
  public static Range create(Device device, int width, int localWidth) {
    return grouped(device, new int[] {width}, localWidth);
  }
  public static Range create2D(int width, int height, int localWidth, int localHeight) {
    return create2D(null, width, height, localWidth, localHeight);
  }
  public static Range create2D(
      Device device, int width, int height, int localWidth, int localHeight) {
    return grouped(device, new int[] {width, height}, localWidth, localHeight);
  }
  public static Range create3D(
      int width, int height, int depth, int localWidth, int localHeight, int localDepth) {
    return create3D(null, width, height, depth, localWidth, localHeight, localDepth);
  }
  public static Range create3D(Device device, int width, int height, int depth, int localWidth,
      int localHeight, int localDepth) {
    return grouped(device, new int[] {width, height, depth}, localWidth, localHeight, localDepth);
  }

  private static Range sized(Device device, int... sizes) {
    Range range = new Range(device, sizes.length);
    for (int dim = 0; dim < sizes.length; ++dim) range.setGlobalSize(dim, sizes[dim]);
    return range;
  }

  private static Range grouped(Device device, int[] sizes, int... localSizes) {
    Range range = sized(device, sizes);
    long items = 1;
    for (int dim = 0; dim < sizes.length; ++dim) {
      range.setLocalSize(dim, localSizes[dim]);
      items = Math.min(items * localSizes[dim], Integer.MAX_VALUE);
      range.isValid &= localSizes[dim] <= range.limit(dim) && sizes[dim] % localSizes[dim] == 0;
    }
    range.isValid &= items <= range.maxWorkGroupSize;
    return range;
  }

  private static Range derived(Device device, int... sizes) {
    Range range = sized(device, sizes);
    range.derive(range.maxWorkGroupSize);
    return range;
  }

  private int limit(int dim) { return dim < maxWorkItemSize.length ? maxWorkItemSize[dim] : 1; }

  private int[] divisors(int dim, int most) {
    int size = Math.max(getGlobalSize(dim), 1);
    return IntStream.rangeClosed(1, Math.min(Math.min(size, most), limit(dim)))
        .filter(divisor -> size % divisor == 0)
        .toArray();
  }

  /** The largest product wins, and then the smallest sum. */
  private void derive(int most) {
    isDerived = true;
    Arrays.fill(local, 1);
    int[] heights = divisors(1, most);
    int[] depths = divisors(2, most);
    for (int width : divisors(0, most)) {
      for (int height : heights) {
        for (int depth : depths) {
          long product = (long) width * height * depth;
          boolean isRounder = width + height + depth < local[0] + local[1] + local[2];
          if (product <= most
              && (product > getWorkGroupSize() || (product == getWorkGroupSize() && isRounder))) {
            local[0] = width;
            local[1] = height;
            local[2] = depth;
          }
        }
      }
    }
  }

  /** This range or, if its group was derived and has more items than that, one with a smaller. */
  public Range limitedTo(int most) {
    if (!isDerived || getWorkGroupSize() <= most) return this;
    Range range = sized(device, Arrays.copyOf(global, dims));
    range.derive(most);
    return range;
  }

  static int checked(int dim) {
    if (dim < 0 || dim > 2)
      throw new IllegalArgumentException("dim is " + dim + ", but must be 0, 1 or 2");
    return dim;
  }

  private void setGlobalSize(int dim, int size) {
    if (size < 0) {
      throw new IllegalArgumentException(
          "the global size of dim " + dim + " is " + size + ", but must not be negative");
    }
    global[dim] = size;
  }

  private void setLocalSize(int dim, int size) {
    if (size < 1) {
      throw new IllegalArgumentException(
          "the local size of dim " + dim + " is " + size + ", but must be positive");
    }
    local[dim] = size;
    isDerived = false;
  }

  public int getGlobalSize(int dim) { return checked(dim) < dims ? global[dim] : 1; }
  public int getLocalSize(int dim) { return checked(dim) < dims ? local[dim] : 1; }

  /** A last group that is not full counts. */
  public int getNumGroups(int dim) {
    return (int) (((long) getGlobalSize(dim) + getLocalSize(dim) - 1) / getLocalSize(dim));
  }

  public int getWorkGroupSize() {
    return (int) Math.min(
        (double) getLocalSize(0) * getLocalSize(1) * getLocalSize(2), Integer.MAX_VALUE);
  }

  public Device getDevice() { return device; }

  public int getGlobalSize_0() { return global[0]; }
  public int getGlobalSize_1() { return global[1]; }
  public int getGlobalSize_2() { return global[2]; }
  public void setGlobalSize_0(int size) { setGlobalSize(0, size); }
  public void setGlobalSize_1(int size) { setGlobalSize(1, size); }
  public void setGlobalSize_2(int size) { setGlobalSize(2, size); }
  public int getLocalSize_0() { return local[0]; }
  public int getLocalSize_1() { return local[1]; }
  public int getLocalSize_2() { return local[2]; }
  public void setLocalSize_0(int size) { setLocalSize(0, size); }
  public void setLocalSize_1(int size) { setLocalSize(1, size); }
  public void setLocalSize_2(int size) { setLocalSize(2, size); }

  public int getDims() { return dims; }

  public final void setDims(int dims) {
    if (dims < 1 || dims > 3)
      throw new IllegalArgumentException("dims is " + dims + ", but must be 1, 2 or 3");
    this.dims = dims;
  }

  public boolean isValid() { return isValid; }
  public void setValid(boolean isValid) { this.isValid = isValid; }
  public boolean isLocalIsDerived() { return isDerived; }
  public void setLocalIsDerived(boolean isDerived) { this.isDerived = isDerived; }
  public int getMaxWorkGroupSize() { return maxWorkGroupSize; }
  public void setMaxWorkGroupSize(int size) { maxWorkGroupSize = size; }
  public int[] getMaxWorkItemSize() { return maxWorkItemSize; }
  public void setMaxWorkItemSize(int[] sizes) { maxWorkItemSize = sizes; }

  private String join(int[] sizes) {
    return Arrays.stream(sizes, 0, dims)
        .mapToObj(Integer::toString)
        .collect(Collectors.joining("x"));
  }

  @Override
  public String toString() {
    String sizes =
        "global:" + join(global) + " local:" + (isDerived ? "(derived)" : "") + join(local);
    return dims == 1 ? sizes : dims + "D(" + sizes + ")";
  }
}
