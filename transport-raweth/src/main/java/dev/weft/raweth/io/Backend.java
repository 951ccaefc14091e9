package dev.weft.raweth.io;

import dev.weft.raweth.frame.Ethernet;
import dev.weft.spi.NetworkDevice;
import dev.weft.spi.TransportException;
import java.io.IOException;
import java.util.Optional;

/** One way to reach the wire. Any thread may use it; its methods may block briefly. */
public interface Backend {
    /** What to do about a refusal that a missing CAP_NET_RAW explains. */
    String GRANT_CAP_NET_RAW = "run as root, or grant it: AmbientCapabilities=CAP_NET_RAW in a systemd unit,"
            + " --cap-add NET_RAW for a container, or 'setpriv --reuid USER --inh-caps +net_raw --ambient-caps +net_raw"
            + " COMMAND' as root";

    /** Returns whether rules can match {@link dev.weft.raweth.flow.Field#FIRST_WORD}. */
    boolean matchesPayload();

    /** Throws, with a remedy, unless this back end can use an Ethernet device. */
    void check(NetworkDevice device) throws TransportException;

    /** Opens a socket without rules, which the caller closes. This can take tens of milliseconds. */
    FrameSocket open(SocketRequest request) throws IOException;

    /** Returns why a device cannot carry frames on any back end, if so. */
    static Optional<String> whyUnusable(NetworkDevice device) {
        if (device.linkType() != NetworkDevice.LinkType.ETHERNET) {
            return Optional.of("it is not an Ethernet device");
        }
        try {
            Ethernet.parseMac(device.hardwareAddress());
        } catch (IllegalArgumentException e) {
            return Optional.of("it has no MAC address");
        }
        return device.whyUnusable();
    }
}
