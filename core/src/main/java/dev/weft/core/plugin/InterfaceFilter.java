package dev.weft.core.plugin;

import dev.weft.core.settings.CheckedSettings;
import dev.weft.core.settings.Spelling;
import dev.weft.core.settings.Values;
import dev.weft.spi.Host;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.IpPrefix;
import dev.weft.spi.Medium;
import dev.weft.spi.NetworkDevice;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The {@code interfaces} setting. Immutable. */
final class InterfaceFilter {
    private static final String OCTET = "(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)";
    private static final Pattern IPV4 = Pattern.compile("(" + OCTET + "\\.){3}" + OCTET);
    private static final Pattern IPV6 = Pattern.compile("\\p{XDigit}*:\\p{XDigit}*:[\\p{XDigit}:.]*");

    /** One entry: either a pattern for names or a subnet. */
    private record Rule(
            Values.Item item,
            String body,
            boolean excludes,
            boolean optional,
            Pattern names,
            Optional<IpPrefix> subnet) {

        boolean matches(String device, String wire, List<NetworkDevice> devices) {
            if (subnet.isEmpty()) {
                return names.matcher(device).matches() || names.matcher(wire).matches();
            }
            return devices.stream()
                    .filter(candidate -> candidate.name().equals(wire))
                    .flatMap(candidate -> candidate.addresses().stream())
                    .anyMatch(address -> subnet.get().contains(address.address()));
        }

        boolean isExactName() {
            return subnet.isEmpty() && !body.contains("*");
        }
    }

    private final List<Rule> rules = new ArrayList<>();
    private final Host host;

    /** Throws {@link SettingsException} if an entry is malformed. */
    InterfaceFilter(List<Values.Item> items, Host host) {
        this.host = host;
        List<String> problems = new ArrayList<>();
        for (Values.Item item : items) {
            try {
                rules.add(parse(item));
            } catch (IllegalArgumentException | UnknownHostException e) {
                problems.add(item.origin() + ": interfaces: '" + item.text()
                        + "' is not a name, a glob or a CIDR such as 10.0.0.0/8: " + e.getMessage());
            }
        }
        if (!problems.isEmpty()) {
            throw CheckedSettings.failure(problems);
        }
    }

    boolean isEmpty() {
        return rules.isEmpty();
    }

    boolean namesAny() {
        return rules.stream().anyMatch(rule -> !rule.excludes());
    }

    /** Returns what {@link #apply} needs of the host, which is nothing unless there is a CIDR. */
    List<NetworkDevice> readDevices() {
        return rules.stream().anyMatch(rule -> rule.subnet().isPresent()) ? host.networkDevices() : List.of();
    }

    /** Returns {@code described}, marked unusable if the setting leaves it out. */
    InterfaceDescription apply(InterfaceDescription described, List<NetworkDevice> devices) {
        if (!described.isUsable()) {
            return described;
        }
        return whyExcluded(described.device(), described.wire(), described.medium() == Medium.SHARED_MEMORY, devices)
                .map(reason -> described.toBuilder().unusable(reason).build())
                .orElse(described);
    }

    boolean allows(String device, String wire) {
        return whyExcluded(device, wire, false, readDevices()).isEmpty();
    }

    /** Returns why the setting leaves out the network device of that name, if it does. */
    Optional<String> whyExcluded(String device, List<NetworkDevice> devices) {
        return whyExcluded(device, device, false, devices);
    }

    private Optional<String> whyExcluded(
            String device, String wire, boolean needsNoEntry, List<NetworkDevice> devices) {
        boolean restricted = false;
        boolean included = needsNoEntry;
        for (Rule rule : rules) {
            boolean matches = rule.matches(device, wire, devices);
            if (matches && rule.excludes()) {
                return excluded(rule.item().text());
            }
            restricted |= !rule.excludes();
            included |= matches;
        }
        return included || !restricted
                ? Optional.empty()
                : excluded(rules.stream().map(rule -> rule.item().text()).collect(Collectors.joining(",")));
    }

    /**
     * Fails if an exact name matches nothing, or if no entry matches anything. Entries marked optional never fail, and
     * nor do exclusions: hosts differ in what they have to exclude.
     */
    void requireMatches(List<InterfaceDescription> described) {
        List<NetworkDevice> devices = host.networkDevices();
        Predicate<Rule> matchesSomething =
                rule -> described.stream().anyMatch(one -> rule.matches(one.device(), one.wire(), devices))
                        || devices.stream().anyMatch(one -> rule.matches(one.name(), one.name(), devices));
        List<Rule> positive = rules.stream().filter(rule -> !rule.excludes()).toList();
        boolean anyMatches = positive.stream().anyMatch(matchesSomething);
        Set<String> names = new TreeSet<>();
        devices.forEach(device -> names.add(device.name()));
        described.forEach(one -> names.add(one.device()));
        List<String> addresses = devices.stream()
                .flatMap(device -> device.addresses().stream())
                .map(IpPrefix::toString)
                .toList();
        List<String> problems = positive.stream()
                .filter(rule -> !rule.optional() && (rule.isExactName() || !anyMatches))
                .filter(matchesSomething.negate())
                .map(rule -> {
                    Collection<String> valid = rule.subnet().isPresent() ? addresses : names;
                    return rule.item().origin() + ": interfaces: no interface matches '" + rule.body() + "'"
                            + Spelling.suggest(rule.body(), valid) + " This host has: " + String.join(", ", valid)
                            + ". If only some hosts have it, write \"" + rule.body() + "?\".";
                })
                .toList();
        if (!problems.isEmpty()) {
            throw CheckedSettings.failure(problems);
        }
    }

    private static Optional<String> excluded(String by) {
        return Optional.of("excluded by the setting interfaces = " + by);
    }

    private static Rule parse(Values.Item item) throws UnknownHostException {
        String text = item.text();
        String body = text.replaceFirst("^!", "").replaceFirst("\\?$", "").strip();
        if (body.isEmpty() || body.matches(".*[?!\\[\\]\\s].*")) {
            throw new IllegalArgumentException("commas separate entries, and the only wildcard is *");
        }
        String names = Arrays.stream(body.split("\\*+", -1)).map(Pattern::quote).collect(Collectors.joining(".*"));
        return new Rule(item, body, text.startsWith("!"), text.endsWith("?"), Pattern.compile(names), subnetOf(body));
    }

    private static Optional<IpPrefix> subnetOf(String body) throws UnknownHostException {
        String[] parts = body.split("/", 2);
        boolean ipv6 = IPV6.matcher(parts[0]).matches();
        if (!ipv6 && !IPV4.matcher(parts[0]).matches()) {
            if (parts.length == 2) {
                throw new IllegalArgumentException("'" + parts[0] + "' is not an IP address");
            }
            return Optional.empty();
        }
        if (parts.length == 2 && !parts[1].matches("\\d{1,3}")) {
            throw new IllegalArgumentException("'" + parts[1] + "' is not a prefix length");
        }
        // Only literals get here, and the brackets keep a malformed one from being looked up as a name.
        InetAddress address = InetAddress.getAllByName(ipv6 ? "[" + parts[0] + "]" : parts[0])[0];
        return Optional.of(new IpPrefix(
                address, parts.length == 2 ? Integer.parseInt(parts[1]) : address.getAddress().length * Byte.SIZE));
    }
}
