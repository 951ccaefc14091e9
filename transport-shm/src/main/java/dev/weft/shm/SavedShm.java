package dev.weft.shm;

import dev.weft.spi.Address;
import dev.weft.spi.Host;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Port;
import dev.weft.spi.PortContext;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportException;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;

/** The shared folder of a saved host, which can be described and not opened. */
record SavedShm(Host host, Path directory) implements Transport {
    static String nameOf(Path directory) {
        return "shm.folder." + directory;
    }

    static String text(ShmAddress address) {
        return HexFormat.of().formatHex(address.encode().bytes());
    }

    @Override
    public List<InterfaceDescription> interfaces() throws TransportException {
        String text = host.savedAnswer(nameOf(directory))
                .orElseThrow(() -> new TransportException(
                        "the saved host says nothing of " + directory, "save it with weft info --save"));
        try {
            Address saved = new Address(ShmAddress.DEVICE, HexFormat.of().parseHex(text));
            return List.of(ShmTransport.describe(directory, ShmAddress.decode(saved)));
        } catch (IllegalArgumentException e) {
            throw new TransportException(
                    "the saved answer " + nameOf(directory) + " is malformed", "save the host again", e);
        }
    }

    @Override
    public Port open(PortContext context) throws TransportException {
        throw new TransportException("a saved host has no memory to share", "unset host.root");
    }
}
