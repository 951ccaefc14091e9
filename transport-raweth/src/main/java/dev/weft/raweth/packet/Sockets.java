package dev.weft.raweth.packet;

import dev.weft.linux.ColdCall;
import dev.weft.linux.Errno;
import dev.weft.linux.HotCall;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The socket calls of the C library, and the numbers of {@code linux/if_packet.h}. {@code A__B} is the
 * offset of member {@code b} in {@code struct a}, and {@code SIZEOF_A} is that struct's size. A test compiles them all.
 */
final class Sockets {
    static final int AF_PACKET = 17;
    static final int SOCK_STREAM = 1;
    static final int SOCK_RAW = 3;
    static final int MSG_DONTWAIT = 0x40;
    static final int ETH_P_ALL = 3;

    static final int SOL_SOCKET = 1;
    static final int SO_ERROR = 4;
    static final int SO_SNDBUF = 7;
    static final int SO_ATTACH_FILTER = 26;
    static final int SO_SNDBUFFORCE = 32;

    static final int SOL_PACKET = 263;
    static final int PACKET_ADD_MEMBERSHIP = 1;
    static final int PACKET_RX_RING = 5;
    static final int PACKET_STATISTICS = 6;
    static final int PACKET_VERSION = 10;
    static final int PACKET_TX_RING = 13;
    static final int PACKET_LOSS = 14;
    static final int PACKET_IGNORE_OUTGOING = 23;
    static final int PACKET_MR_PROMISC = 1;
    static final int PACKET_MR_UNICAST = 3;
    static final int TPACKET_V2 = 1;
    static final int PACKET_OTHERHOST = 3;
    static final int TP_STATUS_USER = 1;
    static final int TP_STATUS_VLAN_VALID = 1 << 4;
    static final int TP_STATUS_SEND_REQUEST = 1;
    static final int TP_STATUS_SENDING = 2;

    static final int SOCKADDR_LL__SLL_FAMILY = 0;
    static final int SOCKADDR_LL__SLL_PROTOCOL = 2;
    static final int SOCKADDR_LL__SLL_IFINDEX = 4;
    static final int SIZEOF_SOCKADDR_LL = 20;
    static final int PACKET_MREQ__MR_IFINDEX = 0;
    static final int PACKET_MREQ__MR_TYPE = 4;
    static final int PACKET_MREQ__MR_ALEN = 6;
    static final int PACKET_MREQ__MR_ADDRESS = 8;
    static final int SIZEOF_PACKET_MREQ = 16;
    static final int TPACKET_REQ__TP_BLOCK_SIZE = 0;
    static final int TPACKET_REQ__TP_BLOCK_NR = 4;
    static final int TPACKET_REQ__TP_FRAME_SIZE = 8;
    static final int TPACKET_REQ__TP_FRAME_NR = 12;
    static final int SIZEOF_TPACKET_REQ = 16;
    static final int TPACKET_STATS__TP_DROPS = 4;
    static final int SIZEOF_TPACKET_STATS = 8;
    static final int SOCK_FPROG__LEN = 0;
    static final int SOCK_FPROG__FILTER = 8;
    static final int SIZEOF_SOCK_FPROG = 16;

    static final int ENXIO = 6;
    static final int EAFNOSUPPORT = 97;

    private static final ColdCall BIND = ColdCall.inLibc("bind");
    private static final ColdCall SEND = ColdCall.inLibc("send");
    private static final ColdCall SETSOCKOPT = ColdCall.inLibc("setsockopt");
    private static final HotCall GETSOCKOPT = HotCall.inLibc("getsockopt");
    private static final HotCall QUICK_SEND = HotCall.inLibc("send");

    private Sockets() {}

    static int bind(int socket, byte[] address, int length) {
        return BIND.forInt(socket, address, length);
    }

    static long send(int socket, long address, long length, int flags) {
        return SEND.forLong(socket, address, length, flags);
    }

    static int setsockopt(int socket, int level, int option, byte[] value, int length) {
        return SETSOCKOPT.forInt(socket, level, option, value, length);
    }

    /** Returns whether it succeeded. If not, {@link HotCall#likelyErrno} has the cause. */
    static boolean tryGet(int socket, int level, int option, long value, long length) {
        return (int) GETSOCKOPT.call(socket, level, option, value, length) >= 0;
    }

    /** Returns whether the socket took a frame at once. It is quicker than {@link #send}, and gives no certain cause. */
    static boolean trySend(int socket, long address, long length) {
        return QUICK_SEND.call(socket, address, length, MSG_DONTWAIT) >= 0;
    }

    static ByteBuffer struct(int size) {
        return ByteBuffer.allocate(size).order(ByteOrder.nativeOrder());
    }

    static byte[] bytesOf(ByteBuffer struct) {
        byte[] bytes = new byte[struct.capacity()];
        struct.get(0, bytes);
        return bytes;
    }

    static void set(int socket, int level, int option, ByteBuffer value, String action) throws Errno {
        Errno.check(setsockopt(socket, level, option, bytesOf(value), value.capacity()), action);
    }

    static void set(int socket, int level, int option, int value, String action) throws Errno {
        set(socket, level, option, struct(Integer.BYTES).putInt(value), action);
    }
}
