package dev.weft.core.settings;

import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigValue;
import com.typesafe.config.ConfigValueFactory;
import dev.weft.Setting;
import dev.weft.spi.PeerText;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.slf4j.LoggerFactory;

/** Merges the sources once, and collects every problem before it fails. */
final class SettingsLoader {
    private static final String PREFIX = "weft.";
    private static final String VARIABLE_PREFIX = "WEFT_";
    /** What Kubernetes sets in every pod for a service whose name starts with "weft". */
    private static final Pattern SERVICE_VARIABLE = Pattern.compile(
            ".*_SERVICE_(HOST|PORT(_\\w+)?)=.*|.*_PORT_\\d+_(TCP|UDP|SCTP)(_\\w+)?=.*|.*_PORT=(tcp|udp|sctp)://.*");

    private static final String OPTIONAL = ".optional";
    private static final Pattern OPTIONAL_NAME = Pattern.compile("\\b([a-z0-9]++)\\s*+\\?");
    private static final int MOST_KEYS_EXPLAINED = 100;

    private final Schema schema;
    private final NearMisses nearMisses;
    private final Map<String, Setting<?>> declaredByLowerKey = new LinkedHashMap<>();
    private final Map<String, String> keysByVariable = new LinkedHashMap<>();
    private final Map<String, ConfigValue> given = new LinkedHashMap<>();
    private final Map<String, Object> values = new HashMap<>();
    private final Set<String> optionalPlugins = new HashSet<>();
    private final List<String> problems = new ArrayList<>();

    SettingsLoader(Schema schema) {
        this.schema = schema;
        for (Setting<?> setting : schema.declared()) {
            declaredByLowerKey.put(lower(setting.key()), setting);
            keysByVariable.put(variableOf(setting.key()), setting.key());
        }
        CoreSettings.RETIRED.forEach(setting -> declaredByLowerKey.put(setting.key(), setting));
        nearMisses = new NearMisses(declaredByLowerKey.keySet(), schema.plugins());
    }

    CheckedSettings load(SettingsSources sources) {
        sources.file()
                .map(file -> SettingsFile.of(file, schema.declared()))
                .or(() -> sources.resource().map(url -> SettingsFile.of(url, schema.declared())))
                .ifPresent(file -> addFile(file.read()));
        new TreeMap<>(sources.environment()).forEach(this::addVariable);
        new TreeMap<>(sources.systemProperties()).forEach((name, text) -> {
            if (name.startsWith(PREFIX) && nearMisses.includes(name.substring(PREFIX.length()))) {
                add(name.substring(PREFIX.length()), ConfigValueFactory.fromAnyRef(text, "system property " + name));
            }
        });
        sources.overrides().forEach((key, text) -> add(key, ConfigValueFactory.fromAnyRef(text, "code or --set")));

        given.forEach(this::parse);
        ConfigValue transports = given.get(CoreSettings.TRANSPORTS.key());
        if (transports != null && values.containsKey(CoreSettings.TRANSPORTS.key())) {
            values.put(CoreSettings.TRANSPORTS.key(), resolveTransports(transports));
        }
        given.forEach(this::rejectIfUnknown);
        if (!problems.isEmpty()) {
            throw CheckedSettings.failure(problems);
        }
        for (Setting<?> retired : CoreSettings.RETIRED) {
            ConfigValue value = given.get(retired.key());
            if (value != null) {
                inform(value, retired.key() + " has no effect: " + retired.meaning());
            }
        }
        return new CheckedSettings(schema.declared(), given, values);
    }

    private void addFile(Map<String, ConfigValue> file) {
        Map<String, ConfigValue> outside = new LinkedHashMap<>();
        file.forEach((key, value) -> {
            if (!lower(key).startsWith(PREFIX)) {
                outside.put(key, value);
            } else if (SettingsFile.isMisencoded(value)) {
                report(value, key + ": the value is not UTF-8 text; save the file in that encoding");
            } else {
                add(key.substring(PREFIX.length()), value);
            }
        });
        outside.keySet().removeIf(key -> lower(key + ".").equals(PREFIX) && file.get(key) instanceof ConfigObject);
        boolean hasSection = outside.size() < file.size();
        outside.forEach((key, value) -> judgeOutside(key, value, hasSection));
    }

    /** Keys beside Weft's section are the application's, whatever their names, unless they misspell the section. */
    private void judgeOutside(String key, ConfigValue value, boolean hasSection) {
        boolean misspeltSection = Spelling.isClose(sectionOf(key), "weft")
                && declaredByLowerKey.containsKey(lower(key.substring(key.indexOf('.') + 1)));
        if (!hasSection || misspeltSection) {
            if (problems.size() < MOST_KEYS_EXPLAINED) {
                List<String> valid =
                        keysByVariable.values().stream().map(PREFIX::concat).toList();
                report(value, "'" + key + "' is outside the weft { } section" + Spelling.suggest(key, valid));
            }
        } else if (declaredByLowerKey.containsKey(lower(key)) && !given.containsKey(lower(key))) {
            inform(value, key + " is outside the weft { } section, so it is left to the application");
        }
    }

    private void addVariable(String name, String text) {
        if (name.startsWith(VARIABLE_PREFIX)
                && nearMisses.includes(name.substring(VARIABLE_PREFIX.length()))
                && (keysByVariable.containsKey(name)
                        || !SERVICE_VARIABLE.matcher(name + "=" + text).matches())) {
            String guess = lower(name.substring(VARIABLE_PREFIX.length()))
                    .replaceFirst("_", ".")
                    .replace('_', '-');
            add(
                    keysByVariable.getOrDefault(name, retiredKey(name).orElse(guess)),
                    ConfigValueFactory.fromAnyRef(text, "environment variable " + name));
        }
    }

    private static Optional<String> retiredKey(String variable) {
        return CoreSettings.RETIRED.stream()
                .map(Setting::key)
                .filter(key -> variableOf(key).equals(variable))
                .findFirst();
    }

    private void add(String typedKey, ConfigValue value) {
        String key = lower(typedKey.strip());
        Setting<?> setting = declaredByLowerKey.get(key);
        ConfigValue replaced = given.put(setting == null ? key : setting.key(), value);
        if (replaced != null && key.equals(CoreSettings.TRANSPORTS.key())) {
            keepOptionalMarks(replaced);
        }
    }

    /** The sections that a file's list excuses are still there when another source replaces the list. */
    private void keepOptionalMarks(ConfigValue list) {
        OPTIONAL_NAME
                .matcher(lower(String.valueOf(list.unwrapped())))
                .results()
                .forEach(name -> optionalPlugins.add(name.group(1)));
    }

    private void parse(String key, ConfigValue value) {
        Setting<?> setting = declaredByLowerKey.get(lower(key));
        try {
            if (setting != null) {
                values.put(key, Values.parse(setting, value));
            } else if (isOptionalMark(key) && Values.parse(Setting.flag(key, ""), value)) {
                optionalPlugins.add(sectionOf(key));
            }
        } catch (IllegalArgumentException e) {
            report(value, key + ": " + e.getMessage());
        }
    }

    private List<String> resolveTransports(ConfigValue list) {
        List<Values.Item> items = Values.items(CoreSettings.TRANSPORTS, list);
        Set<String> names = new LinkedHashSet<>();
        int earlierProblems = problems.size();
        for (Values.Item item : items) {
            String name = lower(item.text()).replaceFirst("\\s*\\?$", "");
            if (item.text().endsWith("?")) {
                optionalPlugins.add(name);
            }
            if (name.equals(CoreSettings.AUTO) && items.size() > 1) {
                problems.add(item.origin() + ": transports: 'auto' cannot be combined with other names");
            } else if (name.equals(CoreSettings.AUTO) || schema.hasPlugin(name)) {
                names.add(name);
            } else if (!optionalPlugins.contains(name)) {
                List<String> valid = new ArrayList<>(schema.plugins());
                valid.add(CoreSettings.AUTO);
                problems.add(item.origin() + ": transports: no such plugin '" + name + "'"
                        + Spelling.suggest(name, valid) + " " + schema.absentPluginHelp()
                        + " If only some hosts have it, write \"" + name + "?\".");
            }
        }
        if (names.isEmpty() && problems.size() == earlierProblems) {
            report(list, "transports: the list names no plugin that is here. " + schema.absentPluginHelp());
        }
        return List.copyOf(names);
    }

    /** Never quotes the value: under a mistyped key it may be a secret. */
    private void rejectIfUnknown(String key, ConfigValue value) {
        String section = sectionOf(key);
        boolean absentSection = key.contains(".") && !schema.plugins().contains(section) && !isShared(section);
        if (declaredByLowerKey.containsKey(lower(key))
                || isOptionalMark(key)
                || problems.size() >= MOST_KEYS_EXPLAINED
                || (absentSection
                        && (optionalPlugins.contains(section)
                                || schema.brokenPlugins().contains(section)))) {
            return;
        }
        String origin = Values.origin(value);
        boolean variable = origin.startsWith("environment variable ");
        // In --set key:secret=, or a HOCON line without its =, the value has become part of the key.
        String typed = variable ? variableOf(key) : key.replaceFirst("(?s)[\\s:=].*", "...");
        Collection<String> valid = variable ? keysByVariable.keySet() : keysByVariable.values();
        String problem = "unknown setting '" + typed + "'" + Spelling.suggest(typed, valid);
        if (absentSection
                && Spelling.nearest(typed, valid)
                        .filter(word -> Spelling.isClose(typed, word))
                        .isEmpty()) {
            problem += " There is no such plugin as '" + section + "'. " + schema.absentPluginHelp()
                    + " If only some hosts have it, set " + section + OPTIONAL + " = true.";
        }
        report(value, problem);
    }

    private void report(ConfigValue value, String problem) {
        problems.add(Values.origin(value) + ": " + problem);
    }

    private static void inform(ConfigValue value, String remark) {
        LoggerFactory.getLogger(SettingsLoader.class).info("{}: {}", PeerText.escape(Values.origin(value)), remark);
    }

    private static boolean isOptionalMark(String key) {
        return key.equals(sectionOf(key) + OPTIONAL) && !isShared(sectionOf(key));
    }

    private static boolean isShared(String section) {
        return CoreSettings.reservedNames().contains(section);
    }

    static String sectionOf(String key) {
        int dot = key.indexOf('.');
        return dot < 0 ? key : key.substring(0, dot);
    }

    private static String variableOf(String key) {
        return VARIABLE_PREFIX + key.toUpperCase(Locale.ROOT).replaceAll("[.-]", "_");
    }

    private static String lower(String text) {
        return text.toLowerCase(Locale.ROOT);
    }
}
