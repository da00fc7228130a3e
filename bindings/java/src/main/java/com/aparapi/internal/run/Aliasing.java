package com.aparapi.internal.run;

import com.aparapi.internal.translate.Slot;
import com.aparapi.internal.translate.Snapshot;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * A device has one copy of an object for each way to reach it, so a written one must have one way.
 */
final class Aliasing {
  /** The last objects that were found to be distinct. */
  private List<Object[]> distinct = Collections.emptyList();

  static boolean areSame(Object[] a, Object[] b) {
    if (a.length != b.length) return false;
    for (int position = 0; position < a.length; ++position) {
      if (a[position] != b[position]) return false;
    }
    return true;
  }

  void forget() { distinct = Collections.emptyList(); }

  void check(Program program, Snapshot snapshot) {
    List<Slot> arrays = program.translation.slots.stream()
                            .filter(slot -> slot.isArray)
                            .collect(Collectors.toList());
    if (arrays.stream().allMatch(Slot::isPlain)) return;
    // Comparing with the last execution's objects is much quicker than hashing them.
    List<Object[]> members = new ArrayList<>();
    members.add(new Object[] {program});
    for (Slot slot : arrays) members.add(slot.members(snapshot));
    boolean isKnown = members.size() == distinct.size();
    for (int position = 0; isKnown && position < members.size(); ++position) {
      isKnown = areSame(members.get(position), distinct.get(position));
    }
    if (isKnown) return;
    for (List<Slot> family :
        arrays.stream().collect(Collectors.groupingBy(Slot::family)).values()) {
      if (family.stream().anyMatch(Slot::isWritten)) checkFamily(family, snapshot);
    }
    distinct = members;
  }

  private static void checkFamily(List<Slot> family, Snapshot snapshot) {
    family.sort((a, b) -> Boolean.compare(b.isWritten(), a.isWritten()));
    Map<Object, Slot> writers = new IdentityHashMap<>();
    for (Slot slot : family) {
      for (Object member : slot.members(snapshot)) {
        if (member == null || (slot.isElements() && Snapshot.length(member) == 0)) continue;
        Slot writer = slot.isWritten() ? writers.putIfAbsent(member, slot) : writers.get(member);
        // Two plain arrays that are the same share their memory.
        if (writer == null || (writer.isPlain() && slot.isPlain())) continue;
        throw new Unsuitable(Unsuitable.Extent.RUN,
            "the kernel writes " + writer.name
                + (writer == slot ? ", which holds the same object twice"
                                  : ", which shares an object with " + slot.name));
      }
    }
  }
}
