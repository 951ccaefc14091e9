package dev.weft.usnic.fabric;

import static dev.weft.usnic.fabric.Abi.*;

import dev.weft.linux.Libc;
import dev.weft.spi.TransportException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;

/** Shares the process's memlock limit among its endpoints. Any thread. */
final class LockedMemory {
    /** Nobody knows how many endpoints will follow, so each takes at most one part in this many of what is left. */
    private static final int PARTS = 4;

    private static final String CAPABILITIES = "CapEff:";
    private static final AtomicLong LOCKED = new AtomicLong();

    private LockedMemory() {}

    /** Returns how many bytes the next endpoint should lock at most. */
    static long share() throws IOException {
        return (limit() - LOCKED.get()) / PARTS;
    }

    /** Counts the bytes of an endpoint that opens, or with a negative number, of one that closes. */
    static void count(long bytes) {
        LOCKED.addAndGet(bytes);
    }

    /** Throws, with a remedy, if {@code result} says that an endpoint of {@code need} bytes met the limit. */
    static void checkLimit(int result, String call, long need, String otherRemedy) throws IOException {
        if (isShortage(result) && limit() != Long.MAX_VALUE) {
            throw new TransportException(
                    call + " failed for an endpoint that locks about " + (need + 1023) / 1024
                            + " KiB, with a memlock limit of " + limit() / 1024 + " KiB for the whole process",
                    "raise the limit (ulimit -l, or LimitMEMLOCK in systemd), or lower usnic.receive-depth and"
                            + " usnic.send-depth"
                            + (otherRemedy.isEmpty() ? "" : "; if that does not help, " + otherRemedy));
        }
    }

    static boolean isShortage(int result) {
        return Math.abs(result) == FI_ENOMEM || Math.abs(result) == FI_EPERM;
    }

    private static long limit() throws IOException {
        return isExempt() ? Long.MAX_VALUE : Libc.softLimit(Libc.RLIMIT_MEMLOCK);
    }

    private static boolean isExempt() {
        try {
            return Files.readAllLines(Path.of("/proc/self/status"), StandardCharsets.ISO_8859_1).stream()
                    .filter(line -> line.startsWith(CAPABILITIES))
                    .mapToLong(line -> Long.parseUnsignedLong(
                            line.substring(CAPABILITIES.length()).strip(), 16))
                    .anyMatch(bits -> (bits & (1L << CAP_IPC_LOCK)) != 0);
        } catch (IOException noProc) {
            return false;
        }
    }
}
