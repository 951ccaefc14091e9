package dev.weft.core.settings;

import dev.weft.NodeAddress;
import dev.weft.Setting;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The settings that all transports share. */
public final class CoreSettings {
    private static final long KIB = 1024;
    private static final long MIB = 1024 * KIB;
    private static final long GIB = 1024 * MIB;
    private static final Duration DAY = Duration.ofDays(1);
    private static final Duration SHORTEST = Duration.ofMillis(50);

    /** The value of {@link #TRANSPORTS} that ranks all transports by cost. */
    public static final String AUTO = "auto";

    public static final Setting<List<String>> TRANSPORTS = Setting.list(
                    "transports",
                    "The transports that may carry messages, best first, or auto to rank all by cost. A name that ends in ? is skipped where its plugin is absent.")
            .withDefault(List.of(AUTO));
    public static final Setting<List<String>> INTERFACES = Setting.list(
                    "interfaces",
                    "The interfaces that may carry messages: exact names, globs or CIDRs, and ! to exclude. Empty means all. An entry that ends in ? need not match anything.")
            .withDefault(List.of());
    public static final Setting<Boolean> ALLOW_BYPASS = Setting.flag(
                    "allow-bypass",
                    "Whether a connection without TLS that is dialled through a proxy, a port mapping or a tunnel may leave it for another path.")
            .withDefault(false);
    public static final Setting<String> PROGRESS = Setting.choice(
                    "progress",
                    List.of("adaptive", "spin", "sleep", "manual"),
                    "How a worker waits: spin while that pays and otherwise sleep, always spin, always sleep, or be polled by the application.")
            .withDefault("adaptive");
    public static final Setting<Duration> SPIN_TIME = Setting.duration(
                    "spin-time",
                    Duration.ZERO,
                    Duration.ofSeconds(10),
                    "The longest that a worker, or a thread that waits for its future, spins before it sleeps. Each spins only while most spins find work.")
            .withDefault(Duration.ofNanos(100_000));
    public static final Setting<Integer> WORKERS = Setting.integer(
                    "workers", 1, 1024, "How many workers share the connections.")
            .withDefault(1);
    public static final Setting<Duration> CONNECT_TIMEOUT = Setting.duration(
                    "connect-timeout", SHORTEST, DAY, "How long connect may take in all.")
            .withDefault(Duration.ofSeconds(10));
    public static final Setting<Duration> PATH_TIMEOUT = Setting.duration(
                    "path-timeout",
                    Duration.ofMillis(10),
                    DAY,
                    "How long silent paths are waited for when a worse one has answered.")
            .withDefault(Duration.ofMillis(250));
    public static final Setting<Duration> SUSPECT_TIMEOUT = Setting.duration(
                    "suspect-timeout",
                    Duration.ofMillis(100),
                    DAY,
                    "How long data may go unacknowledged before other paths are tried.")
            .withDefault(Duration.ofMillis(300));
    public static final Setting<Duration> PEER_TIMEOUT = Setting.duration(
                    "peer-timeout",
                    Duration.ofMillis(100),
                    DAY,
                    "How long a peer may stay silent on every path before its connection fails.")
            .withDefault(Duration.ofSeconds(30));
    public static final Setting<Duration> SEND_TIMEOUT = Setting.duration(
            "send-timeout",
            Duration.ZERO,
            DAY,
            "How long send waits for room before it fails the connection. Unset, it waits as long as the connection lives.");
    public static final Setting<Duration> CLOSE_TIMEOUT = Setting.duration(
                    "close-timeout",
                    SHORTEST,
                    DAY,
                    "How long close may go without progress before the connection fails, and the longest that closing a node takes.")
            .withDefault(Duration.ofSeconds(30));
    public static final Setting<Duration> HANDSHAKE_TIMEOUT = Setting.duration(
                    "handshake-timeout", SHORTEST, DAY, "How long an accepted link may take to join a connection.")
            .withDefault(Duration.ofSeconds(10));
    public static final Setting<Duration> PROBE_TIMEOUT = Setting.duration(
                    "probe-timeout",
                    SHORTEST,
                    DAY,
                    "How long a plugin may take to probe or list its devices before it counts as unavailable.")
            .withDefault(Duration.ofSeconds(10));
    public static final Setting<Long> MAX_MESSAGE_SIZE = Setting.size(
                    "max-message-size",
                    0,
                    GIB,
                    "The largest message. A connection uses the smaller of its two ends' values.")
            .withDefault(64 * MIB);
    public static final Setting<Long> MAX_ADDRESS_SIZE = Setting.size(
                    "max-address-size",
                    256,
                    NodeAddress.MAX_SIZE,
                    "The largest node address that is taken from a peer or a caller.")
            .withDefault(32 * KIB);
    public static final Setting<Integer> MAX_CONNECTIONS = Setting.integer(
                    "max-connections",
                    1,
                    Integer.MAX_VALUE,
                    "The most connections of one node, in both directions together.")
            .withDefault(65_536);
    public static final Setting<Integer> MAX_HANDSHAKES = Setting.integer(
                    "max-handshakes",
                    1,
                    Integer.MAX_VALUE,
                    "The most accepted links of one worker that have not yet joined a connection.")
            .withDefault(4096);
    public static final Setting<Integer> MAX_LANES = Setting.integer(
                    "max-lanes",
                    1,
                    16,
                    "The most links over which one connection spreads large payloads. The lower of the two ends' values holds; 1 turns rails off.")
            .withDefault(4);
    public static final Setting<Long> SEND_BUFFER = Setting.size(
                    "send-buffer",
                    16 * KIB,
                    GIB,
                    "The unacknowledged bytes at which a connection back-pressures its sender. The queue of send holds as much again.")
            .withDefault(4 * MIB);
    public static final Setting<Long> RECEIVE_WINDOW = Setting.size(
                    "receive-window",
                    16 * KIB,
                    GIB,
                    "The undelivered bytes of small messages that a connection holds before its peer must wait. It holds as much again of large ones.")
            .withDefault(4 * MIB);
    public static final Setting<Long> MAX_BUFFERED_BYTES = Setting.size(
            "max-buffered-bytes",
            MIB,
            1024 * GIB,
            "The memory of one node, half for sending and half for receiving. As it fills, senders slow down. Unset, the nodes of a JVM share half of the smaller of its heap and direct memory limits, and each takes at most 1 GiB.");
    public static final Setting<String> HOST_ROOT = Setting.text(
                    "host.root",
                    "A folder with a saved sys/ and proc/, which then is the only source for the inventory.")
            .checkedBy(CoreSettings::requireFolder);
    public static final Setting<String> TLS_CERTIFICATE = Setting.text(
            "tls.certificate",
            "A PEM file with this node's certificate and any intermediate authorities. Setting it turns on TLS 1.3 with mutual authentication.");
    public static final Setting<String> TLS_KEY =
            Setting.text("tls.key", "A PEM file with the private key of tls.certificate: PKCS#8, PKCS#1 or SEC1.");
    public static final Setting<String> TLS_KEY_PASSWORD =
            Setting.secret("tls.key-password", "The password of tls.key, if that is encrypted.");
    public static final Setting<String> TLS_KEY_STORE =
            Setting.text("tls.key-store", "One PKCS#12 or PEM file in place of tls.certificate and tls.key.");
    public static final Setting<String> TLS_KEY_STORE_PASSWORD =
            Setting.secret("tls.key-store-password", "The password of tls.key-store.");
    public static final Setting<String> TLS_TRUST_STORE =
            Setting.text("tls.trust-store", "A PEM or PKCS#12 file with the certificates that peers must chain to.");
    public static final Setting<String> TLS_TRUST_STORE_PASSWORD =
            Setting.secret("tls.trust-store-password", "The password of tls.trust-store.");
    public static final Setting<List<String>> TLS_PEER_NAMES = Setting.list(
            "tls.peer-names",
            "Names of which every peer's certificate must have one, whichever side dials: host names, addresses, URIs or subjects. Unset, any name will do.");
    public static final Setting<Boolean> TLS_VERIFY_HOST = Setting.flag(
                    "tls.verify-host",
                    "Whether a dialled peer's certificate must have the name or address in the URI. Turning it off needs tls.peer-names.")
            .withDefault(true);

    /** Every shared setting, in the order in which they are shown. */
    public static final List<Setting<?>> ALL = List.of(
            TRANSPORTS,
            INTERFACES,
            ALLOW_BYPASS,
            PROGRESS,
            SPIN_TIME,
            WORKERS,
            CONNECT_TIMEOUT,
            PATH_TIMEOUT,
            SUSPECT_TIMEOUT,
            PEER_TIMEOUT,
            SEND_TIMEOUT,
            CLOSE_TIMEOUT,
            HANDSHAKE_TIMEOUT,
            PROBE_TIMEOUT,
            MAX_MESSAGE_SIZE,
            MAX_ADDRESS_SIZE,
            MAX_CONNECTIONS,
            MAX_HANDSHAKES,
            MAX_LANES,
            SEND_BUFFER,
            RECEIVE_WINDOW,
            MAX_BUFFERED_BYTES,
            HOST_ROOT,
            TLS_CERTIFICATE,
            TLS_KEY,
            TLS_KEY_PASSWORD,
            TLS_KEY_STORE,
            TLS_KEY_STORE_PASSWORD,
            TLS_TRUST_STORE,
            TLS_TRUST_STORE_PASSWORD,
            TLS_PEER_NAMES,
            TLS_VERIFY_HOST);

    /** Keys that stored settings files may hold, and that no longer have an effect. */
    static final List<Setting<?>> RETIRED = List.of(
            Setting.size("reassembly-budget", MIB, 1024 * GIB, "max-buffered-bytes covers all of a node's memory"));

    private CoreSettings() {}

    /** Returns the names that no plugin may have, because they mean something else in the settings or in an address. */
    public static Set<String> reservedNames() {
        return Stream.concat(
                        Stream.of(AUTO, "weft"), ALL.stream().map(setting -> SettingsLoader.sectionOf(setting.key())))
                .collect(Collectors.toSet());
    }

    private static void requireFolder(String name) {
        if (name.isEmpty() || !Files.isDirectory(Path.of(name))) {
            throw new IllegalArgumentException("'" + name + "' is not a folder");
        }
    }
}
