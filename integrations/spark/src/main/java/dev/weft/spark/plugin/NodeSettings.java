package dev.weft.spark.plugin;

import dev.weft.Listener;
import dev.weft.MessageHandler;
import dev.weft.Node;
import dev.weft.NodeBuilder;
import dev.weft.SettingsException;
import dev.weft.Weft;
import dev.weft.WeftException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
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
        weft.put("workers", String.valueOf(Math.max(1, Math.min(8, cores / 4))));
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

        String interfaces = weft.getOrDefault("interfaces", "").strip().replaceAll("^\\[|]$", "");
        namesNetworks = Arrays.stream(interfaces.split(","))
                .map(entry -> entry.replace("\"", "").strip())
                .anyMatch(entry -> !entry.isEmpty() && !entry.startsWith("!"));
        if (namesNetworks) {
            InetAddress own = this.bindAddress.isAnyLocalAddress() ? InetAddress.getByName(host) : this.bindAddress;
            // Optional, since a name such as 127.0.1.1 can be bound without being an interface's.
            weft.put("interfaces", interfaces + "," + own.getHostAddress() + "?");
        }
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
        return isSecured && weft.getOrDefault("tls.trust-store", "").isBlank();
    }

    Node open(@Nullable SSLContext certificates) {
        NodeBuilder builder =
                Weft.builder().classLoader(NodeSettings.class.getClassLoader()).externalSettings(false);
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
        String bound = namesNetworks ? "0.0.0.0" : bindAddress.getHostAddress();
        int last = port == 0 ? 0 : Math.min(0xFFFF, port + retries);
        for (int next = port; ; next++) {
            try {
                return node.listen(uri(bound, next), server);
            } catch (WeftException e) {
                if (next >= last) {
                    throw e;
                }
            }
        }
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
