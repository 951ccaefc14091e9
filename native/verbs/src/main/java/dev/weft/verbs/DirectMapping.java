package dev.weft.verbs;

import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.SymbolProvider;
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.util.Map;
import java.util.Objects;

/** JNA binds native methods once per class, so each library and each driver gets a copy of the class. */
final class DirectMapping {
    private DirectMapping() {}

    static <T> T bind(Class<T> type, Class<? extends T> template, NativeLibrary library) {
        String file = template.getName().substring(template.getPackageName().length() + 1) + ".class";
        try (InputStream code = Objects.requireNonNull(template.getResourceAsStream(file), file)) {
            Class<?> copy = MethodHandles.lookup()
                    .defineHiddenClass(code.readAllBytes(), true)
                    .lookupClass();
            Native.register(copy, library);
            return type.cast(copy.getDeclaredConstructor().newInstance());
        } catch (IOException | ReflectiveOperationException e) {
            throw new IllegalStateException("cannot copy " + template, e);
        }
    }

    /** Binds each method to the address under its name. */
    static <T> T bind(Class<T> type, Class<? extends T> template, Map<String, Long> addresses) {
        SymbolProvider symbols = (handle, name, parent) -> addresses.getOrDefault(name, 0L);
        try (NativeLibrary process = NativeLibrary.getProcess(Map.of(Library.OPTION_SYMBOL_PROVIDER, symbols))) {
            return bind(type, template, process);
        }
    }
}
