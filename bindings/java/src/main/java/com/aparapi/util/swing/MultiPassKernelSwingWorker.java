package com.aparapi.util.swing;

import com.aparapi.Kernel;
import javax.swing.SwingUtilities;
import javax.swing.SwingWorker;
import javax.swing.Timer;

/** Runs a kernel's passes in the background, and reports its progress on Swing's thread. */
public abstract class MultiPassKernelSwingWorker extends SwingWorker<Void, Void> {
  public static final int DEFAULT_POLL_INTERVAL = 50;

  private final Kernel kernel;
  private final Timer timer = new Timer(DEFAULT_POLL_INTERVAL, null);

  protected MultiPassKernelSwingWorker(Kernel kernel) { this.kernel = kernel; }

  /** It calls the kernel's `execute`, in the background. */
  protected abstract void executeKernel(Kernel kernel);

  /** It gets the values of {@link Kernel#getCurrentPass}. */
  protected abstract void updatePassId(int pass);

  protected int getPollIntervalMillis() { return DEFAULT_POLL_INTERVAL; }

  public Kernel getKernel() { return kernel; }

  /** The pass that is under way is finished. */
  public void cancelExecution() { kernel.cancelMultiPass(); }

  @Override
  protected final Void doInBackground() {
    Runnable poll = () -> updatePassId(kernel.getCurrentPass());
    timer.addActionListener(event -> poll.run());
    timer.setDelay(getPollIntervalMillis());
    timer.start();
    try {
      executeKernel(kernel);
    } finally {
      timer.stop();
      SwingUtilities.invokeLater(poll);
    }
    return null;
  }
}
