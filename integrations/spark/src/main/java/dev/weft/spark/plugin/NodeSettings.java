package dev.weft.spark.plugin;

import dev.weft.Listener;
import dev.weft.MessageHandler;
import dev.weft.Node;
import dev.weft.NodeBuilder;
import dev.weft.SettingsException;
import dev.weft.Weft;
import dev.weft.WeftException;
import dev.weft.spi.TransportProvider;
import java.net.InetAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.Set;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** Turns an application's settings into those of an executor's node, and decides where that listens. */
final class NodeSettings {
    private static final String PREFIX = "spark.weft.";
    private static final List<String> SECURITY = List.of(
            "spark.authenticate",
            "spark.authenticate.enableSaslEncryption",
            "spark.network.crypto.enabled",
            "spark.network.sasl.serverAlwaysEncrypt",
            "spark.ssl.rpc.enabled");

    private final Map<String, String> weft = new HashMap<>();
    private final boolean isSecured;
    private final InetAddress bindAddress;
    private final String host;
    private final boolean namesNetworks;
    private final int port;
    private final int cores;
    /** The transport of the node that was opened last, if networks are named. */
    private @Nullable SeveralSockets tcp;

    /**
     * Reads all of Spark's settings.
     *
     * @param bindAddress where Spark's own block server listens
     * @param host the name by which Spark's executors dial this one
     * @param timeout how long Spark waits for a silent peer
     */
    NodeSettings(Map<String, String> spark, String bindAddress, String host, Duration timeout)
            throws UnknownHostException {
        this.bindAddress = InetAddress.getByName(bindAddress);
        this.host = host;
        isSecured = SECURITY.stream()
                .anyMatch(
                        key -> Boolean.parseBoolean(spark.getOrDefault(key, "").strip()));
        String setCores = spark.get("spark.executor.cores");
        cores = setCores == null ? Runtime.getRuntime().availableProcessors() : Integer.parseInt(setCores.strip());

        // The cores are the tasks', and memory outside the heap is scarce.
        weft.put("progress", "sleep");
        weft.put("workers", String.valueOf(Math.max(2, Math.min(8, cores / 4))));
        weft.put("max-buffered-bytes", "64MiB");
        weft.put("peer-timeout", timeout.toMillis() + "ms");
        weft.put("close-timeout", "1s");
        spark.forEach((key, value) -> {
            if (key.startsWith(PREFIX)) {
                weft.put(key.substring(PREFIX.length()).toLowerCase(Locale.ROOT), value);
            }
        });
        port = parsePort(weft.getOrDefault("port", "0"));
        weft.remove("port");
        if (weft.getOrDefault("progress", "").replace("\"", "").strip().equalsIgnoreCase("manual")) {
            throw new SettingsException(PREFIX + "progress cannot be manual, since nothing in Spark polls the node");
        }

        if (weft.keySet().stream().anyMatch(key -> key.startsWith("tls.") && !isBlank(key))
                && isBlank("tls.trust-store")) {
            // The driver's certificates would otherwise take the place of the user's, without a word.
            throw new SettingsException(PREFIX + "tls.trust-store is not set, but other " + PREFIX + "tls settings are;"
                    + " set it too, or remove them so that the driver signs the executors' keys");
        }

        namesNetworks = interfaces().stream().anyMatch(entry -> !entry.startsWith("!"));
        if (namesNetworks) {
            InetAddress own = this.bindAddress.isAnyLocalAddress() ? InetAddress.getByName(host) : this.bindAddress;
            // Optional, since a name such as 127.0.1.1 can be bound without being an interface's.
            weft.put("interfaces", String.join(",", interfaces()) + "," + own.getHostAddress() + "?");
        }
    }

    private boolean isBlank(String key) {
        return weft.getOrDefault(key, "").isBlank();
    }

    private List<String> interfaces() {
        String list = weft.getOrDefault("interfaces", "").strip().replaceAll("^\\[|]$", "");
        return Arrays.stream(list.split("[,\n]"))
                .map(entry -> entry.replace("\"", "").strip())
                .filter(entry -> !entry.isEmpty())
                .toList();
    }

    private static int parsePort(String text) {
        if (!text.strip().matches("\\d{1,5}") || Integer.parseInt(text.strip()) > 0xFFFF) {
            throw new SettingsException(PREFIX + "port must be a number from 0 to 65535, but is '" + text + "'");
        }
        return Integer.parseInt(text.strip());
    }

    int cores() {
        return cores;
    }

    /** Returns whether the node needs the driver's certificates: Spark's traffic is protected, and Weft has no keys. */
    boolean needsCertificates() {
        return isSecured && isBlank("tls.trust-store");
    }

    Node open(@Nullable SSLContext certificates) {
        ClassLoader loader = NodeSettings.class.getClassLoader();
        NodeBuilder builder = Weft.builder().classLoader(loader).externalSettings(false);
        if (namesNetworks) {
            builder.discovery(false);
            for (TransportProvider provider : ServiceLoader.load(TransportProvider.class, loader)) {
                if (provider.name().equals("tcp")) {
                    tcp = new SeveralSockets(provider);
                    builder.provider(tcp);
                } else {
                    builder.provider(provider);
                }
            }
        }
        weft.forEach(builder::set);
        if (certificates != null) {
            builder.sslContext(certificates)
                    .set("tls.peer-names", Certificates.EXECUTOR)
                    .set("tls.verify-host", "false");
        }
        return builder.open();
    }

    /** Listens on the first free port, of as many further ones as Spark would try. */
    Listener listen(Node node, MessageHandler server, int retries) {
        List<String> hosts = hostsToBind(node);
        int last = port == 0 ? 0 : Math.min(0xFFFF, port + retries);
        for (int next = port; ; next++) {
            int number = next;
            if (tcp != null) {
                tcp.alsoBind(hosts.stream()
                        .skip(1)
                        .map(other -> URI.create(uri(other, number)))
                        .toList());
            }
            try {
                return node.listen(uri(hosts.get(0), number), server);
            } catch (WeftException e) {
                if (next >= last) {
                    throw e;
                }
            }
        }
    }

    /** Returns Spark's address first. Where networks are named, a wildcard gives way to the address of Spark's name. */
    private List<String> hostsToBind(Node node) {
        Set<String> hosts = new LinkedHashSet<>();
        if (tcp == null || !bindAddress.isAnyLocalAddress()) {
            hosts.add(bindAddress.getHostAddress());
        }
        if (tcp != null) {
            hosts.addAll(NamedNetworks.hosts(node.describe(), tcp, interfaces()));
        }
        return hosts.isEmpty() ? List.of(host) : List.copyOf(hosts);
    }

    /**
     * Returns what peers dial. Spark's name for this executor keeps them on Spark's route, through any tunnel or proxy. A node
     * address works while any of the named networks does.
     */
    String address(Listener listener) {
        return namesNetworks
                ? listener.address().toString()
                : uri(host, listener.uri().getPort());
    }

    private static String uri(String host, int port) {
        return "tcp://" + (host.contains(":") && !host.startsWith("[") ? "[" + host + "]" : host) + ":" + port;
    }
}
