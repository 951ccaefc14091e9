package dev.weft.usnic.transport;

import dev.weft.spi.InterfaceDescription;
import java.net.URI;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The parts of {@code usnic://HOST[:PORT]}. {@link URI} cannot split it, because {@code usnic_0} is no host name.
 *
 * @param host a device, an IPv4 address or, to dial, a host's name
 * @param port 0 if there is none
 */
record UsnicUri(String host, int port) {
    private static final Pattern FORM = Pattern.compile("//([\\w.-]+)(?::(\\d{1,5}))?/?");

    static UsnicUri parse(URI uri) {
        Matcher parts = FORM.matcher(uri.getRawSchemeSpecificPart());
        if (!parts.matches() || uri.getRawFragment() != null) {
            throw new IllegalArgumentException(
                    "expected a device or an IPv4 address, and a port, as in usnic://usnic_0 or usnic://10.0.0.1:7000");
        }
        int port = parts.group(2) == null ? 0 : Integer.parseInt(parts.group(2));
        if (port > 0xffff) {
            throw new IllegalArgumentException("a port must be from 0 to 65535, not " + port);
        }
        return new UsnicUri(parts.group(1), port);
    }

    /** Returns whether a listener at this URI belongs on the interface. */
    boolean names(InterfaceDescription local) {
        return host.equals(local.device())
                || host.equals("0.0.0.0")
                || host.equals(UsnicAddress.of(local).ip().getHostAddress());
    }
}
