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
     * Returns the files under {@link Host#root} that the plugin reads to describe its interfaces, for {@link
     * dev.weft.Node#saveHost}. Each is a glob for every level, such as {@code sys/class/tty/ttyS?/{type,irq}}.
     */
    default List<String> hostFiles() {
        return List.of();
    }

    /**
     * Prepares the transport for one node. It may block briefly, and must not listen.
     *
     * @throws TransportException with the reason that the transport cannot work here, and a remedy
     */
    Transport probe(TransportContext context) throws IOException;

    /**
     * Judges one path. This sends nothing, and also runs on saved descriptions on other machines, so whatever it needs
     * of the host or the settings goes into {@link InterfaceDescription#properties}. Only an {@linkplain
     * InterfaceDescription#attachment attachment} tells it that it may ask the running kernel.
     *
     * @param local a usable interface
     * @param remote from a peer's listener or from {@link InterfaceDescription#addresses}; if its bytes are malformed,
     *     any runtime exception may be thrown
     * @param locality how close the two nodes are
     */
    Reachability reach(InterfaceDescription local, Address remote, Locality locality);

    /**
     * Returns what judges this transport's paths for one plan. By default that is {@link #reach}, for every usable
     * interface. A plugin whose hosts may have hundreds of interfaces looks up the few that matter instead. This is
     * called for each connect, also on workers, and must not block.
     *
     * @param interfaces all that a live or a saved node has of this transport, usable or not; the list never changes
     */
    default PathFinder pathFinder(List<InterfaceDescription> interfaces) {
        List<InterfaceDescription> usable =
                interfaces.stream().filter(InterfaceDescription::isUsable).toList();
        return (remote, locality) -> usable.stream()
                .map(local -> new PathFinder.Verdict(local, reach(local, remote, locality)))
                .toList();
    }

    /** Returns the readable form of an address. If its bytes are malformed, any runtime exception may be thrown. */
    String format(Address address);
}
