package dev.weft.linux;

import java.lang.invoke.MethodHandle;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Makes a {@link HotCall} through {@code java.lang.foreign}. Reflection reaches that, since this is compiled for JDK 17. */
final class ForeignRoute {
    private static final int FIRST_RELEASE = 22;
    private static final int ARGUMENTS = 6;

    /** One constant handle serves all functions, since each ignores the registers that it has no use for. */
    private static final @Nullable MethodHandle DOWNCALL = link();

    private ForeignRoute() {}

    /** Returns the {@code MemorySegment} of a function, or null if this JVM does not allow the route. */
    static @Nullable Object segmentAt(long address) {
        try {
            return DOWNCALL == null
                    ? null
                    : type("MemorySegment").getMethod("ofAddress", long.class).invoke(null, address);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("cannot use java.lang.foreign", e);
        }
    }

    static long call(Object segment, long a, long b, long c, long d, long e, long f) {
        try {
            return (long) Objects.requireNonNull(DOWNCALL).invokeExact(segment, a, b, c, d, e, f);
        } catch (RuntimeException | Error failure) {
            throw failure;
        } catch (Throwable impossible) {
            throw new IllegalStateException(impossible);
        }
    }

    private static @Nullable MethodHandle link() {
        try {
            return isAllowed() ? downcall() : null;
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("cannot use java.lang.foreign", e);
        }
    }

    /** Without native access for this module the JVM would warn or refuse, though the user had granted it to JNA. */
    private static boolean isAllowed() throws ReflectiveOperationException {
        return Runtime.version().feature() >= FIRST_RELEASE
                && (boolean) Module.class.getMethod("isNativeAccessEnabled").invoke(ForeignRoute.class.getModule());
    }

    private static MethodHandle downcall() throws ReflectiveOperationException {
        Object word = type("ValueLayout").getField("JAVA_LONG").get(null);
        Object[] parameters = (Object[]) Array.newInstance(type("MemoryLayout"), ARGUMENTS);
        Arrays.fill(parameters, word);
        Object descriptor = type("FunctionDescriptor")
                .getMethod("of", type("MemoryLayout"), parameters.getClass())
                .invoke(null, word, parameters);
        Object noOptions = Array.newInstance(type("Linker$Option"), 0);
        Object linker = type("Linker").getMethod("nativeLinker").invoke(null);
        MethodHandle handle = (MethodHandle) type("Linker")
                .getMethod("downcallHandle", type("FunctionDescriptor"), noOptions.getClass())
                .invoke(linker, descriptor, noOptions);
        return handle.asType(handle.type().changeParameterType(0, Object.class));
    }

    private static Class<?> type(String simpleName) throws ClassNotFoundException {
        return Class.forName("java.lang.foreign." + simpleName);
    }
}
