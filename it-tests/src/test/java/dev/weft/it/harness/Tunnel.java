package dev.weft.it.harness;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.jna.LastErrorException;
import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.NativeLong;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/** A VPN without the cryptography: a process that copies packets between two tun or tap devices. */
public final class Tunnel {
    private static final String CLONE_DEVICE = "/dev/net/tun";
    private static final int O_RDWR = 2;
    private static final int TUNSETIFF = 0x400454ca;
    private static final int IFF_TUN = 1;
    private static final int IFF_TAP = 2;
    private static final int IFF_NO_PI = 0x1000;
    private static final int IFNAMSIZ = 16;
    private static final int IFREQ_SIZE = 40;

    /** The C library's calls. */
    public interface C extends Library {
        int open(String path, int flags) throws LastErrorException;

        int ioctl(int fd, NativeLong request, byte[] argument) throws LastErrorException;

        NativeLong read(int fd, byte[] into, NativeLong count) throws LastErrorException;

        NativeLong write(int fd, byte[] from, NativeLong count);
    }

    private Tunnel() {}

    /** Gives both hosts a device {@code vpn0}, of the kind {@code tun} or {@code tap}, and joins the two. */
    public static void join(
            Network network, String kind, Namespace a, String addressOfA, Namespace b, String addressOfB) {
        assumeTrue(Files.isWritable(Path.of(CLONE_DEVICE)), "needs " + CLONE_DEVICE);
        Namespace between = network.host();
        network.start(Command.java(Tunnel.class, kind).on(between)).await("^ready");
        between.sh("ip link set left netns " + a.holderPid(), "ip link set right netns " + b.holderPid());
        bringUp(a, "left", addressOfA);
        bringUp(b, "right", addressOfB);
    }

    private static void bringUp(Namespace host, String device, String address) {
        host.sh(
                "ip link set " + device + " name vpn0",
                "ip address add " + address + " dev vpn0",
                "ip link set vpn0 up");
    }

    public static void main(String[] arguments) throws IOException {
        C c = Native.load("c", C.class);
        int kind = arguments[0].equals("tap") ? IFF_TAP : IFF_TUN;
        int left = create(c, "left", kind);
        int right = create(c, "right", kind);
        TcpProxy.spawn(() -> copy(c, left, right));
        TcpProxy.spawn(() -> copy(c, right, left));
        System.out.println("ready");
        System.in.readAllBytes();
    }

    private static int create(C c, String name, int kind) {
        int fd = c.open(CLONE_DEVICE, O_RDWR);
        ByteBuffer request = ByteBuffer.allocate(IFREQ_SIZE).order(ByteOrder.nativeOrder());
        request.put(name.getBytes(StandardCharsets.US_ASCII)).putShort(IFNAMSIZ, (short) (kind | IFF_NO_PI));
        c.ioctl(fd, new NativeLong(TUNSETIFF), request.array());
        return fd;
    }

    private static void copy(C c, int from, int to) {
        byte[] packet = new byte[1 << 16];
        while (true) {
            // A device that is down refuses the packet, which is then lost, as on any network.
            c.write(to, packet, c.read(from, packet, new NativeLong(packet.length)));
        }
    }
}
