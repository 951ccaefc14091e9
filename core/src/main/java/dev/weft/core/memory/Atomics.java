package dev.weft.core.memory;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.LongUnaryOperator;

/** The ways to change an aligned big-endian {@code long} that other threads use too. Each returns the value before. */
public enum Atomics {
    /** By the processor, and so also against the owner's own atomics. */
    IN_MEMORY {
        @Override
        public long getAndAdd(ByteBuffer memory, int index, long delta) {
            return checked(memory, index, (long) LONGS.getAndAdd(memory, index, delta));
        }

        @Override
        public long compareAndExchange(ByteBuffer memory, int index, long expected, long value) {
            return checked(memory, index, (long) LONGS.compareAndExchange(memory, index, expected, value));
        }
    },

    /** Under a lock. The JVM survives a copy that meets a truncated file or a full disk, but not an atomic that does. */
    IN_FILE {
        @Override
        public long getAndAdd(ByteBuffer memory, int index, long delta) {
            return locked(memory, index, before -> before + delta);
        }

        @Override
        public long compareAndExchange(ByteBuffer memory, int index, long expected, long value) {
            return locked(memory, index, before -> before == expected ? value : before);
        }
    };

    private static final VarHandle LONGS = MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

    public abstract long getAndAdd(ByteBuffer memory, int index, long delta);

    public abstract long compareAndExchange(ByteBuffer memory, int index, long expected, long value);

    private static long checked(ByteBuffer memory, int index, long before) {
        ApplicationBuffers.check(memory, index);
        return before;
    }

    private static synchronized long locked(ByteBuffer memory, int index, LongUnaryOperator change) {
        ByteBuffer number = ByteBuffer.allocate(Long.BYTES);
        ApplicationBuffers.read(memory, index, number, 0, Long.BYTES);
        long before = number.getLong(0);
        long after = change.applyAsLong(before);
        if (after != before) {
            ApplicationBuffers.write(number.putLong(0, after), 0, memory, index, Long.BYTES);
        }
        return before;
    }
}
