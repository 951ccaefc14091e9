package dev.weft.linux;

import com.sun.jna.Function;
import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import java.util.Map;

/**
 * Binds native functions without leaving a {@link NativeLibrary} open. While one is, JNA's cleaner thread lives, and keeps
 * the class loader of the application that started it. Any thread.
 */
public final class Bindings {
    /** {@code RTLD_LAZY | RTLD_NODELETE}: the library stays loaded after its handle is closed. Its symbols are local. */
    private static final int FOR_GOOD = 0x1001;

    private Bindings() {}

    /** Binds the native methods of {@code type} to the C library. */
    public static void toLibc(Class<?> type) {
        try (NativeLibrary c = open(Platform.C_LIBRARY_NAME)) {
            Native.register(type, c);
        }
    }

    /** Returns a function of a library, which stays loaded. It throws {@link UnsatisfiedLinkError} if either is missing. */
    public static Function function(String library, String name) {
        try (NativeLibrary opened = open(library)) {
            return Function.getFunction(new Pointer(Pointer.nativeValue(opened.getFunction(name))));
        }
    }

    private static NativeLibrary open(String library) {
        // JNA shares a handle between callers whose options are the same.
        return NativeLibrary.getInstance(library, Map.of(Library.OPTION_OPEN_FLAGS, FOR_GOOD, "owner", new Object()));
    }
}
