package dev.weft.ib;

import dev.weft.spi.Reachability;
import java.io.IOException;

/** Says why two ports cannot talk. */
final class NoRoute extends IOException {
    private static final long serialVersionUID = 1;

    private final transient Reachability verdict;

    NoRoute(String code, String reason, String remedy) {
        super(reason);
        this.verdict = Reachability.unreachable(code, reason, remedy);
    }

    Reachability verdict() {
        return verdict;
    }
}
