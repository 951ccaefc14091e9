package dev.weft.usnic;

import dev.weft.Settings;
import dev.weft.usnic.fabric.Libfabric;
import dev.weft.usnic.fabric.UsnicExtensions;
import dev.weft.usnic.transport.UsnicSettings;
import java.io.IOException;
import java.util.List;

/** Asks libfabric's {@code usnic} provider about its devices. Any thread; the first call loads the library. */
public final class UsnicDevices {
    private UsnicDevices() {}

    /**
     * Returns every device that the system's libfabric offers, in the order of their numbers; none if the provider is
     * there but finds no device.
     *
     * @throws TransportException if the library cannot be loaded or has no {@code usnic} provider, with a remedy
     */
    public static List<UsnicDevice> list() throws IOException {
        return list(Libfabric.SYSTEM_LIBRARY);
    }

    /** Like {@link #list()}, with the libfabric that a node's setting {@code usnic.library} names. */
    public static List<UsnicDevice> list(Settings settings) throws IOException {
        return list(settings.get(UsnicSettings.LIBRARY));
    }

    private static List<UsnicDevice> list(String library) throws IOException {
        Libfabric libfabric = Libfabric.load(library);
        libfabric.requireProvider(Libfabric.USNIC);
        return UsnicExtensions.devices(libfabric);
    }
}
