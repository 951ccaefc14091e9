package dev.weft.core.loop;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.ToIntFunction;

/**
 * Wraps a method so that the JIT compiler does not inline it into its callers. Keep the result in a constant.
 *
 * <p>Nearly every call on the data path has one target, so the compiler would otherwise copy the whole path, the JDK's
 * socket code included, into each method from the loop downwards. That doubles its work in a JVM's first seconds, and one
 * branch taken for the first time discards all of it. The JDK's own annotation for this is ignored outside the JDK, but
 * no compiler sees through a method handle that is not a constant. A call costs a few nanoseconds.
 */
public final class NoInline {
    private static final MethodHandle TO_INT = find(ToIntFunction.class, "applyAsInt", int.class, Object.class);
    private static final MethodHandle ACCEPT = find(Consumer.class, "accept", void.class, Object.class);
    private static final MethodHandle ACCEPT_TWO =
            find(BiConsumer.class, "accept", void.class, Object.class, Object.class);

    @SuppressWarnings("FieldCanBeFinal") // A final field might be taken for a constant.
    private MethodHandle handle;

    // Each wrapper on the way to the body may be compiled with all of it, so there is none.
    private NoInline(MethodHandle method, Object body) {
        this.handle = method.bindTo(body);
    }

    public static <A> ToIntFunction<A> toInt(ToIntFunction<A> body) {
        return new NoInline(TO_INT, body)::applyAsInt;
    }

    public static <A> Consumer<A> consumer(Consumer<A> body) {
        return new NoInline(ACCEPT, body)::accept;
    }

    public static <A, B> BiConsumer<A, B> biConsumer(BiConsumer<A, B> body) {
        return new NoInline(ACCEPT_TWO, body)::acceptTwo;
    }

    private int applyAsInt(Object first) {
        try {
            return (int) handle.invokeExact(first);
        } catch (Throwable e) {
            throw NoInline.<RuntimeException>rethrow(e);
        }
    }

    private void accept(Object first) {
        try {
            handle.invokeExact(first);
        } catch (Throwable e) {
            throw NoInline.<RuntimeException>rethrow(e);
        }
    }

    private void acceptTwo(Object first, Object second) {
        try {
            handle.invokeExact(first, second);
        } catch (Throwable e) {
            throw NoInline.<RuntimeException>rethrow(e);
        }
    }

    @SuppressWarnings("unchecked") // What the body throws passes unchanged, as from a plain call.
    private static <T extends Throwable> RuntimeException rethrow(Throwable thrown) throws T {
        throw (T) thrown;
    }

    private static MethodHandle find(Class<?> type, String name, Class<?> result, Class<?>... parameters) {
        try {
            return MethodHandles.publicLookup().findVirtual(type, name, MethodType.methodType(result, parameters));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("the JDK has no " + type.getName() + "." + name, e);
        }
    }
}
