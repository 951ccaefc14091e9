package dev.weft.spi;

import dev.weft.Setting;
import java.io.IOException;
import java.util.List;

/**
 * A plugin, found by {@link java.util.ServiceLoader} or given in code. Only {@link #probe} may load native code or
 * touch hardware. Every method may be called from any thread.
 */
public interface TransportProvider {
    /** The newest SPI that this release of Weft offers. */
    int SPI_VERSION = 1;

    /** Returns the name, in lower-case letters and digits. It is also the URI scheme and the prefix of the settings. */
    String name();

    /** Returns the oldest SPI that the plugin runs on. One that needs more than Weft offers is reported, not used. */
    default int requiredSpiVersion() {
        return 1;
    }

    /** Returns whether {@code transports = auto} leaves this transport out unless a URI names it. */
    default boolean isOptIn() {
        return false;
    }

    /** Returns whether it listens only where a URI says so, and never beside another transport's listener. */
    default boolean listensOnlyWhenNamed() {
        return false;
    }

    /** Returns the plugin's settings. */
    default List<Setting<?>> settings() {
        return List.of();
    }

    /**
     * Prepares the transport for one node. It may block briefly, and must not listen.
     *
     * @throws TransportException with the reason that the transport cannot work here, and a remedy
     */
    Transport probe(TransportContext context) throws IOException;

    /**
     * Judges one path. This is a pure function, which also runs on saved descriptions on other machines, so whatever
     * it needs of the host or the settings goes into {@link InterfaceDescription#properties}.
     *
     * @param local a usable interface
     * @param remote from a peer's listener or from {@link InterfaceDescription#addresses}; if its bytes are malformed,
     *     any runtime exception may be thrown
     * @param locality how close the two nodes are
     */
    Reachability reach(InterfaceDescription local, Address remote, Locality locality);

    /** Returns the readable form of an address. If its bytes are malformed, any runtime exception may be thrown. */
    String format(Address address);
}
