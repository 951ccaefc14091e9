package dev.weft.core.settings;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigException;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigIncludeContext;
import com.typesafe.config.ConfigIncluder;
import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigParseOptions;
import com.typesafe.config.ConfigUtil;
import com.typesafe.config.ConfigValue;
import com.typesafe.config.ConfigValueFactory;
import dev.weft.Setting;
import dev.weft.SettingsException;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads a HOCON, JSON or properties file into full keys, whose values know their file and line. */
final class SettingsFile {
    private static final int MAX_BYTES = 1 << 20;
    private static final String BARE_ITEMS = "[\\w.*?!,/: \\t-]{1,4096}?";
    private static final String QUOTING_HINT =
            "Check the brackets, and put values that hold any of $ \" : = , + # ? ! @ * & \\ in double quotes.";

    private interface Opener {
        InputStream open() throws IOException;
    }

    private final String file;
    private final Opener opener;
    private final ConfigParseOptions options;
    private final List<Setting<?>> declared;

    private SettingsFile(String file, Opener opener, ConfigParseOptions options, List<Setting<?>> declared) {
        this.file = file;
        this.opener = opener;
        this.options = options.setOriginDescription(file);
        this.declared = declared;
    }

    static SettingsFile of(Path file, List<Setting<?>> declared) {
        ConfigParseOptions options = ConfigParseOptions.defaults().setIncluder(new SiblingIncluder(file));
        return new SettingsFile(file.toString(), () -> Files.newInputStream(file), options, declared);
    }

    /** What a resource includes is looked for on the class path too. */
    static SettingsFile of(URL resource, List<Setting<?>> declared) {
        return new SettingsFile(resource.toString(), resource::openStream, ConfigParseOptions.defaults(), declared);
    }

    Map<String, ConfigValue> read() {
        List<String> lines = lines();
        return file.toLowerCase(Locale.ROOT).endsWith(".properties")
                ? parseProperties(lines)
                : parseHocon(String.join("\n", lines));
    }

    /** Returns whether a value from {@link #read} held bytes that are not UTF-8. */
    static boolean isMisencoded(ConfigValue value) {
        return String.valueOf(value.unwrapped()).indexOf('\uFFFD') >= 0;
    }

    private List<String> lines() {
        try (InputStream in = opener.open()) {
            byte[] bytes = in.readNBytes(MAX_BYTES + 1);
            if (bytes.length > MAX_BYTES) {
                throw failure(file + ": a settings file may hold at most 1 MiB");
            }
            // Bytes of another encoding do no harm in a comment or in the application's own values.
            String text = new String(bytes, StandardCharsets.UTF_8);
            if (text.indexOf(0) >= 0) {
                throw failure(file + ": the settings file is not UTF-8 text; save it in that encoding");
            }
            return text.replaceFirst("^\uFEFF", "").lines().toList();
        } catch (NoSuchFileException e) {
            throw failure(file + ": there is no such settings file");
        } catch (AccessDeniedException e) {
            throw failure(file + ": the settings file cannot be read: permission denied");
        } catch (IOException e) {
            throw failure(file + ": the settings file cannot be read: " + e.getMessage());
        }
    }

    /** Loads one entry at a time, because neither Properties nor Lightbend Config keeps the lines of this format. */
    private Map<String, ConfigValue> parseProperties(List<String> lines) {
        Map<String, ConfigValue> values = new LinkedHashMap<>();
        int next = 0;
        while (next < lines.size()) {
            int first = next++;
            boolean comment = lines.get(first).matches("\\s*[#!].*");
            while (!comment && next < lines.size() && isContinued(lines.get(next - 1))) {
                next++;
            }
            String origin = file + ":" + (first + 1);
            Properties entry = new Properties();
            try {
                entry.load(new StringReader(String.join("\n", lines.subList(first, next))));
            } catch (IOException | IllegalArgumentException e) {
                throw failure(origin + ": " + e.getMessage() + " Write a backslash as two.");
            }
            entry.forEach((key, value) -> values.put(key.toString(), ConfigValueFactory.fromAnyRef(value, origin)));
        }
        return values;
    }

    private static boolean isContinued(String line) {
        int end = line.length();
        while (end > 0 && line.charAt(end - 1) == '\\') {
            end--;
        }
        return (line.length() - end) % 2 == 1;
    }

    private Map<String, ConfigValue> parseHocon(String text) {
        try {
            Map<String, ConfigValue> values = new LinkedHashMap<>();
            Config config =
                    ConfigFactory.parseString(quoteBareLists(text), options).resolve();
            config.root().forEach((key, value) -> {
                // An empty section has no entry, yet shows that the keys beside it are not Weft's.
                if (key.equalsIgnoreCase("weft") && value instanceof ConfigObject) {
                    values.put(key, value);
                }
            });
            config.entrySet().stream()
                    .sorted(Comparator.comparingInt((Map.Entry<String, ConfigValue> entry) ->
                                    entry.getValue().origin().lineNumber())
                            .thenComparing(Map.Entry::getKey))
                    .forEach(entry ->
                            values.put(String.join(".", ConfigUtil.splitPath(entry.getKey())), entry.getValue()));
            return values;
        } catch (ConfigException e) {
            throw failure(explain(e, text));
        } catch (StackOverflowError e) {
            throw failure(file + ": the settings are nested too deeply");
        }
    }

    /** Lets a list be typed as on the command line, although HOCON gives its comma and its * ? ! other meanings. */
    private String quoteBareLists(String text) {
        String keys = lastWords(Setting.Kind.LIST).map(Pattern::quote).collect(Collectors.joining("|"));
        Pattern bareList = Pattern.compile("(?m)^([^\"#\\n]*?(?<![\\w-])(?:" + keys + ")[ \\t]*+[=:][ \\t]*+)(\\["
                + BARE_ITEMS + "]|" + BARE_ITEMS + ")(?=[ \\t]*+(?:$|#|//|}))");
        return bareList.matcher(text).replaceAll(match -> {
            String items = match.group(2);
            boolean needsQuotes = items.matches(".*[,*?!:].*") && !items.contains(": ");
            return Matcher.quoteReplacement(needsQuotes ? match.group(1) + '"' + items + '"' : match.group());
        });
    }

    private String explain(ConfigException e, String text) {
        String where = e.origin() == null ? file : e.origin().description();
        // The library's own words for this print the whole section, with any passwords in it.
        String detail = e instanceof ConfigException.WrongType
                ? "a section or list is joined to another value; check that the key before it has a value"
                : String.valueOf(e.getMessage()).replace(where + ": ", "");
        // The parser quotes what it read, which may be a secret.
        boolean mayQuoteSecret = e instanceof ConfigException.Parse
                && (!where.startsWith(file + ":")
                        || text.toLowerCase(Locale.ROOT).contains("passw")
                        || lastWords(Setting.Kind.SECRET).anyMatch(text::contains));
        return where.replaceFirst(": (\\d+)$", ":$1") + ": not valid HOCON or JSON"
                + (mayQuoteSecret ? ". " + QUOTING_HINT : ": " + detail);
    }

    private Stream<String> lastWords(Setting.Kind kind) {
        return declared.stream()
                .filter(setting -> setting.kind() == kind)
                .map(setting -> setting.key().substring(setting.key().lastIndexOf('.') + 1));
    }

    private static SettingsException failure(String problem) {
        return CheckedSettings.failure(List.of(problem));
    }

    /** Looks for an included file beside the one that includes it. */
    private record SiblingIncluder(Path file) implements ConfigIncluder {
        @Override
        public ConfigIncluder withFallback(ConfigIncluder fallback) {
            return this;
        }

        @Override
        public ConfigObject include(ConfigIncludeContext context, String name) {
            ConfigParseOptions options = ConfigParseOptions.defaults()
                    .setAllowMissing(context.parseOptions().getAllowMissing());
            // The library passes over the includes of a file whose path names no folder.
            Path included = file.toAbsolutePath().resolveSibling(name);
            return ConfigFactory.parseFileAnySyntax(included.toFile(), options).root();
        }
    }
}
