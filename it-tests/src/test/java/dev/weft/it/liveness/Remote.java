package dev.weft.it.liveness;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.it.harness.Child;
import dev.weft.it.harness.Wait;
import java.time.Duration;

/** The test's hold on a {@link Correspondent}. For one thread at a time. */
final class Remote {
    final Child process;
    final End dialled = new End("dialled");
    final End accepted = new End("accepted");
    private int orders;

    record Status(String transport, String device, long failovers, long sent, long received) {}

    /** How a connection ended: {@code closed}, or an error code and a message. */
    record Ending(long nanoTime, String text) {}

    Remote(Child process) {
        this.process = process;
    }

    /** Gives an order, and waits for its answer. */
    String ask(String order) {
        process.tell(order);
        String start = "answer " + ++orders + ": ";
        Wait.until(() -> answer(start) != null || !process.isAlive(), () -> "no answer to " + order + ": " + process);
        String answer = answer(start);
        assertTrue(answer != null, process::toString);
        assertFalse(answer.startsWith("failed"), () -> order + " " + answer + "\n" + process);
        return answer;
    }

    private String answer(String start) {
        String out = process.out();
        int at = out.lastIndexOf(start);
        int end = at < 0 ? -1 : out.indexOf('\n', at);
        return end < 0 ? null : out.substring(at + start.length(), end);
    }

    void connect(String peer, Remote listener) {
        ask("connect " + peer);
        listener.ask("accept");
    }

    /** Sends SIGKILL, and returns when that was. */
    long kill() {
        ProcessHandle handle = ProcessHandle.of(process.pid()).orElseThrow();
        long now = System.nanoTime();
        handle.destroyForcibly();
        return now;
    }

    /** The process's latest connection in one role. */
    final class End {
        private final String role;

        private End(String role) {
            this.role = role;
        }

        /** Starts to send a message every 10 ms, some of them large. */
        void stream() {
            ask(role + " stream");
        }

        void hush() {
            ask(role + " hush");
        }

        void send(int size) {
            ask(role + " send " + size);
        }

        /** Sends and awaits the acknowledgement. Returns the longest that one took since the last call. */
        Duration deliver(int size) {
            return Duration.ofNanos(Long.parseLong(ask(role + " deliver " + size)));
        }

        Status status() {
            String[] words = ask(role + " status").split(" ", -1);
            return new Status(
                    words[0], words[1], Long.parseLong(words[2]), Long.parseLong(words[3]), Long.parseLong(words[4]));
        }

        Ending awaitEnd() {
            String[] words = ask(role + " end").split(" ", 2);
            return new Ending(Long.parseLong(words[0]), words[1]);
        }

        /** Closes the connection, checks that each end got all that the other sent, and returns how much that was. */
        long closeIntact(End other) {
            for (End end : new End[] {this, other}) {
                end.hush();
                end.deliver(8);
            }
            ask(role + " close");
            assertEquals("closed", awaitEnd().text());
            assertEquals("closed", other.awaitEnd().text());
            Status here = status();
            Status there = other.status();
            assertEquals(here.sent(), there.received());
            assertEquals(there.sent(), here.received());
            return here.sent() + there.sent();
        }
    }
}
