package dev.weft.it.raweth;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.sun.jna.NativeLibrary;
import dev.weft.NodeBuilder;
import dev.weft.Setting;
import dev.weft.Settings;
import dev.weft.core.host.Hosts;
import dev.weft.core.settings.CoreSettings;
import dev.weft.linux.Libc;
import dev.weft.raweth.RawEthProvider;
import dev.weft.raweth.frame.Ethernet;
import dev.weft.raweth.io.Backend;
import dev.weft.raweth.io.FrameSocket;
import dev.weft.raweth.io.SocketRequest;
import dev.weft.spi.Host;
import dev.weft.spi.NetworkDevice;
import dev.weft.spi.TransportContext;
import dev.weft.spi.TransportProvider;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** One of the two hosts, for code in a JVM that spans both. A socket stays in the namespace of the thread that made it. */
final class Site {
    static final Site A = new Site("A");
    static final Site B = new Site("B");

    private static final int CLONE_NEWNET = 0x40000000;

    private final String process;

    /** Threads in this host's network namespace. */
    final ExecutorService threads = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(() -> {
            enter();
            task.run();
        });
        thread.setDaemon(true);
        return thread;
    });

    private Site(String name) {
        process = "/proc/" + System.getProperty("site." + name);
    }

    private void enter() {
        int namespace = Libc.open(process + "/ns/net", Libc.O_RDONLY | Libc.O_CLOEXEC, 0);
        assertEquals(
                0,
                NativeLibrary.getInstance("c").getFunction("setns").invokeInt(new Object[] {namespace, CLONE_NEWNET}));
        Libc.close(namespace);
    }

    /** Returns an inventory that is read from this host's own /sys. */
    Host host() {
        Host files = Hosts.open(new Settings() {
            @Override
            @SuppressWarnings("unchecked")
            public <T> Optional<T> find(Setting<T> setting) {
                return setting.equals(CoreSettings.HOST_ROOT)
                        ? Optional.of((T) (process + "/root"))
                        : setting.defaultValue();
            }

            @Override
            public List<Entry> entries() {
                return List.of();
            }
        });
        return view(Host.class, files, "isSaved", false);
    }

    /** Opens a promiscuous socket on one of this host's devices. */
    FrameSocket open(Backend backend, String name) {
        NetworkDevice device = host().networkDevices().stream()
                .filter(candidate -> candidate.name().equals(name))
                .findFirst()
                .orElseThrow();
        long mac = Ethernet.parseMac(device.hardwareAddress());
        try {
            return threads.submit(
                            () -> backend.open(new SocketRequest(device, mac, true, OptionalInt.empty(), 4 << 20)))
                    .get();
        } catch (InterruptedException | ExecutionException e) {
            throw new AssertionError(e);
        }
    }

    /** Makes a node see this host's devices, and open its sockets here. */
    void place(NodeBuilder builder) {
        RawEthProvider real = new RawEthProvider();
        TransportProvider placed = (TransportProvider) Proxy.newProxyInstance(
                Site.class.getClassLoader(),
                new Class<?>[] {TransportProvider.class},
                (proxy, method, arguments) -> method.getName().equals("probe")
                        ? real.probe(view(TransportContext.class, (TransportContext) arguments[0], "host", host()))
                        : method.invoke(real, arguments));
        builder.discovery(false).provider(placed).blockingExecutor(threads);
    }

    /** Returns {@code real}, with another answer from one method. */
    private static <T> T view(Class<T> type, T real, String name, Object answer) {
        return type.cast(Proxy.newProxyInstance(
                Site.class.getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> {
                    try {
                        return method.getName().equals(name) ? answer : method.invoke(real, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                }));
    }
}
