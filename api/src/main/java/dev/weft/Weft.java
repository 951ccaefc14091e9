package dev.weft;

import dev.weft.spi.NodeFactory;
import java.util.ServiceLoader;

/** The entry point. Its methods may be called from any thread. */
public final class Weft {
    private Weft() {}

    /**
     * Opens a node with the settings from {@code weft.conf}, the environment and system properties.
     *
     * @throws SettingsException if a setting is unknown or has a bad value
     */
    public static Node open() {
        return builder().open();
    }

    /** Returns a new builder, for settings and plugins given in code. */
    public static NodeBuilder builder() {
        return ServiceLoader.load(NodeFactory.class, Weft.class.getClassLoader())
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("weft-core was not found. Add dev.weft:weft-core to"
                        + " the class path or module path; in a fat jar, merge the files under META-INF/services."))
                .newBuilder();
    }
}
