package dev.weft.verbs;

import com.sun.jna.Native;
import com.sun.jna.Pointer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Zeroed native memory that the garbage collector owns, so that it is never used after being freed. */
final class Struct {
    /** Room for any one attribute structure, also after later releases have added fields. */
    static final int ROOM = 512;

    private static final byte[] ZEROS = new byte[ROOM];
    private static final ThreadLocal<Struct> SCRATCH = ThreadLocal.withInitial(() -> new Struct(ROOM));

    final ByteBuffer bytes;
    final long address;

    Struct(int size) {
        bytes = ByteBuffer.allocateDirect(size).order(ByteOrder.nativeOrder());
        address = addressOf(bytes);
    }

    /** Returns this thread's structure for the arguments of one call, zeroed. */
    static Struct scratch() {
        Struct scratch = SCRATCH.get();
        scratch.bytes.put(0, ZEROS);
        return scratch;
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
