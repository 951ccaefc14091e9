package dev.weft.linux;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/**
 * Gives the native calls of a data path the quickest route that the JVM has: {@code java.lang.foreign} from JDK 22 on, and
 * else JNA. Reflection reaches that API, since this code is compiled for JDK 17.
 *
 * <p>A call is declared once, as a static native method that JNA direct-maps, with only {@code int} and {@code long} in its
 * signature. Keep its handle in a static final field, or the compiler cannot inline it. A call through a handle may not set
 * {@link Libc#errno}. Any thread.
 */
public final class HotCalls {
    private static final String FOREIGN = "java.lang.foreign.";
    private static final int FIRST_FOREIGN_RELEASE = 22;

    private HotCalls() {}

    /** Returns a handle for the caller's native method {@code name}, which is the C library's function of that name. */
    public static MethodHandle toLibc(MethodHandles.Lookup caller, String name) {
        try {
            MethodHandle jna = declared(caller, name);
            if (!mayUseForeign()) {
                return jna;
            }
            Object libc = type("Linker").getMethod("defaultLookup").invoke(linker());
            Optional<?> symbol = (Optional<?>)
                    type("SymbolLookup").getMethod("find", String.class).invoke(libc, name);
            return downcall(symbol.orElseThrow(() -> new NoSuchMethodException(name)), jna.type());
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("cannot bind the native function " + name, e);
        }
    }

    /** Returns a handle for the caller's native method {@code name}, which is the function at {@code address}. */
    public static MethodHandle toAddress(MethodHandles.Lookup caller, String name, long address) {
        try {
            MethodHandle jna = declared(caller, name);
            if (!mayUseForeign()) {
                return jna;
            }
            return downcall(
                    type("MemorySegment").getMethod("ofAddress", long.class).invoke(null, address), jna.type());
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("cannot bind the native function " + name, e);
        }
    }

    /** Returns what to throw for a failure of {@code invokeExact}, which declares exceptions that no native call has. */
    public static RuntimeException unchecked(Throwable failure) {
        if (failure instanceof Error error) {
            throw error;
        }
        return failure instanceof RuntimeException known ? known : new IllegalStateException(failure);
    }

    /** Without native access for this module the JVM would warn or refuse, though the user had granted it to JNA. */
    private static boolean mayUseForeign() throws ReflectiveOperationException {
        return Runtime.version().feature() >= FIRST_FOREIGN_RELEASE
                && (boolean) Module.class.getMethod("isNativeAccessEnabled").invoke(HotCalls.class.getModule());
    }

    private static MethodHandle declared(MethodHandles.Lookup caller, String name) throws ReflectiveOperationException {
        Method method = Arrays.stream(caller.lookupClass().getDeclaredMethods())
                .filter(candidate -> candidate.getName().equals(name))
                .findFirst()
                .orElseThrow(() -> new NoSuchMethodException(name));
        return caller.unreflect(method);
    }

    private static MethodHandle downcall(Object function, MethodType signature) throws ReflectiveOperationException {
        Object parameters = Array.newInstance(type("MemoryLayout"), signature.parameterCount());
        for (int i = 0; i < signature.parameterCount(); i++) {
            Array.set(parameters, i, layout(signature.parameterType(i)));
        }
        Object descriptor = type("FunctionDescriptor")
                .getMethod("of", type("MemoryLayout"), parameters.getClass())
                .invoke(null, layout(signature.returnType()), parameters);
        Object noOptions = Array.newInstance(type("Linker$Option"), 0);
        return (MethodHandle) type("Linker")
                .getMethod("downcallHandle", type("MemorySegment"), type("FunctionDescriptor"), noOptions.getClass())
                .invoke(linker(), function, descriptor, noOptions);
    }

    private static Object layout(Class<?> primitive) throws ReflectiveOperationException {
        return type("ValueLayout")
                .getField("JAVA_" + primitive.getName().toUpperCase(Locale.ROOT))
                .get(null);
    }

    private static Object linker() throws ReflectiveOperationException {
        return type("Linker").getMethod("nativeLinker").invoke(null);
    }

    private static Class<?> type(String simpleName) throws ClassNotFoundException {
        return Class.forName(FOREIGN + simpleName);
    }
}
