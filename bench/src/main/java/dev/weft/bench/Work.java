package dev.weft.bench;

import java.util.Map;
import java.util.TreeMap;

/**
 * What a {@link Contender} is to do.
 *
 * @param kind the pattern of traffic
 * @param size the bytes in a message
 * @param options whatever else the contender understands
 */
public record Work(Kind kind, int size, Map<String, String> options) {
    /** The option that names the contender's class. */
    static final String CONTENDER = "bench:contender";

    /** A pattern of traffic. */
    public enum Kind {
        /** One message at a time, each answered by its echo. */
        ROUND_TRIPS,
        /** As many messages as the receiver takes. */
        STREAM
    }

    /** Returns round trips of {@code size} bytes. */
    public static Work roundTrips(int size) {
        return new Work(Kind.ROUND_TRIPS, size, Map.of());
    }

    /** Returns a stream of messages of {@code size} bytes. */
    public static Work stream(int size) {
        return new Work(Kind.STREAM, size, Map.of());
    }

    /** Returns this work with one more option. */
    public Work with(String key, String value) {
        return with(Map.of(key, value));
    }

    /** Returns this work with more options. */
    public Work with(Map<String, String> more) {
        Map<String, String> all = new TreeMap<>(options);
        all.putAll(more);
        return new Work(kind, size, all);
    }

    /** Returns this work, to be done by another contender than the usual one of its JVMs. */
    public Work by(Class<? extends Contender> contender) {
        return with(CONTENDER, contender.getName());
    }

    /** Returns how many messages of this size a sender keeps under way, where it has to choose. */
    public int underWay() {
        return size >= Reader.FROM_SIZE ? 4 : 64;
    }

    /** Returns whether it has an option. */
    public boolean has(String key) {
        return options.containsKey(key);
    }

    /** Returns an option, or {@code otherwise}. */
    public String option(String key, String otherwise) {
        return options.getOrDefault(key, otherwise);
    }
}
