package dev.weft.cli.check;

import dev.weft.Settings;
import dev.weft.TransportStatus;
import dev.weft.cli.Converters;
import dev.weft.spi.InterfaceDescription;
import java.util.stream.IntStream;

/** The message sizes at which a transport changes its method, and where its faults therefore hide. */
final class Sizes {
    /** More than all the headers that can come before a message, TLS included. */
    private static final int HEADERS = 160;

    private static final int LONGEST_PIECE = 1 << 20;

    private final int[] limits;
    private final int largest;

    /** Weft's own limits (inline, eager, chunk, piece) are powers of two; the rest are MTUs and plugins' settings. */
    Sizes(TransportStatus transport, Settings settings, int maxMessageSize) {
        IntStream powers = IntStream.iterate(1, size -> size <= LONGEST_PIECE, size -> size * 2);
        IntStream mtus = transport.interfaces().stream().mapToInt(InterfaceDescription::mtu);
        IntStream configured = settings.entries().stream()
                .filter(entry -> entry.key().startsWith(transport.name() + "."))
                .map(Settings.Entry::value)
                .filter(value -> value.matches("\\d{1,7}( B)?|\\d{1,4} KiB|\\d MiB"))
                .mapToInt(new Converters.Size()::convert);
        this.limits = IntStream.concat(powers, IntStream.concat(mtus, configured))
                .filter(limit -> limit < Script.LARGEST)
                .toArray();
        this.largest = Math.min(Script.LARGEST, maxMessageSize);
    }

    /** Returns each limit with its two neighbours, and the largest size, ascending. */
    int[] edges() {
        return ascending(IntStream.concat(around(1), IntStream.of(largest)));
    }

    /** Returns every size that could meet a limit once it has its headers, ascending. */
    int[] approaches() {
        return ascending(around(HEADERS));
    }

    private IntStream around(int below) {
        return IntStream.of(limits).flatMap(limit -> IntStream.rangeClosed(limit - below, limit + 1));
    }

    private int[] ascending(IntStream sizes) {
        return sizes.filter(size -> size >= 0 && size <= largest)
                .distinct()
                .sorted()
                .toArray();
    }
}
