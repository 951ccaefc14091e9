package dev.weft.verbs;

import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** One loaded copy of libibverbs, which stays loaded. Any thread may use it. */
public final class Verbs {
    /** The name under which the dynamic linker finds the system's library. */
    public static final String SYSTEM_LIBRARY = "libibverbs.so.1";

    private static final Map<String, Verbs> LOADED = new HashMap<>();

    final Exports exports;

    private final Map<Map<String, Long>, DriverCalls> drivers = new ConcurrentHashMap<>();

    private Verbs(String name) {
        // Local symbols, so that a second copy of the library cannot take over the first one's.
        // It stays loaded. An open handle would keep JNA's cleaner thread, which keeps an application's class loader.
        Map<String, ?> options = Map.of(Library.OPTION_OPEN_FLAGS, Abi.RTLD_LAZY | Abi.RTLD_NODELETE);
        try (NativeLibrary library = NativeLibrary.getInstance(name, options)) {
            exports = DirectMapping.bind(Exports.class, Exports.Template.class, library);
            if (needsForkGuard(library)) {
                // Fails harmlessly if other code has registered memory.
                exports.ibv_fork_init();
            }
        }
    }

    /**
     * Since Linux 5.12 a fork cannot take pinned pages from their process. The library's guard then only adds a lock and
     * a system call to each registration, and splits the mappings of the application's buffers.
     */
    private static boolean needsForkGuard(NativeLibrary library) {
        try {
            return library.getFunction("ibv_is_fork_initialized").invokeInt(new Object[0]) != Abi.FORK_UNNEEDED;
        } catch (UnsatisfiedLinkError beforeRelease35) {
            return true;
        }
    }

    /**
     * Loads a library by its name, such as {@link #SYSTEM_LIBRARY}, or by its absolute path.
     *
     * @throws IOException if it or JNA cannot be loaded, or it lacks a function
     */
    public static synchronized Verbs load(String library) throws IOException {
        Verbs verbs = LOADED.get(library);
        if (verbs == null) {
            try {
                if (!Platform.isLinux() || !Platform.is64Bit()) {
                    throw new IOException("verbs need 64-bit Linux");
                }
                verbs = new Verbs(library);
            } catch (LinkageError e) {
                String cause = String.join(
                        " ", String.valueOf(e.getMessage()).lines().limit(2).toList());
                throw new IOException("cannot load " + library + ": " + cause, e);
            }
            LOADED.put(library, verbs);
        }
        return verbs;
    }

    /** Returns the devices that have both a driver library and a device file. */
    public List<String> deviceNames() throws VerbsException {
        long list = made(exports.ibv_get_device_list(0), "ibv_get_device_list");
        try {
            return List.copyOf(devicesIn(list).keySet());
        } finally {
            exports.ibv_free_device_list(list);
        }
    }

    /** Opens a device; one that is not among {@link #deviceNames} gives {@link VerbsException#ENODEV}. */
    public Device open(String name) throws VerbsException {
        long list = made(exports.ibv_get_device_list(0), "ibv_get_device_list");
        try {
            Long device = devicesIn(list).get(name);
            if (device == null) {
                throw new VerbsException("libibverbs does not list " + name, VerbsException.ENODEV);
            }
            return new Device(this, name, made(exports.ibv_open_device(device), "ibv_open_device"));
        } finally {
            exports.ibv_free_device_list(list);
        }
    }

    private Map<String, Long> devicesIn(long list) {
        Map<String, Long> devices = new LinkedHashMap<>();
        for (long entry = list; Struct.longAt(entry) != 0; entry += Long.BYTES) {
            long device = Struct.longAt(entry);
            devices.put(exports.ibv_get_device_name(device), device);
        }
        return devices;
    }

    DriverCalls driver(Map<String, Long> addresses) {
        return drivers.computeIfAbsent(
                addresses, key -> DirectMapping.bind(DriverCalls.class, DriverCalls.Template.class, key));
    }

    /** Checks the result of a call that returns null and sets errno. */
    long made(long pointer, String call) throws VerbsException {
        if (pointer == 0) {
            throw failure(call, Native.getLastError());
        }
        return pointer;
    }

    /** Checks the result of a call that returns an error number. Some drivers negate it, or return -1 and set errno. */
    void check(int result, String call) throws VerbsException {
        if (result != 0) {
            throw failure(call, result == -1 ? Native.getLastError() : Math.abs(result));
        }
    }

    VerbsException failure(String call, int errno) {
        return new VerbsException(call + " failed: " + exports.strerror(errno), errno);
    }

    void makeNonBlocking(int descriptor) {
        exports.fcntl(descriptor, Abi.F_SETFL, exports.fcntl(descriptor, Abi.F_GETFL, 0) | Abi.O_NONBLOCK);
    }
}
