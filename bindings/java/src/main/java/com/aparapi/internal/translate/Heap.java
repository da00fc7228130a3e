package com.aparapi.internal.translate;

import com.aparapi.Kernel;
import com.aparapi.internal.translate.Block.Edge;
import com.aparapi.internal.translate.Slot.Kind;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiFunction;
import java.util.function.Function;

/** Translates the use of fields, arrays and references into accesses to flat arrays. */
final class Heap {
  private static final int MOST_NAMED = 10;

  final Scratch scratch;

  private final Graph graph;
  private final Inputs inputs;
  private final Lessons lessons;
  private final List<Region> singles = new ArrayList<>();
  private final Map<Region, Region> canonical = new HashMap<>();
  private final Set<String> nullFields = new TreeSet<>();

  Heap(Graph graph, Inputs inputs, Lessons lessons) {
    this.graph = graph;
    this.inputs = inputs;
    this.lessons = lessons;
    this.scratch = new Scratch(graph, inputs);
    singles.add(lessons.regions.kernel);
  }

  Reference single(Region region) { return new Reference(graph, region, graph.integer(0)); }

  Node pass() { return inputs.scalar(Kind.PASS, lessons.regions.kernel, null, DType.S32); }

  /** Does the work in each region where the reference may be, and merges the results. */
  private Operand split(Operand operand, BiFunction<Region, Node, Operand> work) {
    Reference reference = Reference.from(operand);
    Function<Region, Operand> visit =
        region -> work.apply(region, region.isPlural ? reference.ordinal : graph.integer(0));
    Iterator<Region> regions = reference.regions.iterator();
    if (reference.regions.size() == 1) return visit.apply(regions.next());
    Join join = new Join(graph);
    for (Edge rest = graph.jump(); graph.enter(rest);) {
      Region region = regions.next();
      Edge[] edges = graph.branch(regions.hasNext()
              ? graph.apply(Op.EQUAL, reference.tag, graph.integer(region.id))
              : graph.truth(true));
      rest = edges[1];
      if (!graph.enter(edges[0])) continue;
      try {
        Operand result = visit.apply(region);
        join.add(graph.jump(), result);
      } catch (Graph.DeadEnd end) {
        // The other regions go on.
      }
    }
    return join.result();
  }

  /** The same, for work that throws if the reference is null. */
  Operand dereference(Operand reference, BiFunction<Region, Node, Operand> work) {
    return split(reference, (region, ordinal) -> {
      if (region.isNull()) throw graph.fail(NullPointerException.class, describeNulls());
      graph.check(new Site(graph.place, NullPointerException.class, region + " is null"),
          isPresent(region, ordinal));
      return work.apply(region, ordinal);
    });
  }

  private String describeNulls() {
    Object[] names = nullFields.stream().limit(MOST_NAMED).toArray();
    return names.length == 0 ? null : "these fields are null: " + Arrays.toString(names);
  }

  private Node isPresent(Region region, Node ordinal) {
    if (region.isNull()) return graph.truth(false);
    if (!region.isPlural || region.scratch != null
        || !inputs.ask(snapshot -> snapshot.hasNulls(region), "nulls", region)) {
      return graph.truth(true);
    }
    Node flags = inputs.array(Kind.PRESENCE, region, null, DType.S32);
    return graph.apply(Op.NOT_EQUAL, access(Op.LOAD, region, flags, ordinal), graph.integer(0));
  }

  Node isNull(Operand reference) { return graph.not((Node) split(reference, this::isPresent)); }

  Node areSame(Operand a, Operand b) {
    return (Node) split(a, (left, i) -> split(b, (right, j) -> {
      if (left.isNull()) return graph.not(isPresent(right, j));
      if (right.isNull()) return graph.not(isPresent(left, i));
      if (left == right
          && (left.scratch != null
              || !inputs.ask(snapshot -> snapshot.hasRepeats(left), "repeats", left))) {
        return graph.apply(Op.EQUAL, i, j);
      }
      if (left.scratch != null || right.scratch != null) return graph.truth(false);
      if (!left.isPlural && !right.isPlural) {
        return graph.truth(inputs.ask(
            snapshot -> snapshot.member(left) == snapshot.member(right), "same", left, right));
      }
      throw new Refusal("a comparison of the references " + left + " and " + right);
    }));
  }

  /** Those of its members that are not null. */
  Set<Class<?>> classes(Region region) {
    return inputs.ask(snapshot -> snapshot.classes(region), "classes", region);
  }

  Node isInstance(Operand reference, Class<?> type) {
    return (Node) split(reference, (region, ordinal) -> {
      if (type.isAssignableFrom(region.type)) return isPresent(region, ordinal);
      long count = classes(region).stream().filter(type::isAssignableFrom).count();
      if (count == 0) return graph.truth(false);
      if (count == classes(region).size()) return isPresent(region, ordinal);
      throw new Refusal("a test of the class of " + region + ", which has several,");
    });
  }

  void checkCast(Operand reference, Class<?> type) {
    for (Region region : Reference.from(reference).regions) {
      if (!region.isNull() && !type.isAssignableFrom(region.type)
          && (region.scratch != null
              || !classes(region).stream().allMatch(type::isAssignableFrom))) {
        throw new Refusal("a cast of " + region + " to " + type.getName() + " that may fail");
      }
    }
  }

  Operand getField(Operand owner, Field field) {
    if (field.isAnnotationPresent(Kernel.NoCL.class)) {
      throw new Refusal("the use of the @NoCL field " + field.getName());
    }
    return dereference(owner, (region, ordinal) -> {
      if (!field.getType().isPrimitive()) return referenceTo(region.field(field), ordinal);
      DType type = DType.of(field.getType()).widened();
      if (Modifier.isStatic(field.getModifiers()) && Modifier.isFinal(field.getModifiers())) {
        return inputs.constant(new Slot(Kind.FIELD, region, field, type, false));
      }
      if (!region.isPlural && !lessons.assigned.contains(field)) {
        return inputs.scalar(Kind.FIELD, region, field, type);
      }
      return access(Op.LOAD, region, inputs.array(Kind.FIELD, region, field, type), ordinal);
    });
  }

  void putField(Operand owner, Field field, Operand value) {
    dereference(owner, (region, ordinal) -> {
      if (region.isKernel() || !(value instanceof Node) || Modifier.isFinal(field.getModifiers())) {
        throw new Refusal("an assignment to the field " + region.nameOf(field));
      }
      lessons.hasLearnt |= lessons.assigned.add(field);
      Node column = inputs.array(Kind.FIELD, region, field, ((Node) value).type);
      access(Op.STORE, region, column, ordinal, (Node) value);
      return null;
    });
  }

  private Reference referenceTo(Region region, Node ordinal) {
    if (region.isPlural) return new Reference(graph, region, ordinal);
    return single(canonical.computeIfAbsent(region, this::firstPathTo));
  }

  /** Two paths to one object must be one region, or else it would have two copies. */
  private Region firstPathTo(Region region) {
    if (region.scratch != null && Space.of(region.field) == Space.PRIVATE) return region;
    if (inputs.ask(snapshot -> snapshot.hasNulls(region), "nulls", region)) {
      nullFields.add(region.toString());
      return lessons.regions.nothing;
    }
    // Plain arrays may share a buffer instead, which needs no other translation.
    if (region.scratch != null
        || (region.type.isArray() && region.type.getComponentType().isPrimitive())) {
      return region;
    }
    List<Region> earlier = new ArrayList<>(singles);
    Region first = inputs.ask(snapshot
        -> earlier.stream()
               .filter(other -> snapshot.member(other) == snapshot.member(region))
               .findFirst()
               .orElse(region),
        "first", region);
    if (first == region) singles.add(region);
    return first;
  }

  Node enumOrdinal(Operand constant) {
    return (Node) dereference(constant,
        (region, ordinal)
            -> region.isPlural ? access(Op.LOAD, region,
                   inputs.array(Kind.ENUM_ORDINAL, region, null, DType.S32), ordinal)
                               : inputs.scalar(Kind.ENUM_ORDINAL, region, null, DType.S32));
  }

  /** On an AtomicInteger. */
  Node atomic(Op op, Operand target, Node... values) {
    return (Node) dereference(target, (region, ordinal) -> {
      Node memory = region.scratch != null ? scratch.memory(region)
                                           : inputs.array(Kind.ATOMIC, region, null, DType.S32);
      return access(op, region, memory, ordinal, values);
    });
  }

  Node length(Operand array) { return (Node) dereference(array, this::length); }

  private boolean isRagged(Region region) {
    return region.isPlural && region.scratch == null
        && inputs.ask(snapshot -> snapshot.lengthOf(region) < 0, "ragged", region);
  }

  private Node length(Region region, Node ordinal) {
    if (region.scratch != null) return graph.integer(scratch.length(region));
    if (!isRagged(region)) return inputs.scalar(Kind.LENGTH, region, null, DType.S32);
    Node next = graph.apply(Op.ADD, ordinal, graph.integer(1));
    return graph.apply(Op.SUBTRACT, start(region, next), start(region, ordinal));
  }

  private Node start(Region region, Node ordinal) {
    if (!isRagged(region)) return graph.apply(Op.MULTIPLY, ordinal, length(region, ordinal));
    return access(Op.LOAD, region, inputs.array(Kind.STARTS, region, null, DType.S32), ordinal);
  }

  /** Checks an index, and gives its position among the elements of the whole region. */
  private Node position(Region region, Node ordinal, Node index) {
    Node length = graph.bitCast(length(region, ordinal), DType.U32);
    graph.check(new Site(graph.place, region),
        graph.apply(Op.LESS, graph.bitCast(index, DType.U32), length), index);
    return graph.apply(Op.ADD, start(region, ordinal), index);
  }

  Operand referenceAt(Operand array, Node index) {
    return dereference(array,
        (region, ordinal) -> referenceTo(region.elements(), position(region, ordinal, index)));
  }

  /** A load, a store or an atomic on an array of primitives. */
  Node element(Op op, Operand array, Node index, Node... values) {
    return (Node) dereference(array, (region, ordinal) -> {
      Node memory = region.scratch != null
          ? scratch.memory(region)
          : inputs.array(Kind.ELEMENTS, region, null, elementType(region));
      // The engine checks the ends of the whole memory, but has no empty scratch arrays.
      boolean needsCheck =
          region.isPlural || (region.scratch != null && scratch.length(region) == 0);
      Node position = needsCheck ? position(region, ordinal, index) : index;
      Node[] narrowed =
          Arrays.stream(values).map(x -> asElement(x, memory.type)).toArray(Node[] ::new);
      Node result = access(op, region, memory, position, narrowed);
      return op == Op.STORE ? null : graph.cast(result, memory.type.widened());
    });
  }

  private Node asElement(Node x, DType type) {
    boolean isBoolean = type == DType.of(boolean.class);
    return graph.cast(isBoolean ? graph.apply(Op.AND, x, graph.integer(1)) : x, type);
  }

  private DType elementType(Region region) {
    if (region.type.isArray()) return DType.of(region.type.getComponentType());
    // It was cast from Object, so all its members have one class.
    if (classes(region).isEmpty())
      throw graph.fail(NullPointerException.class, region + " is null");
    return DType.of(classes(region).iterator().next().getComponentType());
  }

  private Node access(Op op, Region region, Node memory, Node position, Node... values) {
    Node[] operands = new Node[2 + values.length];
    operands[0] = memory;
    operands[1] = position;
    System.arraycopy(values, 0, operands, 2, values.length);
    return graph.effect(op, memory.type, new Site(graph.place, region), operands);
  }
}
