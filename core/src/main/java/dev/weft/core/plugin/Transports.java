package dev.weft.core.plugin;

import dev.weft.NodeDescription;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportProvider;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** A node's plugins, probed and filtered by its settings. Any thread may use it. */
public interface Transports extends AutoCloseable {
    /**
     * Reads the host again, so it may block briefly. Interfaces that the {@code interfaces} setting excludes are marked
     * unusable, with that reason. It never throws because of a plugin.
     *
     * @param named the scheme of the URI in use, or an empty text; under {@code transports = auto} it enables that
     *     transport in the result even if it is opt-in
     */
    default NodeDescription describe(String named) {
        return describe(named, System.nanoTime());
    }

    /**
     * Like {@link #describe(String)}, but shares any reading that began after {@code askedNanos}, a value of {@link
     * System#nanoTime}.
     */
    NodeDescription describe(String named, long askedNanos);

    /**
     * Returns the interfaces of {@link #transport}, unfiltered, from a reading that began after {@code askedNanos}. It
     * may block briefly, and throws as that method does, or with the reason that there are no interfaces.
     */
    List<InterfaceDescription> interfaces(String name, long askedNanos) throws IOException;

    /** Returns why {@code interfaces} leaves out that network device, if it does. Only a CIDR makes it read the host. */
    Optional<String> whyExcluded(String device);

    /** Returns whether {@code interfaces} names what to use, rather than being empty or only excluding. */
    boolean namesInterfaces();

    /** Returns the plugin of that name, enabled or not, without probing it. */
    Optional<TransportProvider> provider(String name);

    /**
     * Returns the transport of that name, unfiltered. One that is not enabled is probed on the first call, which may
     * block; later calls do not.
     *
     * @throws dev.weft.WeftException with {@code BAD_ADDRESS} if there is no such plugin, listing those found
     * @throws IOException with the reason that its probe failed
     */
    Transport transport(String name) throws IOException;

    /** Closes every transport that was probed. */
    @Override
    void close();
}
