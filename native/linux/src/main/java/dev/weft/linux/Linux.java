package dev.weft.linux;

import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Says whether the rest of this package can be used. Loading this class loads no native code. */
public final class Linux {
    // The constants in this package differ on other architectures.
    private static final Set<String> ARCHITECTURES = Set.of("amd64", "aarch64");
    private static final @Nullable String PROBLEM = load();

    private Linux() {}

    /** Loads the bindings once, and returns why they cannot be used, or nothing if they can. Any thread. */
    public static Optional<String> problem() {
        return Optional.ofNullable(PROBLEM);
    }

    private static @Nullable String load() {
        String system = System.getProperty("os.name");
        String architecture = System.getProperty("os.arch");
        if (!system.equals("Linux") || !ARCHITECTURES.contains(architecture)) {
            return "it needs Linux on x86-64 or AArch64, and this is " + system + " on " + architecture;
        }
        try {
            Libc.errno();
            return null;
        } catch (Error e) { // JNA reports a mismatched library as a plain Error.
            return "JNA cannot load (" + (e.getCause() == null ? e : e.getCause()) + ")";
        }
    }
}
