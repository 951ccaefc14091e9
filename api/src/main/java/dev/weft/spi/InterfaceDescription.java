package dev.weft.spi;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One device or port of a transport, as plain data that can be saved. Immutable. */
public final class InterfaceDescription {
    /** Where a link's speed came from. */
    public enum SpeedSource {
        /** The device said so. */
        REPORTED,
        /** A setting said so. */
        CONFIGURED,
        /** Nothing said, so it is a guess. */
        ASSUMED
    }

    // These are kept as properties, so that a saved description holds them too.
    private static final String OTHER_WIRES = "otherWires";
    private static final String TUNNEL = "tunnel";
    private static final String VIRTUAL = "virtual";
    private static final String MTU_ASSUMED = "mtuAssumed";

    private final Builder values;

    private InterfaceDescription(Builder values) {
        this.values = values;
    }

    /** Starts the description of a usable interface with an MTU of 1,500 and an assumed 100 Mb/s. */
    public static Builder builder(String device, Medium medium) {
        return new Builder(device, medium);
    }

    /** Returns a builder that starts from this description. */
    public Builder toBuilder() {
        return values.copy();
    }

    /** Returns the name, which is unique within the transport. */
    public String device() {
        return values.device;
    }

    /** Returns what kind of link it gives. */
    public Medium medium() {
        return values.medium;
    }

    /** Returns the kernel's network device that shares its wire; by default, its own name. */
    public String wire() {
        return values.wire;
    }

    /** Returns {@link #wire}, and then the other network devices on that wire. */
    public List<String> wires() {
        String others = values.properties.get(OTHER_WIRES);
        return others == null
                ? List.of(wire())
                : Stream.concat(Stream.of(wire()), Stream.of(others.split(" "))).toList();
    }

    /** Returns whether its traffic goes through a tunnel, which may be protecting it. */
    public boolean isTunnel() {
        return Boolean.parseBoolean(values.properties.get(TUNNEL));
    }

    /** Returns what stands behind it. */
    public DeviceKind kind() {
        if (isTunnel()) {
            return DeviceKind.TUNNEL;
        }
        return Boolean.parseBoolean(values.properties.get(VIRTUAL)) ? DeviceKind.VIRTUAL : DeviceKind.PHYSICAL;
    }

    /** Returns whether it can carry links. */
    public boolean isUsable() {
        return values.reason.isEmpty();
    }

    /** Returns why it is not usable; empty if it is. */
    public String reason() {
        return values.reason;
    }

    /** Returns the largest frame in bytes. */
    public int mtu() {
        return values.mtu;
    }

    /** Returns whether {@link #mtu} is a guess. */
    public boolean isMtuAssumed() {
        return Boolean.parseBoolean(values.properties.get(MTU_ASSUMED));
    }

    /** Returns the link's speed. */
    public long speedMbps() {
        return values.speedMbps;
    }

    /** Returns where {@link #speedMbps} came from. */
    public SpeedSource speedSource() {
        return values.speedSource;
    }

    /** Returns the estimated one-way latency of a small message. */
    public long latencyNanos() {
        return values.latencyNanos;
    }

    /** Returns the estimated payload bandwidth. */
    public long bytesPerSecond() {
        return values.bytesPerSecond;
    }

    /** Returns whether it holds a default route, which breaks ties between paths. */
    public boolean hasDefaultRoute() {
        return values.defaultRoute;
    }

    /** Returns its addresses before any listener exists: enough for reachability, though not to dial. */
    public List<Address> addresses() {
        return values.addresses;
    }

    /** Returns whatever else the plugin wants shown, or needs for {@link TransportProvider#reach}, sorted by key. */
    public Map<String, String> properties() {
        return Collections.unmodifiableMap(values.properties);
    }

    /** Returns the plugin's own object, if it is of that type. A description that was read from a file has none. */
    public <T> Optional<T> attachment(Class<T> type) {
        return Optional.ofNullable(values.attachment).filter(type::isInstance).map(type::cast);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof InterfaceDescription that && values.asList().equals(that.values.asList());
    }

    @Override
    public int hashCode() {
        return values.asList().hashCode();
    }

    @Override
    public String toString() {
        return values.asList().toString();
    }

    /** Collects a description. For one thread at a time. */
    public static final class Builder {
        private final String device;
        private final Medium medium;
        private final Map<String, String> properties = new TreeMap<>();
        private String wire;
        private String reason = "";
        private int mtu = 1500;
        private long speedMbps = 100;
        private SpeedSource speedSource = SpeedSource.ASSUMED;
        private long latencyNanos = 10_960;
        private long bytesPerSecond = 12_500_000;
        private boolean defaultRoute;
        private List<Address> addresses = List.of();
        private @Nullable Object attachment;

        private Builder(String device, Medium medium) {
            this.device = device;
            this.medium = medium;
            this.wire = device;
        }

        /** Names the kernel's network device that shares this interface's wire. */
        public Builder wire(String networkDevice) {
            this.wire = networkDevice;
            return this;
        }

        /** Names further network devices on this interface's wire, such as its VLANs or its IPoIB devices. */
        public Builder otherWires(List<String> networkDevices) {
            return optionalProperty(OTHER_WIRES, String.join(" ", networkDevices));
        }

        /** Says whether its traffic goes through a tunnel. A connection that is dialled through one stays there. */
        public Builder tunnel(boolean tunnel) {
            return optionalProperty(TUNNEL, tunnel ? "true" : "");
        }

        /** Says what stands behind it, and so also whether it is a {@link #tunnel}. */
        public Builder kind(DeviceKind kind) {
            return tunnel(kind == DeviceKind.TUNNEL)
                    .optionalProperty(VIRTUAL, kind == DeviceKind.VIRTUAL ? "true" : "");
        }

        private Builder optionalProperty(String key, String value) {
            properties.compute(key, (same, old) -> value.isEmpty() ? null : value);
            return this;
        }

        /** Marks the interface as unusable, for a reason that is not empty. */
        public Builder unusable(String reason) {
            this.reason = reason;
            return this;
        }

        /** Sets the largest frame in bytes. */
        public Builder mtu(int mtu) {
            this.mtu = mtu;
            return this;
        }

        /** Says whether the MTU is a guess. */
        public Builder mtuAssumed(boolean assumed) {
            return optionalProperty(MTU_ASSUMED, assumed ? "true" : "");
        }

        /** Sets the link's speed, which is only shown; ranking uses {@link #cost}. */
        public Builder speed(long megabitsPerSecond, SpeedSource source) {
            this.speedMbps = megabitsPerSecond;
            this.speedSource = source;
            return this;
        }

        /** Sets the figures by which paths are ranked. */
        public Builder cost(long latencyNanos, long bytesPerSecond) {
            this.latencyNanos = latencyNanos;
            this.bytesPerSecond = bytesPerSecond;
            return this;
        }

        /** Says whether it holds a default route. */
        public Builder defaultRoute(boolean defaultRoute) {
            this.defaultRoute = defaultRoute;
            return this;
        }

        /** Sets its addresses. */
        public Builder addresses(List<Address> addresses) {
            this.addresses = List.copyOf(addresses);
            return this;
        }

        /** Sets one property. */
        public Builder property(String key, String value) {
            properties.put(key, value);
            return this;
        }

        /** Attaches an object of the plugin's, which any thread may use. It is neither saved nor compared. */
        public Builder attachment(Object attachment) {
            this.attachment = attachment;
            return this;
        }

        /** Returns the description. The builder may be used again. */
        public InterfaceDescription build() {
            return new InterfaceDescription(copy());
        }

        private Builder copy() {
            Builder copy = new Builder(device, medium)
                    .wire(wire)
                    .unusable(reason)
                    .mtu(mtu)
                    .speed(speedMbps, speedSource)
                    .cost(latencyNanos, bytesPerSecond)
                    .defaultRoute(defaultRoute)
                    .addresses(addresses);
            copy.properties.putAll(properties);
            copy.attachment = attachment;
            return copy;
        }

        private List<Object> asList() {
            return List.of(
                    device,
                    medium,
                    wire,
                    reason,
                    mtu,
                    speedMbps,
                    speedSource,
                    latencyNanos,
                    bytesPerSecond,
                    defaultRoute,
                    addresses,
                    properties);
        }
    }
}
