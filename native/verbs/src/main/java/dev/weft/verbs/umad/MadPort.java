package dev.weft.verbs.umad;

import static dev.weft.verbs.umad.UmadAbi.*;

import com.sun.jna.Function;
import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.Platform;
import com.sun.jna.ptr.IntByReference;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.ClosedChannelException;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Sends and receives management datagrams on one port. Any thread; calls take turns. Once it is closed, they throw
 * {@link ClosedChannelException}.
 */
public final class MadPort implements AutoCloseable {
    /** The longest that {@link #receive} waits, and so keeps {@link #close} waiting. */
    private static final int SLICE_MILLIS = 100;

    private static final int GENERAL_SERVICES_QP = 1;
    private static final byte NO_RMPP = 0;
    private static @Nullable Umad loaded;

    private final Umad umad;
    private final LocalPort local;
    private final int descriptor;
    private final int headerSize;
    private final Memory buffer = new Memory(SIZEOF_IB_USER_MAD + SIZEOF_UMAD_PACKET);
    // Set outside the lock, which a receiving loop would otherwise keep winning.
    private final AtomicBoolean closing = new AtomicBoolean();

    /** A datagram that arrived, or one of this port's own that came back because nobody answered it. */
    public static final class Received {
        private final int agent;
        private final byte[] header;
        private final Mad mad;
        private final boolean isReturned;

        private Received(int agent, byte[] header, Mad mad, boolean isReturned) {
            this.agent = agent;
            this.header = header;
            this.mad = mad;
            this.isReturned = isReturned;
        }

        public Mad mad() {
            return mad;
        }

        public boolean isReturned() {
            return isReturned;
        }

        /** Returns the LID of the other end. */
        public int lid() {
            return ByteBuffer.wrap(header).getChar(IB_USER_MAD__ADDR + IB_MAD_ADDR__LID);
        }
    }

    private MadPort(Umad umad, LocalPort local, int descriptor) {
        this.umad = umad;
        this.local = local;
        this.descriptor = descriptor;
        headerSize = (int) umad.umad_size();
    }

    /**
     * Opens an active InfiniBand port. A failure says what is missing and what to do.
     *
     * @param adapter its adapter's name; empty for the first that has an active port
     * @param number its number; 0 for the first that is active
     */
    public static MadPort open(String adapter, int number) throws IOException {
        Umad umad = library();
        LocalPort local = find(umad, adapter, number);
        if (local.isEthernet()) {
            throw new IOException(local + " is an Ethernet (RoCE) port, which has no LID. Remedy: use ping");
        }
        if (!local.isActive()) {
            throw new IOException(local + " is not active. Remedy: check its cable, and that a subnet manager runs");
        }
        int descriptor = umad.umad_open_port(local.adapter(), local.number());
        if (descriptor < 0) {
            int errno = Native.getLastError();
            throw new IOException(
                    errno == EACCES || errno == EPERM
                            ? "no permission to open " + local + " for management datagrams."
                                    + " Remedy: run as root, or allow access to /dev/infiniband/umad*"
                            : "cannot open " + local + " for management datagrams: " + describe(descriptor)
                                    + ". Remedy: load the ib_umad module");
        }
        return new MadPort(umad, local, descriptor);
    }

    private static synchronized Umad library() throws IOException {
        if (loaded == null) {
            try {
                Umad umad = Native.load(Umad.FILE, Umad.class);
                umad.umad_init(); // A failure here means no device, which opening the port reports.
                loaded = umad;
            } catch (LinkageError e) {
                throw new IOException(
                        Umad.FILE + " cannot be loaded. Remedy: install rdma-core's libibumad (libibumad3 on Debian)",
                        e);
            }
        }
        return loaded;
    }

    private static LocalPort find(Umad umad, String adapter, int number) throws IOException {
        try (Memory port = new Memory(SIZEOF_UMAD_PORT)) {
            port.clear();
            if (umad.umad_get_port(adapter.isEmpty() ? null : adapter, number, port) < 0) {
                throw new IOException("there is no InfiniBand port" + (number == 0 ? "" : " " + number)
                        + (adapter.isEmpty() ? " on this host" : " on " + adapter)
                        + ". Remedy: see ibstat for the adapters and ports, and check that their driver is loaded");
            }
            LocalPort local = LocalPort.read(port);
            umad.umad_release_port(port);
            return local;
        }
    }

    public LocalPort local() {
        return local;
    }

    /** Returns an agent that sends queries to the subnet administrator. */
    public synchronized int registerAdministratorClient() throws IOException {
        requireOpen();
        return check(
                umad.umad_register(descriptor, UMAD_CLASS_SUBN_ADM, UMAD_SA_CLASS_VERSION, NO_RMPP, null),
                "cannot register with the subnet administrator's class");
    }

    /** Returns an agent for a vendor's class. A server receives its Gets, and a port has only one for each OUI. */
    public synchronized int registerVendor(int managementClass, int oui, boolean server) throws IOException {
        requireOpen();
        byte[] ouiBytes = {(byte) (oui >> 16), (byte) (oui >> 8), (byte) oui};
        long[] methods = {server ? 1L << UMAD_METHOD_GET : 0, 0};
        return check(
                umad.umad_register_oui(descriptor, managementClass, NO_RMPP, ouiBytes, methods),
                "cannot register class 0x%x with OUI 0x%06x%s"
                        .formatted(managementClass, oui, server ? " (another server may be running)" : ""));
    }

    /** Sends a request. If nothing answers in time, the kernel hands it back through {@link #receive}. */
    public synchronized void request(int agent, int lid, int serviceLevel, Mad mad, int timeoutMillis)
            throws IOException {
        buffer.clear();
        umad.umad_set_addr(buffer, lid, GENERAL_SERVICES_QP, serviceLevel, UMAD_QKEY);
        send(agent, mad, timeoutMillis);
    }

    /** Sends an answer back the way that a request came, in its partition and over its router. */
    public synchronized void respond(Received request, Mad response) throws IOException {
        buffer.write(0, request.header, 0, headerSize);
        buffer.getByteBuffer(0, headerSize)
                .order(ByteOrder.BIG_ENDIAN)
                .putInt(IB_USER_MAD__ADDR + IB_MAD_ADDR__QKEY, UMAD_QKEY);
        send(request.agent, response, 0);
    }

    private void send(int agent, Mad mad, int timeoutMillis) throws IOException {
        requireOpen();
        buffer.write(headerSize, mad.array(), 0, SIZEOF_UMAD_PACKET);
        check(umad.umad_send(descriptor, agent, buffer, SIZEOF_UMAD_PACKET, timeoutMillis, 0), "cannot send");
    }

    /** Waits for a datagram. It may return nothing well before the time is up. */
    public synchronized Optional<Received> receive(long timeoutMillis) throws IOException {
        requireOpen();
        buffer.clear();
        int wait = (int) Math.max(1, Math.min(timeoutMillis, SLICE_MILLIS));
        int agent = umad.umad_recv(descriptor, buffer, new IntByReference(SIZEOF_UMAD_PACKET), wait);
        if (agent == -ETIMEDOUT || agent == -EAGAIN || (agent < 0 && Native.getLastError() == EINTR)) {
            return Optional.empty();
        }
        return Optional.of(new Received(
                check(agent, "cannot receive"),
                buffer.getByteArray(0, headerSize),
                new Mad(buffer.getByteArray(headerSize, SIZEOF_UMAD_PACKET)),
                umad.umad_status(buffer) != 0));
    }

    /** Closes the port, once a call that is under way has returned. Closing twice is harmless. */
    @Override
    public void close() {
        if (closing.compareAndSet(false, true)) {
            synchronized (this) {
                umad.umad_close_port(descriptor);
            }
        }
    }

    private void requireOpen() throws ClosedChannelException {
        if (closing.get()) {
            throw new ClosedChannelException();
        }
    }

    private int check(int result, String action) throws IOException {
        if (result < 0) {
            throw new IOException(action + " on " + local + ": " + describe(result));
        }
        return result;
    }

    private static String describe(int result) {
        return Function.getFunction(Platform.C_LIBRARY_NAME, "strerror").invokeString(new Object[] {-result}, false);
    }
}
