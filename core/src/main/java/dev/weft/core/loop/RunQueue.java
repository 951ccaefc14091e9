package dev.weft.core.loop;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.function.BooleanSupplier;

/** Asks Linux whether threads are waiting for a core. Any thread. */
final class RunQueue {
    /** Reading this initialises the class as a node opens. Later, a full heap could make that fail for good. */
    static final BooleanSupplier IS_CROWDED = RunQueue::isCrowded;

    /** The host's, whatever a container allows, since the count of threads is the host's too. 0 if unknown. */
    private static final int CORES = coresOfHost();

    private RunQueue() {}

    /** Returns whether more threads can run at this moment than there are cores; false if that cannot be known. */
    private static boolean isCrowded() {
        try {
            return CORES > 0 && runnableIn(read("/proc/loadavg")) > CORES;
        } catch (IOException | IllegalArgumentException | IndexOutOfBoundsException | OutOfMemoryError unknown) {
            return false;
        }
    }

    /** Reads the 3 of {@code 0.25 0.19 0.08 3/145 7765}. */
    static int runnableIn(String loadavg) {
        int slash = loadavg.indexOf('/');
        return Integer.parseInt(loadavg, loadavg.lastIndexOf(' ', slash) + 1, slash, 10);
    }

    /** Counts a list such as {@code 0-3,8}. */
    static int coresIn(String list) {
        int count = 0;
        for (String range : list.strip().split(",", -1)) {
            String[] ends = range.split("-", -1);
            count += Integer.parseInt(ends[ends.length - 1]) - Integer.parseInt(ends[0]) + 1;
        }
        return count;
    }

    private static int coresOfHost() {
        try {
            return coresIn(read("/sys/devices/system/cpu/online"));
        } catch (IOException | IllegalArgumentException unknown) {
            return 0;
        }
    }

    private static String read(String file) throws IOException {
        try (InputStream in = new FileInputStream(file)) {
            byte[] line = new byte[128];
            return new String(line, 0, Math.max(0, in.read(line)), StandardCharsets.US_ASCII);
        }
    }
}
