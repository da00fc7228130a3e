package com.aparapi.internal.translate;

import java.util.Collections;
import java.util.Set;

/** A Java reference: a member of one of a few regions. */
final class Reference implements Operand {
  final Set<Region> regions;
  /** The id of the region that it is in. */
  final Node tag;
  /** Its position among that region's members. */
  final Node ordinal;

  Reference(Set<Region> regions, Node tag, Node ordinal) {
    this.regions = regions;
    this.tag = tag;
    this.ordinal = ordinal;
  }

  Reference(Graph graph, Region region, Node ordinal) {
    this(Collections.singleton(region), graph.integer(region.id), ordinal);
  }

  static Reference from(Operand operand) {
    if (operand instanceof Reference) return (Reference) operand;
    throw new Refusal("the use of a " + ((Literal) operand).type.getName());
  }
}
