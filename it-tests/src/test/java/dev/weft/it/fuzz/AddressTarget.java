package dev.weft.it.fuzz;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.ErrorCode;
import dev.weft.NodeAddress;
import dev.weft.WeftException;
import dev.weft.spi.PeerText;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.zip.CRC32C;

/** Node addresses, in both forms, are either read or refused with a reason. */
final class AddressTarget implements Fuzz.Target {
    @Override
    public void take(byte[] input) {
        CRC32C crc = new CRC32C();
        crc.update(input);
        check(() -> NodeAddress.fromBytes(ByteBuffer.allocate(input.length + 4)
                .put(input)
                .putInt((int) crc.getValue())
                .array()));
        check(() -> NodeAddress.parse(new String(input, StandardCharsets.UTF_8)));
    }

    private static void check(Supplier<NodeAddress> reader) {
        try {
            NodeAddress address = reader.get();
            for (NodeAddress.Entry entry : address.entries()) {
                String names = entry.transport() + entry.address().device();
                assertEquals(PeerText.escape(names), names);
            }
            assertEquals(address, NodeAddress.parse(address.toString()));
        } catch (WeftException refusal) {
            assertEquals(ErrorCode.BAD_ADDRESS, refusal.code());
        }
    }

    @Override
    public List<byte[]> seeds() {
        byte[] binary = ScriptedPeer.ADDRESS.toBytes();
        return List.of(
                Arrays.copyOf(binary, binary.length - 4),
                ScriptedPeer.ADDRESS.toString().getBytes(StandardCharsets.UTF_8));
    }
}
