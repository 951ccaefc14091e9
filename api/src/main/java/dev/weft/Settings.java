package dev.weft;

import java.util.List;
import java.util.Optional;

/** A node's checked, unchanging settings. Any thread may read them. */
public interface Settings {
    /**
     * Returns the value given for {@code setting}, else its default, else nothing. Settings are found by key: to read a
     * shared one, declare its key with the same kind and no default.
     */
    <T> Optional<T> find(Setting<T> setting);

    /**
     * Returns the value of a setting that has a default.
     *
     * @throws java.util.NoSuchElementException if it has none and was not given
     */
    default <T> T get(Setting<T> setting) {
        return find(setting).orElseThrow();
    }

    /** Returns every declared setting: the shared ones, then each plugin's. */
    List<Entry> entries();

    /**
     * One setting, for display.
     *
     * @param key its key, without the {@code weft.} prefix
     * @param value its value as one would type it; empty if it has none; masked if it is a secret
     * @param origin where the value came from, such as a file and line, or {@code default}
     * @param meaning what it does
     */
    record Entry(String key, String value, String origin, String meaning) {}
}
