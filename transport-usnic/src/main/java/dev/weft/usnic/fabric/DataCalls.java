package dev.weft.usnic.fabric;

import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;
import com.sun.jna.SymbolProvider;
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/** A provider's data-path functions. They allocate nothing, and take addresses as numbers. */
abstract class DataCalls {
    private static final Map<Map<String, Long>, DataCalls> BOUND = new HashMap<>();

    abstract long send(long endpoint, long buffer, long length, long descriptor, long destination, long context);

    abstract long receive(long endpoint, long buffer, long length, long descriptor, long context);

    abstract long readSent(long queue, long entries, long count);

    abstract long readReceived(long queue, long entries, long count);

    abstract int tryWait(long fabric, long objects);

    /**
     * Returns calls to these functions, given by the names of {@link DirectCalls}'s native methods. JNA binds a native
     * method once for its class, and a handle is quick only as a constant, so each set of functions gets its own copy of that class.
     */
    static synchronized DataCalls bind(Map<String, Long> functions) throws IOException {
        DataCalls calls = BOUND.get(functions);
        if (calls == null) {
            calls = bindCopy(functions);
            BOUND.put(functions, calls);
        }
        return calls;
    }

    private static DataCalls bindCopy(Map<String, Long> functions) throws IOException {
        SymbolProvider symbols = (handle, name, parent) -> functions.getOrDefault(name, 0L);
        try (InputStream template = DataCalls.class.getResourceAsStream(DirectCalls.class.getSimpleName() + ".class")) {
            Class<?> copy = MethodHandles.lookup()
                    .defineHiddenClassWithClassData(
                            Objects.requireNonNull(template).readAllBytes(), functions, true)
                    .lookupClass();
            // JNA caches libraries by their options' text, which the addresses make unique.
            Map<String, ?> options = Map.of(Library.OPTION_SYMBOL_PROVIDER, symbols, "functions", functions);
            try (NativeLibrary library = NativeLibrary.getInstance(Platform.C_LIBRARY_NAME, options)) {
                Native.register(copy, library);
            }
            return (DataCalls) copy.getDeclaredConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            throw new IOException("cannot bind libfabric's data path", e);
        }
    }
}
