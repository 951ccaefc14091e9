package dev.weft.usnic.transport;

import dev.weft.Setting;
import dev.weft.Settings;
import dev.weft.spi.Host;
import dev.weft.spi.HostIdentity;
import dev.weft.spi.IpPrefix;
import dev.weft.spi.IpRoute;
import dev.weft.spi.NetworkDevice;
import dev.weft.spi.TransportContext;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/** A host and settings that a test spells out. */
final class FakeHost implements Host, Settings, TransportContext {
    final Map<String, Object> values = new HashMap<>();
    final List<NetworkDevice> devices = new ArrayList<>();
    final List<IpRoute> routes = new ArrayList<>();
    private final Path root;
    private final boolean saved;

    FakeHost(Path root, boolean saved) {
        this.root = root;
        this.saved = saved;
    }

    record Device(String name, Optional<String> whyUnusable, int mtu, OptionalInt speedMbps, List<IpPrefix> addresses)
            implements NetworkDevice {
        static Device up(String name, int mtu, OptionalInt speed, String address) {
            return new Device(name, Optional.empty(), mtu, speed, List.of(prefix(address)));
        }

        @Override
        public int index() {
            return 1;
        }

        @Override
        public LinkType linkType() {
            return name.equals("lo") ? LinkType.LOOPBACK : LinkType.ETHERNET;
        }

        @Override
        public String hardwareAddress() {
            return "";
        }
    }

    static IpPrefix prefix(String text) {
        String[] parts = text.split("/", -1);
        return new IpPrefix(ip(parts[0]), Integer.parseInt(parts[1]));
    }

    static InetAddress ip(String literal) {
        try {
            return InetAddress.getByName(literal);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public Path root() {
        return root;
    }

    @Override
    public boolean isSaved() {
        return saved;
    }

    @Override
    public HostIdentity identity() {
        return new HostIdentity(1, 1);
    }

    @Override
    public List<NetworkDevice> networkDevices() {
        return devices;
    }

    @Override
    public List<IpRoute> routes() {
        return routes;
    }

    @Override
    @SuppressWarnings("unchecked")
    public <T> Optional<T> find(Setting<T> setting) {
        return Optional.ofNullable((T) values.get(setting.key())).or(setting::defaultValue);
    }

    @Override
    public List<Settings.Entry> entries() {
        return List.of();
    }

    @Override
    public Settings settings() {
        return this;
    }

    @Override
    public Host host() {
        return this;
    }

    @Override
    public long nanoTime() {
        return System.nanoTime();
    }
}
