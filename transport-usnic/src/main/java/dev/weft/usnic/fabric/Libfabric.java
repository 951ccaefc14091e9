package dev.weft.usnic.fabric;

import static dev.weft.usnic.fabric.Abi.*;

import com.sun.jna.Function;
import com.sun.jna.Native;
import com.sun.jna.Pointer;
import com.sun.jna.ptr.PointerByReference;
import dev.weft.linux.Bindings;
import dev.weft.linux.Linux;
import dev.weft.spi.TransportException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** One loaded libfabric, which is never unloaded. Any thread. */
public final class Libfabric {
    public static final String SYSTEM_LIBRARY = "libfabric.so.1";
    public static final String USNIC = "usnic";
    public static final int UDP_PROTOCOL = FI_PROTO_UDP;

    /** The oldest supported release. Newer ones keep its behaviour when asked for it. */
    private static final int API_VERSION = 1 << 16 | 17;

    private static final String INSTALL = "install libfabric 1.17 or later (libfabric1 on Debian),"
            + " or give its path in the setting usnic.library";
    private static final Map<String, Libfabric> LOADED = new HashMap<>();

    private final String name;
    private final Map<String, Function> functions = new ConcurrentHashMap<>();
    private final int version;
    private final Set<String> providers = new TreeSet<>();

    private Libfabric(String name) throws IOException {
        this.name = name;
        version = call("fi_version");
        if (version < API_VERSION) {
            throw new TransportException(this + " is too old", INSTALL);
        }
        // The first fi_getinfo also loads every provider.
        Pointer list = getInfo(FI_PROV_ATTR_ONLY, null);
        for (Pointer info = list; info != null; info = info.getPointer(FI_INFO__NEXT)) {
            providers.add(providerOf(info));
        }
        free(list);
    }

    /** Loads the library of this file name or path, once. That takes some hundreds of milliseconds. */
    public static synchronized Libfabric load(String name) throws IOException {
        Libfabric libfabric = LOADED.get(name);
        if (libfabric != null) {
            return libfabric;
        }
        Optional<String> problem = Linux.problem();
        if (problem.isPresent()) {
            throw new TransportException("libfabric cannot be used: " + problem.get(), Linux.remedy());
        }
        SignalHandlers handlers = new SignalHandlers();
        try {
            libfabric = new Libfabric(name);
        } catch (UnsatisfiedLinkError e) {
            // JNA lists every place that it tried; the dynamic linker's first answer is the one that helps.
            Throwable first = e.getSuppressed().length > 0 ? e.getSuppressed()[0] : e;
            throw new TransportException("libfabric cannot be loaded (" + first.getMessage() + ")", INSTALL, e);
        } finally {
            handlers.restore();
        }
        LOADED.put(name, libfabric);
        return libfabric;
    }

    /** Throws, with a remedy, unless this library has the provider. */
    public void requireProvider(String provider) throws TransportException {
        if (!providers.contains(provider)) {
            throw new TransportException(
                    this + " has no " + provider + " provider",
                    "use a libfabric that was built with --enable-" + provider
                            + ", such as through the setting usnic.library, and check FI_PROVIDER");
        }
    }

    /** Returns the first IPv4 datagram endpoint that the provider offers on each of its devices. */
    public List<Offer> offers(String provider) throws IOException {
        return withInfos(provider, infos -> infos.stream().map(Offer::read).toList());
    }

    /** Work on {@code fi_info} structures, which are freed afterwards. */
    interface InfoUser<T> {
        T use(List<Pointer> infos) throws IOException;
    }

    <T> T withInfos(String provider, InfoUser<T> user) throws IOException {
        Pointer hints = hints(provider);
        Pointer list = null;
        try {
            list = getInfo(0, hints);
            Map<String, Pointer> byDevice = new LinkedHashMap<>();
            for (Pointer info = list; info != null; info = info.getPointer(FI_INFO__NEXT)) {
                // Layers over the provider, such as "usnic;ofi_rxd", answer to its name too.
                if (providerOf(info).equals(provider) && hasIpv4Source(info)) {
                    byDevice.putIfAbsent(Offer.read(info).device(), info);
                }
            }
            if (provider.equals(USNIC)) {
                tellFabricsApart(byDevice);
            }
            return user.use(List.copyOf(byDevice.values()));
        } finally {
            free(list);
            free(hints);
        }
    }

    /**
     * The usnic provider names a fabric after its subnet, and opens the first device in that subnet. It also takes a
     * device's name, which is the only way to the others.
     */
    private void tellFabricsApart(Map<String, Pointer> byDevice) throws IOException {
        Set<String> subnets = new HashSet<>();
        for (Map.Entry<String, Pointer> device : byDevice.entrySet()) {
            Pointer fabric = device.getValue().getPointer(FI_INFO__FABRIC_ATTR);
            if (!subnets.add(Structs.textAt(fabric, FI_FABRIC_ATTR__NAME))) {
                replaceText(fabric, FI_FABRIC_ATTR__NAME, device.getKey());
            }
        }
    }

    /** Sets a name that {@code fi_freeinfo} will free. */
    private void replaceText(Pointer struct, int offset, String text) throws IOException {
        byte[] bytes = Native.toByteArray(text, StandardCharsets.UTF_8);
        long copy = Native.malloc(bytes.length);
        if (copy == 0) {
            throw failure("malloc", FI_ENOMEM);
        }
        new Pointer(copy).write(0, bytes, 0, bytes.length);
        Native.free(struct.getLong(offset));
        struct.setLong(offset, copy);
    }

    Fid openFabric(Pointer info) throws IOException {
        PointerByReference fabric = new PointerByReference();
        check(call("fi_fabric", info.getPointer(FI_INFO__FABRIC_ATTR), fabric, null), "fi_fabric");
        return new Fid(this, fabric.getValue());
    }

    /** Throws unless {@code result}, of the named call, is 0. */
    void check(long result, String call) throws IOException {
        if (result != 0) {
            throw failure(call, result);
        }
    }

    /** Returns the failure of {@code action} with an error number of either sign. */
    IOException failure(String action, long error) {
        return new IOException(action + " failed: " + describe(error));
    }

    String describe(long error) {
        return function("fi_strerror").invokeString(new Object[] {(int) Math.abs(error)}, false);
    }

    /** The library allocates the hints, because their size depends on its release. */
    private Pointer hints(String provider) throws IOException {
        Pointer hints = function("fi_dupinfo").invokePointer(new Object[] {null});
        if (hints == null) {
            throw failure("fi_dupinfo", FI_ENOMEM);
        }
        replaceText(hints.getPointer(FI_INFO__FABRIC_ATTR), FI_FABRIC_ATTR__PROV_NAME, provider);
        hints.setLong(FI_INFO__CAPS, FI_MSG);
        hints.setLong(FI_INFO__MODE, FI_CONTEXT | FI_CONTEXT2 | FI_MSG_PREFIX);
        hints.setInt(FI_INFO__ADDR_FORMAT, FI_SOCKADDR_IN);
        hints.getPointer(FI_INFO__EP_ATTR).setInt(FI_EP_ATTR__TYPE, FI_EP_DGRAM);
        Pointer domain = hints.getPointer(FI_INFO__DOMAIN_ATTR);
        domain.setInt(FI_DOMAIN_ATTR__MR_MODE, FI_MR_LOCAL | FI_MR_ALLOCATED | FI_MR_VIRT_ADDR | FI_MR_PROV_KEY);
        if (!provider.equals(USNIC)) {
            // Only the worker touches such a domain, so the provider can leave out its locks.
            domain.setInt(FI_DOMAIN_ATTR__THREADING, FI_THREAD_DOMAIN);
        }
        return hints;
    }

    private synchronized @Nullable Pointer getInfo(long flags, @Nullable Pointer hints) throws IOException {
        PointerByReference list = new PointerByReference();
        int result = call("fi_getinfo", API_VERSION, null, null, flags, hints, list);
        if (result == -FI_ENODATA) {
            return null;
        }
        check(result, "fi_getinfo");
        return list.getValue();
    }

    private void free(@Nullable Pointer infos) {
        function("fi_freeinfo").invokeVoid(new Object[] {infos});
    }

    private int call(String function, @Nullable Object... arguments) {
        return function(function).invokeInt(arguments);
    }

    private Function function(String symbol) {
        return functions.computeIfAbsent(symbol, missing -> Bindings.function(name, missing));
    }

    private static String providerOf(Pointer info) {
        return Structs.textAt(info.getPointer(FI_INFO__FABRIC_ATTR), FI_FABRIC_ATTR__PROV_NAME);
    }

    private static boolean hasIpv4Source(Pointer info) {
        Pointer source = info.getPointer(FI_INFO__SRC_ADDR);
        return source != null
                && info.getLong(FI_INFO__SRC_ADDRLEN) >= SIZEOF_SOCKADDR_IN
                && source.getShort(SOCKADDR_IN__SIN_FAMILY) == AF_INET;
    }

    @Override
    public String toString() {
        return "libfabric " + (version >>> 16) + "." + (version & 0xffff) + " (" + name + ")";
    }
}
