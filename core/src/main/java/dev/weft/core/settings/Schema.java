package dev.weft.core.settings;

import dev.weft.Setting;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What settings are checked against.
 *
 * @param pluginSettings the declarations of every working plugin
 * @param plugins the names of the working plugins
 * @param brokenPlugins the names of plugins that were found but cannot be used; their sections go unchecked
 * @param absentPluginHelp sentences that say which plugins were found, and why one might be missing
 */
public record Schema(
        List<Setting<?>> pluginSettings, List<String> plugins, Set<String> brokenPlugins, String absentPluginHelp) {

    List<Setting<?>> declared() {
        return Stream.concat(CoreSettings.ALL.stream(), pluginSettings.stream()).toList();
    }

    boolean hasPlugin(String name) {
        return plugins.contains(name) || brokenPlugins.contains(name);
    }
}
