package dev.weft.cli.load;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.Message;
import dev.weft.Payload;
import java.nio.ByteBuffer;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VerifierTest {
    @ParameterizedTest
    @CsvSource({
        "0 1 2 3 4,   0, 0, 0",
        "0 2 3 4,     1, 0, 0",
        "0 1,         3, 0, 0",
        "0 1 1 2 3 4, 0, 1, 0",
        "0 2 1 3 4,   0, 0, 1",
        "4 2 2 0,     2, 1, 2",
    })
    void tellsTheFaultsApart(String arrivals, int lost, int duplicated, int reordered) {
        Verifier verifier = new Verifier(20);
        Stream.of(arrivals.split(" "))
                .forEach(number -> verifier.check(new Bytes(numbered(20, Long.parseLong(number)))));
        assertEquals(new Faults(lost, duplicated, reordered, 0), verifier.faults(5));
    }

    @Property(seed = "1", tries = 300)
    void anyFlippedBitIsCorruption(
            @ForAll @IntRange(min = 16, max = 20_000) int size, @ForAll @IntRange(min = 0, max = 160_000) int bit) {
        ByteBuffer damaged = numbered(size, 1);
        int at = bit / 8 % size;
        damaged.put(at, (byte) (damaged.get(at) ^ (1 << (bit % 8))));
        Verifier verifier = new Verifier(size);
        Stream.of(numbered(size, 0), damaged, numbered(size, 2)).map(Bytes::new).forEach(verifier::check);
        assertEquals(new Faults(0, 0, 0, 1), verifier.faults(3));
    }

    @Test
    void aWrongLengthOrAnotherMessagesBodyIsCorruption() {
        Verifier verifier = new Verifier(64);
        verifier.check(new Bytes(numbered(63, 0)));
        verifier.check(new Bytes(numbered(64, 0).putLong(0, 1)));
        assertEquals(new Faults(0, 0, 0, 2), verifier.faults(2));
    }

    private static ByteBuffer numbered(int size, long number) {
        ByteBuffer message = ByteBuffer.allocate(size);
        Numbered.fill(message, number);
        return message;
    }

    private record Bytes(ByteBuffer bytes) implements Message {
        @Override
        public Payload retain() {
            throw new UnsupportedOperationException();
        }

        @Override
        public int size() {
            return bytes.limit();
        }

        @Override
        public byte getByte(int offset) {
            return bytes.get(offset);
        }

        @Override
        public int getInt(int offset) {
            return bytes.getInt(offset);
        }

        @Override
        public long getLong(int offset) {
            return bytes.getLong(offset);
        }

        @Override
        public void copyTo(int offset, byte[] target, int targetOffset, int length) {
            bytes.get(offset, target, targetOffset, length);
        }

        @Override
        public void copyTo(int offset, ByteBuffer target, int length) {
            target.put(bytes.slice(offset, length));
        }

        @Override
        public byte[] toByteArray() {
            byte[] copy = new byte[size()];
            bytes.get(0, copy);
            return copy;
        }
    }
}
