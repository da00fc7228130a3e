package com.aparapi.internal.run;

import com.aparapi.Config;
import com.aparapi.Kernel;
import com.aparapi.exception.AparapiJNIException;
import com.aparapi.internal.kernel.KernelRunner;
import com.aparapi.internal.translate.Refusal;
import com.aparapi.internal.translate.Snapshot;
import com.aparapi.internal.translate.Translation;
import java.lang.ref.WeakReference;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** A translation that the engine has taken. They are kept for each class of kernel. */
public final class Program {
  private static final int MOST_FOR_A_CLASS = 64;
  private static volatile ClassValue<List<Program>> programs = newCache();

  public final Translation translation;
  final String entry;
  final long handle;
  /** The devices and groups for which it has been compiled. */
  final Set<Object> compiled = ConcurrentHashMap.newKeySet();
  private final WeakReference<Kernel> maker;

  private Program(Snapshot snapshot, String entry) {
    this.entry = entry;
    maker = new WeakReference<>(snapshot.kernel);
    String name = snapshot.kernel.getClass().getName() + "." + entry;
    try {
      translation = Translation.of(snapshot, entry);
      if (Config.enableShowGeneratedOpenCL) System.out.print(name + ":\n" + translation.listing);
      handle = Engine.createKernel(name.getBytes(StandardCharsets.UTF_8), translation.words);
    } catch (Refusal | AparapiJNIException refusal) {
      throw new Unsuitable(Unsuitable.Extent.CLASS, refusal.getMessage());
    }
    Keeper.releaseDropped();
    Keeper.watch(this, handle, Engine::releaseKernel);
    Log.detail("translated " + name);
  }

  private static ClassValue<List<Program>> newCache() {
    return new ClassValue<List<Program>>() {
      @Override
      protected List<Program> computeValue(Class<?> kernelClass) {
        return new CopyOnWriteArrayList<>();
      }
    };
  }

  public static void forgetAll() { programs = newCache(); }

  public static Program of(Snapshot snapshot, String entry) {
    List<Program> known = programs.get(snapshot.kernel.getClass());
    for (Program program : known) {
      if (KernelRunner.BINARY_CACHING_DISABLED && program.maker.get() != snapshot.kernel) continue;
      if (program.entry.equals(entry) && program.translation.fits(snapshot)) return program;
    }
    Program program = new Program(snapshot, entry);
    known.add(0, program);
    if (known.size() > MOST_FOR_A_CLASS) known.remove(MOST_FOR_A_CLASS);
    return program;
  }
}
