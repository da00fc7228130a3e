package com.aparapi.internal.run;

import com.aparapi.Config;
import com.aparapi.ProfileInfo;
import java.util.ArrayList;
import java.util.List;

/** One kernel's transfers and launches since its last execution began. */
public final class Events {
  private static final int MOST = 1 << 16;

  private List<ProfileInfo> events = new ArrayList<>();

  /** For one that ends now. */
  void add(String label, ProfileInfo.TYPE type, long start) {
    ProfileInfo event = new ProfileInfo(label, type, start);
    if (events.size() < MOST) events.add(event);
    if (Config.enableVerboseJNI) System.err.println(event);
    if (Config.enableProfilingCSV)
      System.out.println(type + ",\"" + label + "\"," + start + "," + event.getEnd());
  }

  public List<ProfileInfo> toList() { return new ArrayList<>(events); }
  public void forget() { events = new ArrayList<>(); }
}
