package dev.weft.verbs;

import com.sun.jna.Native;
import com.sun.jna.Pointer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;

/** Zeroed native memory that the garbage collector owns, so that it is never used after being freed. */
final class Struct {
    /** Room for any one attribute structure, also after later releases have added fields. */
    static final int ROOM = 512;

    private static final byte[] ZEROS = new byte[ROOM];
    /** Only the JDK's types, since an application's thread may outlive this class's loader. */
    private static final ThreadLocal<Map.Entry<ByteBuffer, Long>> SCRATCH = ThreadLocal.withInitial(() -> {
        Struct fresh = new Struct(ROOM);
        return Map.entry(fresh.bytes, fresh.address);
    });

    final ByteBuffer bytes;
    final long address;

    Struct(int size) {
        bytes = ByteBuffer.allocateDirect(size).order(ByteOrder.nativeOrder());
        address = addressOf(bytes);
    }

    private Struct(ByteBuffer bytes, long address) {
        this.bytes = bytes;
        this.address = address;
    }

    /** Returns this thread's structure for the arguments of one call, zeroed. */
    static Struct scratch() {
        Map.Entry<ByteBuffer, Long> scratch = SCRATCH.get();
        return new Struct(scratch.getKey().put(0, ZEROS), scratch.getValue());
    }

    static long addressOf(ByteBuffer direct) {
        return Pointer.nativeValue(Native.getDirectBufferPointer(direct));
    }

    static int intAt(long address) {
        return new Pointer(address).getInt(0);
    }

    static long longAt(long address) {
        return new Pointer(address).getLong(0);
    }
}
