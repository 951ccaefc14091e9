package dev.weft.usnic.fabric;

import com.sun.jna.Function;
import com.sun.jna.Memory;
import com.sun.jna.Platform;
import dev.weft.linux.Bindings;
import dev.weft.linux.Libc;
import java.util.LinkedHashMap;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the JVM's signal handlers while libfabric and its dependencies load. The JVM raises null-pointer and
 * stack-overflow errors from SIGSEGV, so a library that takes that signal makes the next one fatal.
 */
final class SignalHandlers {
    private static final Logger LOG = LoggerFactory.getLogger(SignalHandlers.class);
    /** HUP, INT, QUIT, ILL, TRAP, ABRT, BUS, FPE, SEGV, USR2, PIPE, TERM and XFSZ. */
    private static final int[] SIGNALS = {1, 2, 3, 4, 5, 6, 7, 8, 11, 12, 13, 15, 25};

    private final Function sigaction = Bindings.function(Platform.C_LIBRARY_NAME, "sigaction");
    private final Map<Integer, Memory> saved = new LinkedHashMap<>();

    /** Notes the present handlers. */
    SignalHandlers() {
        // Putting handlers back leaves a moment without them, so the known offenders are told to keep off.
        Libc.setenv("IPATH_NO_BACKTRACE", "1", 0);
        Libc.setenv("HFI_NO_BACKTRACE", "1", 0);
        for (int signal : SIGNALS) {
            saved.put(signal, read(signal));
        }
    }

    /** Puts back each handler that has been replaced. */
    void restore() {
        saved.forEach((signal, action) -> {
            // struct sigaction starts with the handler.
            if (read(signal).getLong(0) != action.getLong(0)) {
                sigaction.invokeInt(new Object[] {signal, action, null});
                LOG.debug("Put back the handler of signal {}, which was replaced as libfabric loaded", signal);
            }
        });
    }

    private Memory read(int signal) {
        Memory action = Structs.zeroed();
        sigaction.invokeInt(new Object[] {signal, null, action});
        return action;
    }
}
