package dev.weft.core.settings;

import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * Tells a mistyped setting from a name that only shares Weft's prefix. Installers, build tools and applications all
 * make such variables and properties: {@code WEFT_HOME}, {@code weft.version}.
 */
final class NearMisses {
    private final List<String> keys;
    private final List<String> sections;

    NearMisses(Collection<String> keys, Collection<String> plugins) {
        this.keys = keys.stream().map(NearMisses::words).toList();
        // A guess at a TLS key that is passed over would leave the node unprotected.
        this.sections = Stream.concat(Stream.of("tls"), plugins.stream()).toList();
    }

    /** Returns whether {@code name}, without its prefix, looks like a setting. */
    boolean includes(String name) {
        String typed = words(name);
        boolean severalWords = typed.contains("-");
        return typed.equals("tls")
                || sections.stream().anyMatch(section -> typed.startsWith(section + "-"))
                || typed.matches("[a-z0-9]+-optional")
                || keys.stream()
                        .anyMatch(key -> Spelling.isClose(typed, key)
                                || typed.equals("weft-" + key)
                                || (severalWords && (key.endsWith("-" + typed) || typed.startsWith(key + "-"))));
    }

    private static String words(String name) {
        return name.toLowerCase(Locale.ROOT).replaceAll("[._]", "-");
    }
}
