package dev.weft.core.link;

import java.io.EOFException;
import java.net.ConnectException;
import java.util.Objects;
import java.util.stream.Stream;

/** Reads from a plugin's failure what the peer's host has said. Silence and local errors say nothing of the peer. */
public final class Evidence {
    /** Causes can form a cycle. */
    private static final int DEEPEST = 16;

    private Evidence() {}

    /** Returns whether the peer's host closed or reset the link. */
    public static boolean isClosedByPeer(Throwable failure) {
        return has(failure, EOFException.class);
    }

    /** Returns whether the peer's host answered that nothing listens at the address. */
    public static boolean isRefusal(Throwable failure) {
        return has(failure, ConnectException.class);
    }

    private static boolean has(Throwable failure, Class<?> kind) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .limit(DEEPEST)
                .anyMatch(kind::isInstance);
    }
}
