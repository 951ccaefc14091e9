package dev.weft.core.plugin;

import dev.weft.Block;
import dev.weft.NodeDescription;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportProvider;
import java.io.IOException;
import java.nio.file.Path;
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
    default NodeDescription describe(String named, long askedNanos) {
        return read(named, askedNanos).describe(named);
    }

    /** Returns a reading that began after {@code askedNanos} and covers the transport {@code named}, if that is enabled or has been probed. It may block. */
    Inventory read(String named, long askedNanos);

    /**
     * Returns the latest reading, if it covers the transport {@code named} and the host has not been seen to change since.
     * It does not block, and has the host watched for some minutes.
     */
    Optional<Inventory> cached(String named);

    /** Returns the latest reading, however old. There must have been one. */
    Inventory latest();

    /** See {@link dev.weft.Node#saveHost}. */
    void saveHost(Path folder) throws IOException;

    /** Says that a path has failed, so that the host is read again soon. It does not block. */
    void doubt();

    /** Watches the host, and runs {@code onChange} after each reading that differs. It must not block. */
    void subscribe(Runnable onChange);

    /** Undoes {@link #subscribe}. */
    void unsubscribe(Runnable onChange);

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

    /** See {@link dev.weft.Node#allocate}. */
    Block allocate(long size);

    /** Closes every transport that was probed. */
    @Override
    void close();
}
