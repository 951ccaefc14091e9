package dev.weft;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Declares one setting: its key, type, range, default and meaning. Immutable. A plugin's keys start with its name and
 * a dot.
 *
 * @param <T> the type of its value
 */
public final class Setting<T> {
    /** How a value is written. */
    public enum Kind {
        /** {@code true} or {@code false}. */
        FLAG,
        /** A whole number, also as {@code 0x...}. */
        INTEGER,
        /** A number of bytes, such as {@code 64 MiB}. */
        SIZE,
        /** A time, such as {@code 5s}; its bounds are in nanoseconds. */
        DURATION,
        /** Any text. */
        TEXT,
        /** Text that is never shown. */
        SECRET,
        /** One of some lower-case words, given in any case. */
        CHOICE,
        /** Several texts, as {@code [a, b]} or {@code a,b}. */
        LIST
    }

    private final String key;
    private final String meaning;
    private final Kind kind;
    private final long min;
    private final long max;
    private final List<String> choices;
    private final @Nullable T defaultValue;
    private final Consumer<? super T> check;

    private Setting(
            String key,
            String meaning,
            Kind kind,
            long min,
            long max,
            List<String> choices,
            @Nullable T defaultValue,
            Consumer<? super T> check) {
        this.key = key;
        this.meaning = meaning;
        this.kind = kind;
        this.min = min;
        this.max = max;
        this.choices = choices;
        this.defaultValue = defaultValue;
        this.check = check;
    }

    private static <T> Setting<T> of(String key, String meaning, Kind kind, long min, long max) {
        return new Setting<>(key, meaning, kind, min, max, List.of(), null, value -> {});
    }

    /** Declares a flag. */
    public static Setting<Boolean> flag(String key, String meaning) {
        return of(key, meaning, Kind.FLAG, 0, 0);
    }

    /** Declares a whole number from {@code min} to {@code max}. */
    public static Setting<Integer> integer(String key, int min, int max, String meaning) {
        return of(key, meaning, Kind.INTEGER, min, max);
    }

    /** Declares a number of bytes from {@code min} to {@code max}. */
    public static Setting<Long> size(String key, long min, long max, String meaning) {
        return of(key, meaning, Kind.SIZE, min, max);
    }

    /** Declares a time from {@code min} to {@code max}. */
    public static Setting<Duration> duration(String key, Duration min, Duration max, String meaning) {
        return of(key, meaning, Kind.DURATION, min.toNanos(), max.toNanos());
    }

    /** Declares a text. */
    public static Setting<String> text(String key, String meaning) {
        return of(key, meaning, Kind.TEXT, 0, 0);
    }

    /** Declares a text that never appears in a log, an error or a listing. */
    public static Setting<String> secret(String key, String meaning) {
        return of(key, meaning, Kind.SECRET, 0, 0);
    }

    /** Declares a choice among lower-case words. */
    public static Setting<String> choice(String key, List<String> choices, String meaning) {
        return new Setting<>(key, meaning, Kind.CHOICE, 0, 0, List.copyOf(choices), null, value -> {});
    }

    /** Declares a list of texts. */
    public static Setting<List<String>> list(String key, String meaning) {
        return of(key, meaning, Kind.LIST, 0, 0);
    }

    /** Returns this declaration with a default. */
    public Setting<T> withDefault(T value) {
        return new Setting<>(key, meaning, kind, min, max, choices, value, check);
    }

    /** Returns this declaration with a further check, which throws {@link IllegalArgumentException} with the cause. */
    public Setting<T> checkedBy(Consumer<? super T> check) {
        return new Setting<>(key, meaning, kind, min, max, choices, defaultValue, check);
    }

    /** Runs the check given to {@link #checkedBy}, if any. */
    public void check(T value) {
        check.accept(value);
    }

    /** Returns the key, without the {@code weft.} prefix. */
    public String key() {
        return key;
    }

    /** Returns what the setting does. */
    public String meaning() {
        return meaning;
    }

    /** Returns how a value is written. */
    public Kind kind() {
        return kind;
    }

    /** Returns the least value of a number, size or time. */
    public long min() {
        return min;
    }

    /** Returns the greatest value of a number, size or time. */
    public long max() {
        return max;
    }

    /** Returns the words of a choice. */
    public List<String> choices() {
        return choices;
    }

    /** Returns the default, if there is one. */
    public Optional<T> defaultValue() {
        return Optional.ofNullable(defaultValue);
    }

    @Override
    public String toString() {
        return key;
    }
}
