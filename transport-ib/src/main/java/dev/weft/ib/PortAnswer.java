package dev.weft.ib;

import dev.weft.spi.Host;
import dev.weft.spi.TransportException;
import dev.weft.verbs.PortAttributes;
import java.io.IOException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What an adapter says of a port, and sysfs does not. */
record PortAnswer(int activeMtu, boolean requiresGlobalRoute) {
    private static final Pattern TEXT = Pattern.compile("mtu (\\d{1,4}), global route (true|false)");

    /** Throws why the port cannot be used. Returns null for a saved host whose adapter was not asked. */
    static @Nullable PortAnswer of(SysfsPort port, Host host, @Nullable Hardware hardware) throws IOException {
        String name = "ib.port." + port.name();
        if (hardware != null) {
            return host.ask(name, () -> of(hardware.check(port.adapter(), port.number())), PortAnswer::text);
        }
        String saved = host.savedAnswer(name).orElse(null);
        if (saved == null) {
            return null;
        }
        Matcher parts = TEXT.matcher(saved);
        if (!parts.matches() || !IbAddress.isMtu(Integer.parseInt(parts.group(1)))) {
            throw new TransportException("the saved answer " + name + " is malformed", "save the host again");
        }
        return new PortAnswer(Integer.parseInt(parts.group(1)), Boolean.parseBoolean(parts.group(2)));
    }

    private static PortAnswer of(PortAttributes live) {
        return new PortAnswer(live.activeMtu(), live.requiresGlobalRoute());
    }

    private String text() {
        return "mtu " + activeMtu + ", global route " + requiresGlobalRoute;
    }
}
