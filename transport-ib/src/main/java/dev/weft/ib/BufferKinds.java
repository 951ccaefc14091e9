package dev.weft.ib;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import org.jspecify.annotations.Nullable;

/** Recognises the direct buffers that an adapter must not be given, because their memory can go away under it. */
final class BufferKinds {
    /** Gives {@code MemorySegment.ofBuffer(buffer).scope()}; null on a JDK that has no arenas. */
    private static final @Nullable MethodHandle SCOPE_OF = findScopeOf();

    private static final @Nullable Class<?> PLAIN_SCOPE = scopeClass(ByteBuffer.allocateDirect(1));

    private BufferKinds() {}

    /** Returns whether it maps a file. Pinned pages would outlive a truncation, and the peer would use those. */
    static boolean mapsFile(ByteBuffer direct) {
        try {
            // The JDK has no test for a mapping, but only a mapping looks at the range that it is to force.
            ((MappedByteBuffer) direct).force(-1, 0);
            return false;
        } catch (IndexOutOfBoundsException mapped) {
            return true;
        }
    }

    /** Returns whether it is a view of an arena. Closing that frees the memory, whatever an adapter is doing with it. */
    static boolean isInArena(ByteBuffer direct) {
        return scopeClass(direct) != PLAIN_SCOPE;
    }

    private static @Nullable Class<?> scopeClass(Buffer direct) {
        try {
            return SCOPE_OF == null ? null : ((Object) SCOPE_OF.invokeExact(direct)).getClass();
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
