package com.aparapi.opencl;

import com.aparapi.ProfileInfo;
import java.util.ArrayList;
import java.util.List;

/**
 * The parent of a class that implements a bound interface T in Java. Its arrays never leave the
 * JVM, so there is nothing to move, free or time.
 */
public class OpenCLAdapter<T> implements OpenCL<T> {
  public OpenCLAdapter() {}

  @SuppressWarnings("unchecked")
  private T self() {
    return (T) this;
  }

  public List<ProfileInfo> getProfileInfo() { return new ArrayList<>(); }
  public T dispose() { return self(); }
  public T begin() { return self(); }
  public T end() { return self(); }
  public T put(boolean[] array) { return self(); }
  public T put(byte[] array) { return self(); }
  public T put(char[] array) { return self(); }
  public T put(short[] array) { return self(); }
  public T put(int[] array) { return self(); }
  public T put(float[] array) { return self(); }
  public T put(double[] array) { return self(); }
  public T get(boolean[] array) { return self(); }
  public T get(byte[] array) { return self(); }
  public T get(char[] array) { return self(); }
  public T get(short[] array) { return self(); }
  public T get(int[] array) { return self(); }
  public T get(float[] array) { return self(); }
  public T get(double[] array) { return self(); }
}
