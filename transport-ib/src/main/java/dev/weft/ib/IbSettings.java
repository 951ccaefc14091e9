package dev.weft.ib;

import dev.weft.Setting;
import dev.weft.verbs.Verbs;
import java.time.Duration;
import java.util.List;

/** The plugin's settings. */
final class IbSettings {
    static final Setting<List<String>> DEVICES = Setting.list(
                    "ib.devices", "The adapters or ports to use, such as mlx5_0 or mlx5_0:1. Empty means all.")
            .withDefault(List.of());
    static final Setting<Integer> GID_INDEX = Setting.integer(
            "ib.gid-index", 0, 255, "The only GID to use. Without it, the best one that both ends share is chosen.");
    static final Setting<Integer> SERVICE_LEVEL = Setting.integer(
                    "ib.service-level", 0, 15, "The service level of outgoing packets.")
            .withDefault(0);
    static final Setting<Integer> TRAFFIC_CLASS = Setting.integer(
                    "ib.traffic-class", 0, 255, "The traffic class of global route headers; on RoCE v2, DSCP times 4.")
            .withDefault(0);
    static final Setting<Integer> PARTITION_KEY = Setting.integer(
            "ib.partition-key",
            1,
            0xffff,
            "The only partition to use; the membership bit is ignored. Without it, the first shared one is chosen.");
    static final Setting<Integer> PATH_BITS = Setting.integer(
                    "ib.path-bits",
                    0,
                    127,
                    "The low bits of both LIDs on links dialled from here; needs an LMC above 0.")
            .withDefault(0);
    static final Setting<Integer> MTU = Setting.integer(
                    "ib.mtu",
                    256,
                    4096,
                    "The most payload in one packet: 256, 512, 1024, 2048 or 4096. Without it, what both ports allow.")
            .checkedBy(bytes -> {
                if (!IbAddress.isMtu(bytes)) {
                    throw new IllegalArgumentException(
                            "it must be 256, 512, 1024, 2048 or 4096; an Ethernet MTU of 1500 has room for 1024");
                }
            });
    static final Setting<Boolean> ROUTED = Setting.flag(
                    "ib.routed", "Whether InfiniBand ports with other subnet prefixes are worth trying.")
            .withDefault(false);
    static final Setting<Integer> SEND_DEPTH = Setting.integer(
                    "ib.send-depth",
                    8,
                    Credits.MOST,
                    "The requests that one link may have under way, in each direction.")
            .withDefault(64);
    static final Setting<Integer> SEND_BUFFERS = Setting.integer(
                    "ib.send-buffers", 8, 32_768, "The 8 KiB send buffers that one worker's links share on each port.")
            .withDefault(128);
    static final Setting<Integer> RECEIVE_DEPTH = Setting.integer(
                    "ib.receive-depth",
                    8,
                    32_768,
                    "The 8 KiB receive buffers that one worker's busy links share on each port.")
            .withDefault(256);
    static final Setting<Integer> READ_BUFFERS = Setting.integer(
                    "ib.read-buffers",
                    1,
                    1024,
                    "The memory, in units of 256 KiB, through which one worker copies gets and puts on each port.")
            .withDefault(8);
    static final Setting<Integer> INLINE_SIZE = Setting.integer(
                    "ib.inline-size", 0, 1024, "The most bytes sent inside a request; less if the adapter refuses.")
            .withDefault(128);
    static final Setting<Long> LEND_THRESHOLD = Setting.size(
                    "ib.lend-threshold",
                    4096,
                    1L << 30,
                    "The size from which a get or a put registers a direct buffer outside a block, and does not copy it.")
            .withDefault(128L << 10);
    static final Setting<Boolean> REMOTE_MEMORY = Setting.flag(
                    "ib.remote-memory",
                    "Whether gets and puts may be RDMA reads and writes. If not, they travel as messages, and pin nothing.")
            .withDefault(true);
    static final Setting<Duration> RETRY_TIMEOUT = Setting.duration(
                    "ib.retry-timeout",
                    Duration.ofMillis(1),
                    Duration.ofSeconds(60),
                    "How long the adapter waits before it repeats a packet, rounded up to 4.096 us times a power of two. The link fails after 7 repeats.")
            .withDefault(Duration.ofMillis(64));
    static final Setting<String> LIBRARY = Setting.text("ib.library", "The name or absolute path of libibverbs.")
            .withDefault(Verbs.SYSTEM_LIBRARY);

    static final List<Setting<?>> ALL = List.of(
            DEVICES,
            GID_INDEX,
            SERVICE_LEVEL,
            TRAFFIC_CLASS,
            PARTITION_KEY,
            PATH_BITS,
            MTU,
            ROUTED,
            SEND_DEPTH,
            SEND_BUFFERS,
            RECEIVE_DEPTH,
            READ_BUFFERS,
            INLINE_SIZE,
            LEND_THRESHOLD,
            REMOTE_MEMORY,
            RETRY_TIMEOUT,
            LIBRARY);

    private IbSettings() {}
}
