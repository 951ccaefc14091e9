package dev.weft.it.load;

import dev.weft.examples.EchoServer;
import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Keys;
import dev.weft.it.harness.Namespace;
import dev.weft.it.harness.Network;
import dev.weft.it.harness.Scratch;
import dev.weft.it.harness.Soak;
import dev.weft.it.harness.Wait;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Processes on a host of their own, whose settings are the defaults but for the transport and TLS. */
abstract class LoadFixture {
    private static final Duration PATIENCE = Wait.PATIENCE.multipliedBy(Soak.count(1, 10));
    private static Map<String, String> keys;

    @RegisterExtension
    final Network network = new Network();

    private Namespace host;

    /** What carries the messages. */
    enum Carrier {
        TCP("tcp", false),
        SHM("shm", false),
        TCP_TLS("tcp", true),
        SHM_TLS("shm", true);

        private final String transport;
        private final boolean hasTls;

        Carrier(String transport, boolean hasTls) {
            this.transport = transport;
            this.hasTls = hasTls;
        }
    }

    /** Returns a JVM that starts quickly or, in the soak, has its usual collector and compilers. */
    Command program(Carrier carrier, Class<?> main, String... arguments) {
        if (host == null) {
            host = network.host();
            host.sh("mount -t tmpfs shm /dev/shm");
        }
        Command command = Command.java(main, arguments).jvmOptions("-Dweft.transports=" + carrier.transport);
        if (Soak.isOn()) {
            command.jvmOptions("-XX:TieredStopAtLevel=4", "-XX:-UseSerialGC", "-XX:+UseG1GC");
        }
        if (carrier.hasTls) {
            keys().forEach((key, value) -> command.jvmOptions("-Dweft." + key + "=" + value));
        }
        return command.on(host);
    }

    Command echoServer(Carrier carrier) {
        return program(carrier, EchoServer.class, Program.listenUri(carrier.transport));
    }

    /** Sends {@code traffic} to {@code receiver} from some {@link Senders}, and returns the figure that it prints. */
    long send(Carrier carrier, Traffic traffic, int processes, Child receiver) {
        String peer = receiver.awaitListening();
        List<Child> senders = IntStream.range(0, processes)
                .mapToObj(i -> program(carrier, Senders.class, peer, traffic.argument(), "" + i, "" + processes))
                .map(network::start)
                .toList();
        senders.forEach(sender -> await(sender, "^connected"));
        senders.forEach(sender -> sender.tell("send"));
        long figure = awaitFigure(receiver, "all arrived");
        for (Child sender : senders) {
            await(sender, "^sent");
            sender.tell("close");
            sender.awaitExit().expectStatus(0);
        }
        receiver.tell("end");
        receiver.awaitExit().expectStatus(0);
        return figure;
    }

    /** Waits for a line that has this start, and returns the number at its end. */
    static long awaitFigure(Child child, String start) {
        String line = "^" + start + ".* (-?\\d+)$";
        await(child, line);
        return Long.parseLong(child.await(line).group(1));
    }

    private static void await(Child child, String regex) {
        Wait.until(PATIENCE, () -> child.count(regex) > 0 || !child.isAlive(), child::toString);
        child.await(regex);
    }

    private static synchronized Map<String, String> keys() {
        if (keys == null) {
            keys = Keys.settings(Scratch.folder("keys"));
        }
        return keys;
    }
}
