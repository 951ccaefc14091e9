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

    /** Returns what to do about the {@link #problem}. Any thread. */
    public static String remedy() {
        return isSupported()
                ? "start Java with -Djna.tmpdir=FOLDER, for a folder that is writable and not mounted noexec"
                : "use tcp on this host";
    }

    private static boolean isSupported() {
        return System.getProperty("os.name").equals("Linux") && ARCHITECTURES.contains(System.getProperty("os.arch"));
    }

    private static @Nullable String load() {
        if (!isSupported()) {
            return "it needs Linux on x86-64 or AArch64, and this is " + System.getProperty("os.name") + " on "
                    + System.getProperty("os.arch");
        }
        try (UnpackFolder folder = new UnpackFolder()) {
            try {
                Libc.errno();
                return null;
            } catch (Error e) { // JNA reports a mismatched library as a plain Error, on several lines.
                String cause = String.valueOf((e.getCause() == null ? e : e.getCause()).getMessage());
                return folder.whyMissing()
                        .map(why -> "JNA cannot load, for want of a folder to unpack its library in (" + why + ")")
                        .orElse("JNA cannot load ("
                                + cause.strip().lines().findFirst().orElse("") + ")");
            }
        }
    }
}
