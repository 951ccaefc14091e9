import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.CompletableFuture;

/** What can happen to the cluster in the middle of a job. */
enum Fault {
    NONE(":"),
    /** Spark's own link drops every frame from now on, and keeps its carrier. */
    CUT("for host in a b; do ip netns exec $host nft 'add table netdev cut;"
            + " add chain netdev cut frames { type filter hook ingress device link1 priority 0; policy drop; }'; done"),
    KILL("kill -KILL $(cat /run/executor-0.pid)"),
    /** Longer than Weft's own default for a silent peer, and shorter than Spark's. */
    PAUSE("pid=$(cat /run/executor-0.pid); kill -STOP $pid; sleep 35; kill -CONT $pid");

    private final String script;

    Fault(String script) {
        this.script = script;
    }

    /** Returns the script's exit status. */
    CompletableFuture<Integer> start() {
        try {
            return new ProcessBuilder("bash", "-ec", script)
                    .inheritIO()
                    .start()
                    .onExit()
                    .thenApply(Process::exitValue);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
