package dev.weft.ib;

import dev.weft.verbs.Resource;
import java.io.UncheckedIOException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Closes what may belong to an adapter that has failed or was removed, which refuses even that. */
final class Teardown {
    private static final Logger LOG = LoggerFactory.getLogger(Teardown.class);

    private Teardown() {}

    static void close(@Nullable Resource resource) {
        if (resource != null) {
            try {
                resource.close();
            } catch (UncheckedIOException | IllegalStateException e) {
                LOG.warn("Cannot release a verbs resource: {}", e.getMessage());
            }
        }
    }
}
