package dev.weft.verbs;

import com.sun.jna.Platform;
import dev.weft.linux.Bindings;
import dev.weft.linux.ColdCall;
import dev.weft.linux.HotCall;
import dev.weft.linux.Libc;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** One loaded copy of libibverbs, which stays loaded. Any thread may use it. */
public final class Verbs {
    /** The name under which the dynamic linker finds the system's library. */
    public static final String SYSTEM_LIBRARY = "libibverbs.so.1";

    private static final Map<String, Verbs> LOADED = new HashMap<>();

    final Exports exports;

    private Verbs(String library) {
        exports = new Exports(library);
        if (needsForkGuard(library)) {
            // Fails harmlessly if other code has registered memory.
            exports.ibv_fork_init();
        }
    }

    /**
     * Since Linux 5.12 a fork cannot take pinned pages from their process. The library's guard then only adds a lock and
     * a system call to each registration, and splits the mappings of the application's buffers.
     */
    private static boolean needsForkGuard(String library) {
        try {
            return ColdCall.at(Bindings.address(library, "ibv_is_fork_initialized"))
                            .forInt()
                    != Abi.FORK_UNNEEDED;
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

    /** Checks the result of a call that returns null and sets errno. */
    long made(long pointer, String call) throws VerbsException {
        if (pointer == 0) {
            throw failure(call, Libc.errno());
        }
        return pointer;
    }

    /** Checks the result of a call that returns an error number. Some drivers negate it, or return -1 and set errno. */
    void check(int result, String call) throws VerbsException {
        if (result != 0) {
            throw failure(call, result == -1 ? Libc.errno() : Math.abs(result));
        }
    }

    /** Like {@link #check}, for a {@link HotCall}. */
    void checkHot(int result, String call) throws VerbsException {
        if (result != 0) {
            throw failure(call, result == -1 ? HotCall.likelyErrno() : Math.abs(result));
        }
    }

    VerbsException failure(String call, int errno) {
        return new VerbsException(call + " failed: " + Libc.strerror(errno), errno);
    }

    void makeNonBlocking(int descriptor) {
        Libc.fcntl(descriptor, Abi.F_SETFL, Libc.fcntl(descriptor, Abi.F_GETFL, 0) | Abi.O_NONBLOCK);
    }
}
