package dev.weft.core;

import dev.weft.Settings;
import dev.weft.core.plugin.Transports;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;
import javax.net.ssl.SSLContext;

/**
 * What the builder hands to a new node, which then owns it.
 *
 * @param blockingExecutor empty if the node should start helper threads of its own
 */
record NodeSetup(
        Settings settings,
        Transports transports,
        Optional<SSLContext> sslContext,
        LongSupplier clock,
        Optional<Executor> blockingExecutor) {}
