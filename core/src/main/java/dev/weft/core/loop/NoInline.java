package dev.weft.core.loop;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.ToIntBiFunction;
import java.util.function.ToIntFunction;

/**
 * Wraps a method so that the JIT compiler does not inline it into its callers. Keep the result in a constant.
 *
 * <p>Nearly every call on the data path has one target, so the compiler would otherwise copy the whole path, the JDK's
 * socket code included, into each method from the loop downwards. That doubles its work in a JVM's first seconds, and one
 * branch taken for the first time discards all of it. The JDK's own annotation for this is ignored outside the JDK, but
 * no compiler sees through a method handle that is not a constant. A call costs a few nanoseconds.
 */
public final class NoInline<A, B> {
    private static final MethodHandle APPLY = findApply();

    @SuppressWarnings("FieldCanBeFinal") // A final field might be taken for a constant.
    private MethodHandle handle;

    private NoInline(ToIntBiFunction<A, B> body) {
        this.handle = APPLY.bindTo(body);
    }

    public static <A> ToIntFunction<A> toInt(ToIntFunction<A> body) {
        NoInline<A, A> call = new NoInline<>((first, same) -> body.applyAsInt(first));
        return first -> call.apply(first, first);
    }

    public static <A> Consumer<A> consumer(Consumer<A> body) {
        BiConsumer<A, A> call = biConsumer((first, same) -> body.accept(first));
        return first -> call.accept(first, first);
    }

    public static <A, B> BiConsumer<A, B> biConsumer(BiConsumer<A, B> body) {
        NoInline<A, B> call = new NoInline<>((first, second) -> {
            body.accept(first, second);
            return 0;
        });
        return call::apply;
    }

    private int apply(A first, B second) {
        try {
            return (int) handle.invokeExact(first, second);
        } catch (Throwable e) {
            throw NoInline.<RuntimeException>rethrow(e);
        }
    }

    @SuppressWarnings("unchecked") // What the body throws passes unchanged, as from a plain call.
    private static <T extends Throwable> RuntimeException rethrow(Throwable thrown) throws T {
        throw (T) thrown;
    }

    private static MethodHandle findApply() {
        try {
            return MethodHandles.publicLookup()
                    .findVirtual(
                            ToIntBiFunction.class,
                            "applyAsInt",
                            MethodType.methodType(int.class, Object.class, Object.class));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("the JDK has no ToIntBiFunction.applyAsInt", e);
        }
    }
}
