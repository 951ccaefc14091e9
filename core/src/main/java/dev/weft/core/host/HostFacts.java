package dev.weft.core.host;

import dev.weft.spi.DeviceKind;
import dev.weft.spi.HostIdentity;
import dev.weft.spi.IpPrefix;
import dev.weft.spi.NetworkDevice.LinkType;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Core's own part of the {@link Answers}: the identity, which keeps the boot id private, and the devices as the JDK
 * lists them, since no kernel file says which device holds an IPv4 address. A malformed one throws {@link
 * IllegalArgumentException}.
 */
final class HostFacts {
    private static final String IDENTITY = "host.identity";
    private static final String DEVICE = "host.device.";
    private static final HexFormat HEX = HexFormat.of();

    private HostFacts() {}

    static void putIdentity(Answers answers, HostIdentity identity) {
        answers.put(IDENTITY, HEX.toHexDigits(identity.machine()) + " " + HEX.toHexDigits(identity.networkNamespace()));
    }

    static Optional<HostIdentity> identity(Answers answers) {
        return answers.get(IDENTITY)
                .map(text -> parse(
                        IDENTITY,
                        text.split(" ", -1),
                        words -> new HostIdentity(
                                HexFormat.fromHexDigitsToLong(words[0]), HexFormat.fromHexDigitsToLong(words[1]))));
    }

    /** Each is its index, link type, kind, fault, MTU, hardware address, and addresses as bytes with a length. */
    static void putDevices(Answers answers, Collection<Device> devices) {
        for (Device device : devices) {
            answers.put(
                    DEVICE + device.name(),
                    String.join(
                            ",",
                            Integer.toString(device.index()),
                            device.linkType().name(),
                            device.kind().name(),
                            device.whyUnusable().orElse(""),
                            Integer.toString(device.shownMtu().orElse(0)),
                            device.hardwareAddress(),
                            device.addresses().stream()
                                    .map(held -> HEX.formatHex(held.address().getAddress()) + "/" + held.length())
                                    .collect(Collectors.joining(" "))));
        }
    }

    static Map<String, Device> devices(Answers answers) {
        Map<String, Device> devices = new HashMap<>();
        answers.under(DEVICE)
                .forEach((name, text) ->
                        devices.put(name, parse(DEVICE + name, text.split(",", -1), words -> device(name, words))));
        return devices;
    }

    private static Device device(String name, String[] words) {
        List<IpPrefix> addresses = new ArrayList<>();
        for (String held : words[6].isEmpty() ? new String[0] : words[6].split(" ", -1)) {
            String[] parts = held.split("/", -1);
            addresses.add(new IpPrefix(ProcNet.address(HEX.parseHex(parts[0])), Integer.parseInt(parts[1])));
        }
        int mtu = Integer.parseInt(words[4]);
        return new Device(
                name,
                Integer.parseInt(words[0]),
                LinkType.valueOf(words[1]),
                DeviceKind.valueOf(words[2]),
                Optional.of(words[3]).filter(fault -> !fault.isEmpty()),
                mtu > 0 ? OptionalInt.of(mtu) : OptionalInt.empty(),
                OptionalInt.empty(),
                words[5],
                List.copyOf(addresses),
                List.of());
    }

    private static <T> T parse(String name, String[] words, Function<String[], T> parser) {
        try {
            return parser.apply(words);
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw new IllegalArgumentException(Answers.FILE + " has a malformed answer for " + name, e);
        }
    }
}
