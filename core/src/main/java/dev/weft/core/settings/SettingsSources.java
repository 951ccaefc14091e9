package dev.weft.core.settings;

import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Where settings come from, weakest first.
 *
 * @param file the settings file, if there is one
 * @param resource the class path's settings, which are read only if there is no file
 * @param environment all variables; those that start with {@code WEFT_} may be settings
 * @param systemProperties all properties; those that start with {@code weft.} may be settings
 * @param overrides keys without the prefix, from code or {@code --set}
 */
public record SettingsSources(
        Optional<Path> file,
        Optional<URL> resource,
        Map<String, String> environment,
        Map<String, String> systemProperties,
        Map<String, String> overrides) {

    /** Returns this process's sources. Without a {@code file}, the working directory's is used, if it has one. */
    public static SettingsSources ofProcess(Optional<Path> file, ClassLoader loader, Map<String, String> overrides) {
        Map<String, String> properties = new HashMap<>();
        for (String name : System.getProperties().stringPropertyNames()) {
            properties.put(name, System.getProperty(name, ""));
        }
        return new SettingsSources(
                file.or(() -> Stream.of("weft.conf", "weft.json", "weft.properties")
                        .map(Path::of)
                        .filter(Files::exists)
                        .findFirst()),
                Optional.ofNullable(loader.getResource("weft.conf")),
                System.getenv(),
                properties,
                overrides);
    }
}
