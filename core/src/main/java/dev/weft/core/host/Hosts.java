package dev.weft.core.host;

import dev.weft.Settings;
import dev.weft.SettingsException;
import dev.weft.core.settings.CoreSettings;
import dev.weft.spi.Host;
import dev.weft.spi.PeerText;
import java.util.Optional;

/** Opens the inventory that the settings ask for. */
public final class Hosts {
    private Hosts() {}

    /**
     * Returns the live host or, with {@code host.root}, a saved one. Any thread.
     *
     * @throws SettingsException if {@code host.root} is not a saved host
     */
    public static Host open(Settings settings) {
        Optional<String> root = settings.find(CoreSettings.HOST_ROOT);
        if (root.isEmpty()) {
            return new LiveHost(java.nio.file.Path.of("/"));
        }
        try {
            return SavedHost.open(java.nio.file.Path.of(root.get()));
        } catch (IllegalArgumentException e) {
            String origin = settings.entries().stream()
                    .filter(entry -> entry.key().equals(CoreSettings.HOST_ROOT.key()))
                    .map(entry -> entry.origin() + ": ")
                    .findFirst()
                    .orElse("");
            throw new SettingsException(origin + "host.root = " + PeerText.escape(root.get() + ": " + e.getMessage()));
        }
    }
}
