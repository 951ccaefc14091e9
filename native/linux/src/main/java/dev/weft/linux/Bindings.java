package dev.weft.linux;

import com.sun.jna.Function;
import com.sun.jna.Library;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import java.util.Map;

/**
 * Finds native functions, in a way that lets an application's class loader go. Any thread.
 *
 * <p>No {@link NativeLibrary} stays open, since JNA's cleaner thread lives while one is, and keeps the loader. Nor is any class
 * mapped: {@code Native.register} holds each method by a global reference, and {@code Native.load} keeps its library open.
 */
public final class Bindings {
    /** {@code RTLD_LAZY | RTLD_NODELETE}: the library stays loaded after its handle is closed. Its symbols are local. */
    private static final int FOR_GOOD = 0x1001;

    private Bindings() {}

    /** Returns a function of a library, which stays loaded. It throws {@link UnsatisfiedLinkError} if either is missing. */
    public static Function function(String library, String name) {
        return Function.getFunction(new Pointer(address(library, name)));
    }

    /** Like {@link #function}, for its address. */
    @SuppressWarnings("LockOnNonEnclosingClassLiteral") // Copies of this class in other loaders may share one JNA.
    public static long address(String library, String name) {
        // JNA shares a handle between callers whose options read the same, and one would close it under the other.
        synchronized (NativeLibrary.class) {
            Map<String, ?> options = Map.of(Library.OPTION_OPEN_FLAGS, FOR_GOOD, "owner", "weft");
            try (NativeLibrary opened = NativeLibrary.getInstance(library, options)) {
                return Pointer.nativeValue(opened.getFunction(name));
            }
        }
    }

    static long inLibc(String name) {
        return address(Platform.C_LIBRARY_NAME, name);
    }
}
