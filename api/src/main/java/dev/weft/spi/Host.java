package dev.weft.spi;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * The inventory of the live host or, with {@code host.root}, of a saved one. A call may block
 * briefly. Any thread may use it. Only Weft implements this interface.
 */
public interface Host {
    /** Returns the folder that holds {@code sys/} and {@code proc/}. Plugins read those only through it. */
    java.nio.file.Path root();

    /** Returns whether this is a saved host, whose devices cannot be opened. */
    boolean isSaved();

    /** Returns what tells this host from others. */
    HostIdentity identity();

    /** Returns the kernel's network devices, up or down, sorted by name. */
    List<NetworkDevice> networkDevices();

    /** Returns the IPv4 and IPv6 routes of all tables; empty where the system does not show them. */
    List<IpRoute> routes();

    /**
     * On a live host, returns or throws what {@code question} does, and keeps the last outcome for {@link
     * dev.weft.Node#saveHost}. It is for what a library or a system call says, and no file.
     *
     * @param name starts with the plugin's name and a dot
     * @param asText gives what {@link #savedAnswer} will return
     */
    default <T, E extends IOException> T ask(String name, Question<T, E> question, Function<T, String> asText)
            throws E {
        return question.answer();
    }

    /**
     * On a saved host, returns the text that {@link #ask} kept; empty if that was never asked. A person may have edited it.
     *
     * @throws TransportException if the question failed: with that reason and remedy, or with another exception's message
     */
    default Optional<String> savedAnswer(String name) throws TransportException {
        return Optional.empty();
    }

    /** Something that only the live host can answer. */
    @FunctionalInterface
    interface Question<T, E extends IOException> {
        /** Asks, on the thread that called {@link #ask}. */
        T answer() throws E;
    }
}
