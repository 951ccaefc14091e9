package dev.weft.linux;

import com.sun.jna.Function;
import com.sun.jna.Pointer;
import org.jspecify.annotations.Nullable;

/**
 * A native function that is off the data path. A call allocates, and sets {@link Libc#errno}. Each argument is an {@code
 * int} or a {@code long}, as wide as C has it, or an array of primitives, which is copied in and out. Any thread.
 */
public final class ColdCall {
    private final Function function;

    private ColdCall(long address) {
        function = Function.getFunction(new Pointer(address));
    }

    /** Returns the function at {@code address}, which is not 0. */
    public static ColdCall at(long address) {
        return new ColdCall(address);
    }

    /** Returns a function of the C library, or throws {@link UnsatisfiedLinkError}. */
    public static ColdCall inLibc(String name) {
        return at(Bindings.inLibc(name));
    }

    /** Calls a function that returns an {@code int}. */
    public int forInt(@Nullable Object... arguments) {
        return function.invokeInt(arguments);
    }

    /** Calls a function that returns a {@code long} or a pointer. */
    public long forLong(@Nullable Object... arguments) {
        return function.invokeLong(arguments);
    }

    /** Calls a function that returns a string, and copies that. */
    public String forString(@Nullable Object... arguments) {
        return function.invokeString(arguments, false);
    }

    /** Calls a function that returns nothing. */
    public void run(@Nullable Object... arguments) {
        function.invokeVoid(arguments);
    }
}
