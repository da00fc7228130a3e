package com.aparapi.internal.run;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;

/** Makes a folder whose files no other user can change or swap. */
final class PrivateFolder {
  private static final int OTHERS_WRITE = 0022;
  /** Only its owner can rename what is in such a folder. */
  private static final int STICKY = 01000;

  private PrivateFolder() {}

  static Path createIn(String parent) throws IOException {
    // A JVM that knows no home folder calls it "?".
    if (!Paths.get(parent).isAbsolute())
      throw new IOException("that path depends on the working directory");
    Path folder = Files.createTempDirectory(Paths.get(parent).toRealPath(), "kiln");
    try {
      if (folder.getFileSystem().supportedFileAttributeViews().contains("unix")) check(folder);
      return folder;
    } catch (IOException unsafe) {
      Files.delete(folder);
      throw unsafe;
    }
  }

  private static void check(Path folder) throws IOException {
    for (Path above = folder; above != null; above = above.getParent()) {
      int owner = ownerOf(above);
      int mode = (Integer) Files.getAttribute(above, "unix:mode");
      // In a user namespace, the system's folders do not seem to be root's.
      if (owner != 0 && owner != ownerOf(folder) && owner != ownerOf(folder.getRoot()))
        throw new IOException(above + " belongs to another user");
      if ((mode & OTHERS_WRITE) != 0 && (mode & STICKY) == 0)
        throw new IOException("other users can write " + above + ", and it is not sticky");
    }
  }

  private static int ownerOf(Path path) throws IOException {
    return (Integer) Files.getAttribute(path, "unix:uid");
  }
}
