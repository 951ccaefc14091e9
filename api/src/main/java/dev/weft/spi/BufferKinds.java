package dev.weft.spi;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Recognises the direct buffers whose memory can go away under a {@link RemoteMemoryLink}. Any thread; it neither keeps nor
 * changes a buffer.
 */
public final class BufferKinds {
    /** Gives {@code MemorySegment.ofBuffer(buffer).scope()}; null on a JDK that has no arenas. */
    private static final @Nullable MethodHandle SCOPE_OF = findScopeOf();

    private static final @Nullable Class<?> PLAIN_SCOPE =
            SCOPE_OF == null ? null : scopeClass(ByteBuffer.allocateDirect(1));

    private BufferKinds() {}

    /** Returns whether a direct buffer maps a file. Pinned pages would outlive a truncation, and the peer would use those. */
    public static boolean mapsFile(ByteBuffer direct) {
        try {
            // The JDK has no test for a mapping, but only a mapping looks at the range that it is to force.
            ((MappedByteBuffer) direct).force(-1, 0);
            return false;
        } catch (IndexOutOfBoundsException mapped) {
            return true;
        }
    }

    /**
     * Returns whether a buffer is a direct view of an arena, which may be confined to one thread. Closing that frees the
     * memory, whatever an adapter is doing with it.
     */
    public static boolean isInArena(ByteBuffer buffer) {
        return buffer.isDirect() && scopeClass(buffer) != PLAIN_SCOPE;
    }

    private static @Nullable Class<?> scopeClass(Buffer direct) {
        try {
            return SCOPE_OF == null ? null : ((Object) SCOPE_OF.invokeExact(direct)).getClass();
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new IllegalStateException("cannot find the scope of a buffer", e);
        }
    }

    private static @Nullable MethodHandle findScopeOf() {
        try {
            Class<?> segment = Class.forName("java.lang.foreign.MemorySegment");
            MethodHandles.Lookup lookup = MethodHandles.publicLookup();
            return MethodHandles.filterReturnValue(
                            lookup.unreflect(segment.getMethod("ofBuffer", Buffer.class)),
                            lookup.unreflect(segment.getMethod("scope")))
                    .asType(MethodType.methodType(Object.class, Buffer.class));
        } catch (ReflectiveOperationException noArenas) {
            return null;
        }
    }
}
