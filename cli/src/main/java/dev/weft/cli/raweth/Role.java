package dev.weft.cli.raweth;

import dev.weft.cli.CommandFailure;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags of the tools that have two ends. */
final class Role {
    @Option(
            names = {"-P", "--client"},
            description = "Send the frames.")
    boolean client;

    @Option(
            names = {"-Z", "--server"},
            description = "Receive the frames. Start this end first.")
    boolean server;

    @Option(
            names = {"-s", "--size"},
            paramLabel = "BYTES",
            description = "The whole frame with its FCS, kept within 64 and the MTU + 18, or + 22 if tagged.")
    @Nullable
    Integer size;

    @Option(
            names = "--timeout",
            paramLabel = "SECONDS",
            description = "How long a client waits for a reply or for room (default: 1); a server that has had a"
                    + " frame ends after thrice as much silence.")
    double timeout = 1;

    boolean isClient() {
        if (client == server) {
            throw CommandFailure.usage("give either --client or --server");
        }
        return client;
    }

    long patienceNanos() {
        return Limits.toNanos("--timeout", timeout) * (isClient() ? 1 : 3);
    }
}
