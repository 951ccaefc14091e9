package dev.weft.ib.ping;

import dev.weft.verbs.umad.Mad;
import dev.weft.verbs.umad.MadPort;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Answers {@code ibping} clients with this host's name. One thread serves, and any thread may close it. */
public final class IbPingServer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(IbPingServer.class);

    private final MadPort port;
    private final int oui;
    private final byte[] name;

    private IbPingServer(MadPort port, int oui, String host) throws IOException {
        this.port = port;
        this.oui = oui;
        byte[] bytes = host.getBytes(StandardCharsets.UTF_8);
        name = Arrays.copyOf(bytes, Math.min(bytes.length, Mad.VENDOR_DATA_SIZE - 1));
        port.registerVendor(IbPingOptions.PING_CLASS, oui, true);
    }

    /**
     * Opens a local port. Pings queue up from now on, and {@link #serve} answers them.
     *
     * @throws IOException if the library, an active port or the permission is missing, or the port has a server
     */
    public static IbPingServer open(IbPingOptions options) throws IOException {
        MadPort port = MadPort.open(options.adapter(), options.port());
        try {
            String domain = kernelName("domainname");
            return new IbPingServer(
                    port, options.oui(), kernelName("hostname") + (domain.isEmpty() ? "" : "." + domain));
        } catch (IOException e) {
            port.close();
            throw e;
        }
    }

    /** Returns the local port, as {@code adapter:number}. */
    public String localPort() {
        return port.local().toString();
    }

    /** Returns the LID at which clients reach it. */
    public int lid() {
        return port.local().lid();
    }

    /** Returns the port GUID by which clients can resolve it. */
    public long guid() {
        return port.local().guid();
    }

    /**
     * Answers pings until the server is closed or the thread is interrupted.
     *
     * @return how many it answered
     * @throws IOException if the local port fails
     */
    public long serve() throws IOException {
        long answered = 0;
        try {
            while (!Thread.currentThread().isInterrupted()) {
                Optional<MadPort.Received> received = port.receive(Long.MAX_VALUE);
                if (received.isPresent() && answer(received.get())) {
                    answered++;
                }
            }
        } catch (ClosedChannelException e) {
            LOG.debug("Closed after {} answers", answered);
        }
        return answered;
    }

    /** Closes the port. Closing twice is harmless. */
    @Override
    public void close() {
        port.close();
    }

    private boolean answer(MadPort.Received request) throws ClosedChannelException {
        LOG.trace("Received {}", request.mad());
        if (request.isReturned() || !request.mad().isVendorGet(IbPingOptions.PING_CLASS, oui)) {
            return false;
        }
        try {
            port.respond(request, request.mad().vendorResponse(name));
            LOG.debug("Answered LID {}", request.lid());
            return true;
        } catch (ClosedChannelException e) {
            throw e;
        } catch (IOException e) {
            // One client's bad return path must not end the service.
            LOG.warn("Cannot answer LID {}: {}", request.lid(), e.getMessage());
            return false;
        }
    }

    private static String kernelName(String file) throws IOException {
        return new String(Files.readAllBytes(Path.of("/proc/sys/kernel", file)), StandardCharsets.UTF_8).strip();
    }
}
