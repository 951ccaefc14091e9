package dev.weft.core.memory;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Recognises the buffers of {@code java.lang.foreign.Arena}, by reflection, since this is compiled for JDK 17. Any thread. */
public final class Arenas {
    /** Gives {@code MemorySegment.ofBuffer(buffer).scope()}; null on a JDK that has no arenas. */
    private static final @Nullable MethodHandle SCOPE_OF = findScopeOf();

    private static final @Nullable Class<?> PLAIN_SCOPE =
            SCOPE_OF == null ? null : scopeClass(ByteBuffer.allocateDirect(1));

    private Arenas() {}

    /** Returns whether a buffer is a view of an arena, and so may be confined to one thread. */
    public static boolean hold(ByteBuffer buffer) {
        return buffer.isDirect() && scopeClass(buffer) != PLAIN_SCOPE;
    }

    private static @Nullable Class<?> scopeClass(Buffer direct) {
        try {
            return SCOPE_OF == null ? null : ((Object) SCOPE_OF.invokeExact(direct)).getClass();
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable impossible) {
            throw new IllegalStateException(impossible);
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
