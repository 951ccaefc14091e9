package dev.weft.core.settings;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigException;
import com.typesafe.config.ConfigList;
import com.typesafe.config.ConfigValue;
import com.typesafe.config.ConfigValueFactory;
import com.typesafe.config.ConfigValueType;
import dev.weft.Setting;
import java.math.BigInteger;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** Reads and writes the value of each kind of setting. */
public final class Values {
    private static final String MASK = "********";
    private static final List<Unit> SIZE_UNITS =
            List.of(new Unit(" GiB", 1L << 30), new Unit(" MiB", 1L << 20), new Unit(" KiB", 1L << 10));
    private static final List<Unit> TIME_UNITS = List.of(
            new Unit("d", TimeUnit.DAYS.toNanos(1)),
            new Unit("h", TimeUnit.HOURS.toNanos(1)),
            new Unit("s", TimeUnit.SECONDS.toNanos(1)),
            new Unit("ms", TimeUnit.MILLISECONDS.toNanos(1)),
            new Unit("us", TimeUnit.MICROSECONDS.toNanos(1)));

    private record Unit(String suffix, long factor) {}

    /** One entry of a list, and where it was written. */
    public record Item(String text, String origin) {}

    private Values() {}

    /** Returns {@code value} as one would type it, or a mask if it is a secret. */
    public static String format(Setting<?> setting, Object value) {
        return switch (setting.kind()) {
            case SECRET -> MASK;
            case SIZE -> formatNumber(setting, (Long) value);
            case DURATION -> formatNumber(setting, ((Duration) value).toNanos());
            case LIST -> ((List<?>) value).stream().map(Object::toString).collect(Collectors.joining(","));
            case FLAG, INTEGER, TEXT, CHOICE -> value.toString();
        };
    }

    /** Returns what {@code setting} takes, such as {@code a whole number from 1 to 1024}. */
    public static String expectation(Setting<?> setting) {
        String range = " from " + formatNumber(setting, setting.min()) + " to " + formatNumber(setting, setting.max());
        return switch (setting.kind()) {
            case FLAG -> "true or false";
            case INTEGER -> "a whole number" + range;
            case SIZE -> "a size" + range;
            case DURATION -> "a time" + range;
            case TEXT -> "text";
            case SECRET -> "secret text";
            case CHOICE -> "one of " + String.join(", ", setting.choices());
            case LIST -> "a list";
        };
    }

    /** Returns the checked value, or throws {@link IllegalArgumentException} with what is wrong. */
    @SuppressWarnings("unchecked") // Each factory of Setting ties its kind to the type that is made here.
    static <T> T parse(Setting<T> setting, ConfigValue given) {
        T value = (T)
                switch (setting.kind()) {
                    case LIST -> items(setting, given).stream().map(Item::text).toList();
                    case SECRET -> text(setting, given);
                    case TEXT -> text(setting, given).strip();
                    default -> parseWord(setting, unquoted(text(setting, given)));
                };
        try {
            setting.check(value);
        } catch (RuntimeException e) {
            throw new IllegalArgumentException(
                    setting.kind() == Setting.Kind.SECRET
                            ? "the value, which is secret, is not valid"
                            : Objects.requireNonNullElse(e.getMessage(), e.toString()));
        }
        return value;
    }

    static List<Item> items(Setting<?> setting, ConfigValue given) {
        List<Item> items = new ArrayList<>();
        for (ConfigValue element : given instanceof ConfigList list ? list : List.of(given)) {
            String text = unquoted(text(setting, element)).replaceFirst("^\\[(.*)]$", "$1");
            for (String part : text.split(",", -1)) {
                String item = unquoted(part);
                if (!item.isEmpty()) {
                    items.add(new Item(item, origin(element)));
                }
            }
        }
        return items;
    }

    /** Returns where {@code value} was written; for a file, as {@code name:line}. */
    static String origin(ConfigValue value) {
        return value.origin().description().replaceFirst(": (\\d+)(-\\d+)?$", ":$1");
    }

    private static String text(Setting<?> setting, ConfigValue given) {
        ConfigValueType type = given.valueType();
        if (type == ConfigValueType.LIST || type == ConfigValueType.OBJECT || type == ConfigValueType.NULL) {
            throw new IllegalArgumentException("expected " + expectation(setting) + ", but found a value of type "
                    + type.name().toLowerCase(Locale.ROOT));
        }
        // Unlike unwrapped(), this keeps a number as it was typed, with its leading zeros.
        return given.atKey("value").getString("value");
    }

    /** Properties files and Docker's env files keep the quotes that people put round a value. */
    private static String unquoted(String text) {
        return text.strip().replaceFirst("^\"([^\"]*)\"$", "$1").strip();
    }

    private static BigInteger wholeNumber(String text) {
        // Programs that write JSON often give 1500 as 1500.0. In 1.000 the point may separate thousands.
        return text.startsWith("0x")
                ? new BigInteger(text.substring(2), 16)
                : new BigInteger(text.replaceFirst("\\.0$", ""));
    }

    private static Object parseWord(Setting<?> setting, String text) {
        String lower = text.toLowerCase(Locale.ROOT);
        try {
            return switch (setting.kind()) {
                case FLAG -> asConfig(lower).getBoolean("value");
                case INTEGER -> (int) inRange(setting, text, wholeNumber(lower));
                case SIZE ->
                    inRange(setting, text, asConfig(text).getMemorySize("value").toBytesBigInteger());
                case DURATION -> Duration.ofNanos(inRange(setting, text, BigInteger.valueOf(nanos(lower))));
                case CHOICE -> choice(setting, lower);
                default -> throw new AssertionError(setting.kind());
            };
        } catch (ConfigException | NumberFormatException e) {
            String units = switch (setting.kind()) {
                case SIZE -> " (units: B, KiB, MiB, GiB, kB, MB, GB)";
                case DURATION -> " (units: ns, us, ms, s, m, h, d)";
                default -> "";
            };
            throw new IllegalArgumentException("'" + text + "' is not " + expectation(setting) + units, e);
        }
    }

    private static long nanos(String text) {
        // HOCON would take 120 as milliseconds, where most people mean seconds.
        if (text.matches("[0-9.]+") && !text.matches("[0.]+")) {
            throw new IllegalArgumentException("'" + text + "' has no unit; write " + text + "s or " + text + "ms");
        }
        return asConfig(text).getDuration("value", TimeUnit.NANOSECONDS);
    }

    private static String choice(Setting<?> setting, String word) {
        if (!setting.choices().contains(word)) {
            throw new IllegalArgumentException(
                    "'" + word + "' is not " + expectation(setting) + Spelling.suggest(word, setting.choices()));
        }
        return word;
    }

    private static long inRange(Setting<?> setting, String text, BigInteger value) {
        BigInteger nearest = value.max(BigInteger.valueOf(setting.min())).min(BigInteger.valueOf(setting.max()));
        if (!nearest.equals(value)) {
            throw new IllegalArgumentException("'" + text + "' is out of range; expected " + expectation(setting));
        }
        return value.longValue();
    }

    private static Config asConfig(String text) {
        return ConfigValueFactory.fromAnyRef(text).atKey("value");
    }

    private static String formatNumber(Setting<?> setting, long value) {
        return switch (setting.kind()) {
            case SIZE -> inLargestUnit(value, SIZE_UNITS, " B");
            case DURATION -> inLargestUnit(value, TIME_UNITS, "ns");
            default -> Long.toString(value);
        };
    }

    private static String inLargestUnit(long value, List<Unit> units, String smallest) {
        if (value == 0) {
            return "0";
        }
        return units.stream()
                .filter(unit -> value % unit.factor() == 0)
                .findFirst()
                .map(unit -> value / unit.factor() + unit.suffix())
                .orElse(value + smallest);
    }
}
