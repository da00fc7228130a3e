package com.aparapi.internal.translate;

import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;

/** A kernel in Kiln's language. It serves every instance of its class that it {@link #fits}. */
public final class Translation {
  /** The kernel's parameters, in order. */
  public final List<Slot> slots;
  public final long[] words;
  /** Null unless it is to be shown. */
  public final String listing;
  /** Whether it can tell how work items are grouped. */
  public final boolean needsGroups;
  public final boolean needsDoubles;
  public final long sharedBytes;
  public final long privateBytes;

  private final List<Predicate<Snapshot>> assumptions;
  private final Map<Integer, Site> sites;

  private Translation(Emitter emitter, Inputs inputs) {
    slots = emitter.slots;
    words = emitter.out.words.build().toArray();
    listing = Objects.toString(emitter.out.listing, null);
    needsGroups = emitter.out.needsGroups;
    needsDoubles = emitter.out.needsDoubles;
    sharedBytes = emitter.out.sharedBytes;
    privateBytes = emitter.out.privateBytes;
    sites = emitter.out.sites;
    assumptions = inputs.assumptions;
  }

  /** Throws a {@link Refusal} if the method does what no device can. */
  public static Translation of(Snapshot snapshot, String entry) {
    Lessons lessons = new Lessons(snapshot.kernel.getClass());
    for (int attempts = 1;; ++attempts) {
      Limits.check(attempts, Limits.ATTEMPTS,
          "rounds of finding the sizes of new arrays and where variables point");
      try {
        return attempt(snapshot, Members.entry(snapshot.kernel.getClass(), entry), lessons);
      } catch (Lessons.Restart restart) {
        lessons.hasLearnt = false;
      } catch (ClassCastException | NullPointerException | IndexOutOfBoundsException bug) {
        throw new Refusal("the kernel, for this bug in Kiln: " + bug);
      } catch (StackOverflowError overflow) {
        throw new Refusal("a kernel that nests too deeply for this thread's stack");
      } catch (OutOfMemoryError full) {
        throw new Refusal("a kernel that is too large for this JVM's heap");
      } catch (LinkageError error) {
        throw new Refusal("a kernel that uses a class which does not load: " + error);
      }
    }
  }

  private static Translation attempt(Snapshot snapshot, Method entry, Lessons lessons) {
    Graph graph = new Graph();
    Inputs inputs = new Inputs(graph, lessons, snapshot);
    new Evaluator(graph, inputs, lessons).calls.enter(entry);
    if (lessons.hasLearnt) throw new Lessons.Restart();
    List<Block> blocks = Simplifier.simplify(graph);
    Order.findDominatorsAndLoops(blocks);
    noteAccesses(graph, blocks);
    return new Translation(new Emitter(Structurer.structure(graph, blocks)), inputs);
  }

  private static void noteAccesses(Graph graph, List<Block> blocks) {
    Block exit = blocks.stream()
                     .filter(block -> block.outgoing.isEmpty() && block.failure == null)
                     .findFirst()
                     .orElse(null);
    for (Block block : blocks) {
      for (Node node : block.nodes) {
        Slot slot = node.op.isAccess() ? node.operands[0].slot : null;
        if (slot == null) continue;
        slot.isRead |= node.op != Op.STORE;
        slot.isWritten |= node.op != Op.LOAD;
        slot.isWrittenAtEachId |= node.op == Op.STORE
            && node.operands[1] == graph.global(Op.GLOBAL_ID, DType.S32, 0) && exit != null
            && block.dominates(exit);
      }
    }
  }

  public boolean fits(Snapshot snapshot) {
    for (Predicate<Snapshot> assumption : assumptions) {
      if (!assumption.test(snapshot)) return false;
    }
    return true;
  }

  /** What the JVM would have thrown, for a fault at that instruction. */
  public Throwable exception(int instruction, long value, Snapshot snapshot) {
    return sites.get(instruction).exception(value, snapshot);
  }
}
