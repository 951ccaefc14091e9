package dev.weft.raweth;

import dev.weft.raweth.frame.Ethernet;
import dev.weft.spi.Address;
import java.nio.ByteBuffer;

/**
 * Where an endpoint receives.
 *
 * @param vlan the id in its frames' tags, or 0 if they have none
 * @param endpoint tells apart those that share a device; 0 stands for the device itself, which cannot be dialled
 */
record RawAddress(long mac, int etherType, int vlan, int endpoint) {
    private static final byte VERSION = 1;
    private static final int SIZE = 15;

    static RawAddress of(Address address) {
        ByteBuffer bytes = ByteBuffer.wrap(address.bytes());
        if (bytes.remaining() != SIZE || bytes.get() != VERSION) {
            throw new IllegalArgumentException("not a raweth address of version " + VERSION);
        }
        long macAndType = bytes.getLong();
        return new RawAddress(macAndType >>> 16, (int) macAndType & 0xFFFF, bytes.getChar(), bytes.getInt());
    }

    Address on(String device) {
        ByteBuffer bytes = ByteBuffer.allocate(SIZE).put(VERSION).putLong(mac << 16 | etherType);
        return new Address(device, bytes.putChar((char) vlan).putInt(endpoint).array());
    }

    @Override
    public String toString() {
        return Ethernet.formatMac(mac)
                + (endpoint == 0 ? "" : "/%08x".formatted(endpoint))
                + " type 0x%04x".formatted(etherType)
                + (vlan == 0 ? "" : " vlan " + vlan);
    }
}
