package dev.weft.ib.ping;

import dev.weft.spi.PeerText;
import dev.weft.verbs.umad.Mad;
import dev.weft.verbs.umad.MadPort;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Optional;
import java.util.Random;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Pings {@code ibping} servers. For one thread at a time, but any thread may {@link #close} it, which makes a waiting
 * call throw {@link java.nio.channels.ClosedChannelException}. An interrupt also ends the wait.
 */
public final class IbPingClient implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(IbPingClient.class);
    private static final int ATTEMPTS = 3;

    private final MadPort port;
    private final IbPingOptions options;
    private final int pingAgent;
    private final int administratorAgent;
    private int transaction = new Random().nextInt();

    private record Answer(Mad mad, long roundTripNanos) {}

    private IbPingClient(MadPort port, IbPingOptions options) throws IOException {
        this.port = port;
        this.options = options;
        administratorAgent = port.registerAdministratorClient();
        pingAgent = port.registerVendor(IbPingOptions.PING_CLASS, options.oui(), false);
    }

    /**
     * Opens a local port.
     *
     * @throws IOException if the library, an active port or the permission is missing; it says which
     */
    public static IbPingClient open(IbPingOptions options) throws IOException {
        MadPort port = MadPort.open(options.adapter(), options.port());
        try {
            return new IbPingClient(port, options);
        } catch (IOException e) {
            port.close();
            throw e;
        }
    }

    /** Returns the local port, as {@code adapter:number}. */
    public String localPort() {
        return port.local().toString();
    }

    /**
     * Asks the subnet administrator for the path to the port with this GUID.
     *
     * @throws IOException if it does not answer, or knows no such path
     */
    public Destination resolve(long guid) throws IOException {
        int managerLid = options.managerLid() == 0 ? port.local().managerLid() : options.managerLid();
        String failure = "cannot resolve GUID 0x%016x: the subnet administrator at LID %d ".formatted(guid, managerLid);
        Mad path = exchange(
                        administratorAgent,
                        managerLid,
                        port.local().managerServiceLevel(),
                        Mad.pathQuery(port.local(), guid))
                .orElseThrow(() -> new IOException(failure + "does not answer"))
                .mad();
        if (path.status() != 0 || path.pathLid() == 0 || path.pathLid() > Destination.MAX_LID) {
            throw new IOException(failure + "knows no path to it (status 0x%04x). ".formatted(path.status())
                    + "Remedy: give the GUID of a port, not of a node, as ibstat shows it");
        }
        return new Destination(path.pathLid(), path.pathServiceLevel());
    }

    /**
     * Sends one ping, up to three times, and waits for its answer.
     *
     * @return nothing if no server answered
     * @throws IOException if the local port fails
     */
    public Optional<Pong> ping(Destination destination) throws IOException {
        Mad request = Mad.vendorGet(IbPingOptions.PING_CLASS, options.oui());
        // A port on which no server runs may answer with an error status.
        return exchange(pingAgent, destination.lid(), destination.serviceLevel(), request)
                .filter(answer -> answer.mad().status() == 0)
                .map(answer -> new Pong(hostName(answer.mad().vendorData()), answer.roundTripNanos()));
    }

    /** Closes the port. Closing twice is harmless. */
    @Override
    public void close() {
        port.close();
    }

    private Optional<Answer> exchange(int agent, int lid, int serviceLevel, Mad request) throws IOException {
        for (int attempt = 1; attempt <= ATTEMPTS; attempt++) {
            // Each attempt has its own number, so that a late answer cannot pass for a quick one.
            request.setTransaction(++transaction);
            LOG.trace("Sending {}", request);
            long start = System.nanoTime();
            port.request(
                    agent, lid, serviceLevel, request, (int) options.timeout().toMillis());
            Optional<Answer> answer = awaitAnswer(start);
            if (answer.isPresent()) {
                LOG.debug(
                        "LID {} answered attempt {} with status {}",
                        lid,
                        attempt,
                        answer.get().mad().status());
                LOG.trace("Received {}", answer.get().mad());
                return answer;
            }
            LOG.debug("LID {} did not answer attempt {}", lid, attempt);
        }
        return Optional.empty();
    }

    private Optional<Answer> awaitAnswer(long start) throws IOException {
        long elapsed = 0;
        while (elapsed < options.timeout().toNanos()) {
            if (Thread.currentThread().isInterrupted()) {
                throw new InterruptedIOException("interrupted while waiting for an answer");
            }
            MadPort.Received received = port.receive(
                            options.timeout().minusNanos(elapsed).toMillis())
                    .orElse(null);
            elapsed = System.nanoTime() - start;
            if (received != null && received.mad().transaction() == transaction) {
                if (received.isReturned()) {
                    break;
                }
                if (received.mad().isResponse()) {
                    return Optional.of(new Answer(received.mad(), elapsed));
                }
            }
        }
        return Optional.empty();
    }

    private static String hostName(byte[] data) {
        return PeerText.escape(new String(data, StandardCharsets.UTF_8).split("\0", 2)[0]);
    }
}
