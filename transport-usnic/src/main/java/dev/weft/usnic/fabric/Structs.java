package dev.weft.usnic.fabric;

import com.sun.jna.Memory;
import com.sun.jna.Pointer;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;

/** Makes and reads the small structures that a caller of libfabric allocates. */
public final class Structs {
    /** Several structures grow from release to release, and the library reads or writes all of its own version. */
    static final int ROOM = 256;

    private Structs() {}

    static Memory zeroed() {
        Memory memory = new Memory(ROOM);
        memory.clear();
        return memory;
    }

    static Memory socketAddress(InetSocketAddress address) {
        Memory memory = zeroed();
        write(address, memory);
        return memory;
    }

    static void write(InetSocketAddress address, Pointer target) {
        target.setShort(Abi.SOCKADDR_IN__SIN_FAMILY, (short) Abi.AF_INET);
        target.setShort(Abi.SOCKADDR_IN__SIN_PORT, Short.reverseBytes((short) address.getPort()));
        target.write(Abi.SOCKADDR_IN__SIN_ADDR, address.getAddress().getAddress(), 0, 4);
    }

    static InetSocketAddress readSocketAddress(Pointer source) {
        return new InetSocketAddress(
                ipv4(source.getByteArray(Abi.SOCKADDR_IN__SIN_ADDR, 4)),
                Short.toUnsignedInt(Short.reverseBytes(source.getShort(Abi.SOCKADDR_IN__SIN_PORT))));
    }

    /** Returns the text that the pointer at {@code offset} leads to; empty for a null pointer. */
    static String textAt(Pointer struct, int offset) {
        Pointer text = struct.getPointer(offset);
        return text == null ? "" : text.getString(0, "UTF-8");
    }

    /** Returns the address of four bytes in network order. */
    public static Inet4Address ipv4(byte[] bytes) {
        try {
            return (Inet4Address) InetAddress.getByAddress(bytes);
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException(e);
        }
    }
}
