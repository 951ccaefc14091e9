package dev.weft.tcp;

import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.PeerText;
import dev.weft.spi.TransportException;
import java.net.InetAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The parts of {@code tcp://HOST:PORT}.
 *
 * @param host a name or an IP address, without brackets
 * @param zone the interface of a link-local IPv6 address, or an empty text
 */
record TcpUri(String host, String zone, int port) {
    /** {@link URI#getHost} refuses names with an underscore, which container platforms hand out. */
    private static final Pattern FORM =
            Pattern.compile("//(?:\\[([^\\]%]+)(?:%([^\\]]+))?\\]|([^\\[\\]:@/?%]+)):([0-9]{1,5})/?");

    private static final int MAX_PORT = 65_535;

    static TcpUri parse(URI uri) {
        Matcher parts = FORM.matcher(uri.getRawSchemeSpecificPart());
        if (!parts.matches() || uri.getRawFragment() != null) {
            throw new IllegalArgumentException("expected tcp://HOST:PORT, with an IPv6 address in brackets");
        }
        int port = Integer.parseInt(parts.group(4));
        if (port > MAX_PORT) {
            throw new IllegalArgumentException("the port must be at most " + MAX_PORT + ", not " + port);
        }
        return new TcpUri(
                parts.group(1) != null ? parts.group(1) : parts.group(3),
                Objects.requireNonNullElse(parts.group(2), ""),
                port);
    }

    /** Returns the host's addresses, at least one. May block. */
    List<InetAddress> lookUp() throws TransportException {
        try {
            return List.of(InetAddress.getAllByName(host));
        } catch (UnknownHostException e) {
            throw new TransportException(
                    "unknown host " + PeerText.escape(host),
                    "check the spelling and this host's name service, or give an IP address",
                    e);
        }
    }

    /** Returns whether whoever wrote the host can see whether it is on loopback. */
    boolean isLiteralOrLocalhost() {
        return host.contains(":")
                || host.matches("[0-9.]+")
                || host.toLowerCase(Locale.ROOT).matches("(.*[.-])?(localhost|loopback)[46]?(\\..*)?");
    }

    /** Returns whether the zone is absent or names {@code local}. RFC 6874 writes its percent sign as {@code %25}. */
    boolean admits(InterfaceDescription local) {
        return zone.isEmpty()
                || Stream.of(local.device(), Integer.toString(HostProperties.indexOf(local)))
                        .anyMatch(name -> zone.equals(name) || zone.equals("25" + name));
    }

    URI withPort(int bound) {
        String authority = host.contains(":") ? "[" + host + (zone.isEmpty() ? "" : "%" + zone) + "]" : host;
        return URI.create("tcp://" + authority + ":" + bound);
    }
}
