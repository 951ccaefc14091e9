package dev.weft.usnic.transport;

import dev.weft.spi.Address;
import dev.weft.spi.InterfaceDescription;
import dev.weft.usnic.fabric.Structs;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;

/**
 * Where an endpoint is.
 *
 * @param ip its IPv4 address
 * @param port its port; 0 for an interface on which nothing listens yet
 * @param protocol libfabric's number for the wire protocol; 0 if it is not known
 */
record UsnicAddress(InetAddress ip, int port, int protocol) {
    private static final byte VERSION = 1;
    private static final int SIZE = 11;

    /** Reads an address; later versions may add bytes at the end. */
    static UsnicAddress of(Address address) {
        ByteBuffer bytes = ByteBuffer.wrap(address.bytes());
        if (bytes.remaining() < SIZE || bytes.get() != VERSION) {
            throw new IllegalArgumentException("not a usnic address of version " + VERSION);
        }
        byte[] ip = new byte[4];
        bytes.get(ip);
        return new UsnicAddress(Structs.ipv4(ip), bytes.getChar(), bytes.getInt());
    }

    static UsnicAddress of(InterfaceDescription local) {
        return of(local.addresses().get(0));
    }

    Address on(String device) {
        ByteBuffer bytes = ByteBuffer.allocate(SIZE);
        bytes.put(VERSION).put(ip.getAddress()).putChar((char) port).putInt(protocol);
        return new Address(device, bytes.array());
    }

    InetSocketAddress socketAddress() {
        return new InetSocketAddress(ip, port);
    }

    @Override
    public String toString() {
        return ip.getHostAddress() + (port == 0 ? "" : ":" + port);
    }
}
