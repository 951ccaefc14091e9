package dev.weft.usnic.transport;

import com.sun.jna.Memory;
import com.sun.jna.Pointer;
import dev.weft.linux.Libc;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Optional;

/**
 * Asks the running kernel by which device a packet would leave, as the usnic provider does. That covers rules, metrics
 * and routes with several next hops. It sends nothing and does not block. Any thread.
 */
final class KernelRoutes {
    static final int AF_INET = 2;
    static final int AF_NETLINK = 16;
    static final int SOCK_RAW = 3;
    static final int NETLINK_ROUTE = 0;
    static final int NLM_F_REQUEST = 1;
    static final int RTM_NEWROUTE = 24;
    static final int RTM_GETROUTE = 26;
    static final int RTA_DST = 1;
    static final int RTA_SRC = 2;
    static final int RTA_OIF = 4;
    static final int RTA_GATEWAY = 5;
    static final int RTA_VIA = 18;
    static final int RTA_ALIGNTO = 4;
    static final int NLMSGHDR__NLMSG_LEN = 0;
    static final int NLMSGHDR__NLMSG_TYPE = 4;
    static final int NLMSGHDR__NLMSG_FLAGS = 6;
    static final int SIZEOF_NLMSGHDR = 16;
    static final int RTMSG__RTM_FAMILY = 0;
    static final int RTMSG__RTM_DST_LEN = 1;
    static final int RTMSG__RTM_SRC_LEN = 2;
    static final int SIZEOF_RTMSG = 12;
    static final int RTATTR__RTA_TYPE = 2;
    static final int SIZEOF_RTATTR = 4;

    private static final int ROOM = 1024;

    /**
     * The kernel's answer.
     *
     * @param device the index of the device; 0 if there is no route
     */
    record Exit(int device, boolean viaGateway) {}

    private KernelRoutes() {}

    /** Takes IPv4 addresses. Returns nothing if the process may not ask, as in some sandboxes. */
    static Optional<Exit> ask(InetAddress source, InetAddress destination) {
        int socket = Libc.socket(AF_NETLINK, SOCK_RAW | Libc.O_CLOEXEC | Libc.O_NONBLOCK, NETLINK_ROUTE);
        if (socket < 0) {
            return Optional.empty();
        }
        try (Memory memory = new Memory(ROOM)) {
            memory.clear();
            ByteBuffer message = memory.getByteBuffer(0, ROOM);
            writeRequest(message, source, destination);
            long address = Pointer.nativeValue(memory);
            // The kernel answers before the write returns.
            long length = Libc.write(socket, address, message.position()) < 0 ? -1 : Libc.read(socket, address, ROOM);
            return length < SIZEOF_NLMSGHDR ? Optional.empty() : Optional.of(readAnswer(message.limit((int) length)));
        } finally {
            Libc.close(socket);
        }
    }

    private static void writeRequest(ByteBuffer message, InetAddress source, InetAddress destination) {
        message.putShort(NLMSGHDR__NLMSG_TYPE, (short) RTM_GETROUTE)
                .putShort(NLMSGHDR__NLMSG_FLAGS, (short) NLM_F_REQUEST)
                .put(SIZEOF_NLMSGHDR + RTMSG__RTM_FAMILY, (byte) AF_INET)
                .put(SIZEOF_NLMSGHDR + RTMSG__RTM_DST_LEN, (byte) Integer.SIZE)
                .put(SIZEOF_NLMSGHDR + RTMSG__RTM_SRC_LEN, (byte) Integer.SIZE)
                .position(SIZEOF_NLMSGHDR + SIZEOF_RTMSG);
        putAttribute(message, RTA_DST, destination.getAddress());
        putAttribute(message, RTA_SRC, source.getAddress());
        message.putInt(NLMSGHDR__NLMSG_LEN, message.position());
    }

    private static void putAttribute(ByteBuffer message, int type, byte[] value) {
        message.putShort((short) (SIZEOF_RTATTR + value.length))
                .putShort((short) type)
                .put(value);
    }

    private static Exit readAnswer(ByteBuffer message) {
        if (message.getShort(NLMSGHDR__NLMSG_TYPE) != RTM_NEWROUTE) {
            return new Exit(0, false);
        }
        int device = 0;
        boolean viaGateway = false;
        for (int at = SIZEOF_NLMSGHDR + SIZEOF_RTMSG; at + SIZEOF_RTATTR < message.limit(); ) {
            int type = message.getShort(at + RTATTR__RTA_TYPE);
            if (type == RTA_OIF) {
                device = message.getInt(at + SIZEOF_RTATTR);
            }
            viaGateway |= type == RTA_GATEWAY || type == RTA_VIA;
            at += (Math.max(SIZEOF_RTATTR, message.getChar(at)) + RTA_ALIGNTO - 1) & -RTA_ALIGNTO;
        }
        return new Exit(device, viaGateway);
    }
}
