package dev.weft.core.settings;

import com.typesafe.config.ConfigValue;
import dev.weft.Setting;
import dev.weft.Settings;
import dev.weft.SettingsException;
import dev.weft.spi.PeerText;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** The settings of one node, read from every source and checked. Immutable. */
public final class CheckedSettings implements Settings {
    private static final int MOST_PROBLEMS_SHOWN = 20;
    private static final int LONGEST_PROBLEM = 4000;

    private final List<Setting<?>> declared;
    private final Map<String, ConfigValue> given;
    private final Map<String, Object> values;

    CheckedSettings(List<Setting<?>> declared, Map<String, ConfigValue> given, Map<String, Object> values) {
        this.declared = declared;
        this.given = Map.copyOf(given);
        this.values = Map.copyOf(values);
    }

    /**
     * Reads the sources. The value of {@code transports} comes back in lower case, without marks and without the
     * optional plugins that are absent.
     *
     * @throws SettingsException with one line for each problem
     */
    public static CheckedSettings load(SettingsSources sources, Schema schema) {
        return new SettingsLoader(schema).load(sources);
    }

    /** Returns the exception for some problems, each on one printable line. */
    public static SettingsException failure(List<String> problems) {
        String shown = problems.stream()
                .limit(MOST_PROBLEMS_SHOWN)
                .map(line -> line.length() > LONGEST_PROBLEM ? line.substring(0, LONGEST_PROBLEM) + "..." : line)
                .map(PeerText::escape)
                .collect(Collectors.joining("\n"));
        int more = problems.size() - MOST_PROBLEMS_SHOWN;
        return new SettingsException(more > 0 ? shown + "\nand " + more + " more" : shown);
    }

    /** Returns the entries given for a list, each with its origin; none if the list has its default. */
    public List<Values.Item> items(Setting<List<String>> setting) {
        ConfigValue list = given.get(setting.key());
        return list == null ? List.of() : Values.items(setting, list);
    }

    @Override
    @SuppressWarnings("unchecked") // The value was parsed for the one declaration of this key.
    public <T> Optional<T> find(Setting<T> setting) {
        // An adapter, which sees only the API, names a shared setting by a declaration of its own.
        return Optional.ofNullable((T) values.get(setting.key()))
                .or(setting::defaultValue)
                .or(() -> declared.stream()
                        .filter(known -> known.key().equals(setting.key()) && known.kind() == setting.kind())
                        .findFirst()
                        .flatMap(known -> (Optional<T>) known.defaultValue()));
    }

    @Override
    public List<Entry> entries() {
        return declared.stream().map(this::entry).toList();
    }

    private Entry entry(Setting<?> setting) {
        ConfigValue source = given.get(setting.key());
        return new Entry(
                setting.key(),
                find(setting).map(value -> Values.format(setting, value)).orElse(""),
                source == null ? "default" : Values.origin(source),
                setting.meaning());
    }
}
