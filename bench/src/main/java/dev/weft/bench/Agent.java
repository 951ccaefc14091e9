package dev.weft.bench;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The main class of a measured JVM. It obeys one JSON order a line, and exits when its input ends. */
public final class Agent {
    /** Sets answers apart from whatever a profiler prints. */
    static final String ANSWER = "answer ";

    enum Verb {
        SERVE,
        RUN,
        STOP
    }

    record Order(Verb verb, Work work, String address, long leadInNanos, long lengthNanos) {}

    record Answer(String address, Map<Metric, Double> figures) {}

    private final Map<String, Contender> contenders = new HashMap<>();
    private Contender.@Nullable Server server;

    private Agent() {}

    /** Takes no arguments. */
    public static void main(String[] args) {
        Child.killAllAtExit();
        try {
            Agent agent = new Agent();
            ObjectMapper json = new ObjectMapper();
            BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
            for (String line; (line = orders.readLine()) != null; ) {
                System.out.println(ANSWER + json.writeValueAsString(agent.obey(json.readValue(line, Order.class))));
            }
            System.exit(0);
        } catch (Exception | LinkageError e) {
            LoggerFactory.getLogger(Agent.class).error("The contender failed", e);
            System.exit(1);
        }
    }

    private Contender contender(String className) throws ReflectiveOperationException {
        Contender contender = contenders.get(className);
        if (contender == null) {
            contender = Class.forName(className)
                    .asSubclass(Contender.class)
                    .getConstructor()
                    .newInstance();
            contenders.put(className, contender);
        }
        return contender;
    }

    private Answer obey(Order order) throws Exception {
        Contender contender = contender(order.work().option(Work.CONTENDER, ""));
        return switch (order.verb()) {
            case SERVE -> {
                server = contender.serve(order.work());
                yield new Answer(server.address(), Map.of());
            }
            case RUN ->
                new Answer(
                        "",
                        contender.run(
                                order.address(),
                                order.work(),
                                Duration.ofNanos(order.leadInNanos()),
                                Duration.ofNanos(order.lengthNanos())));
            case STOP -> new Answer("", Objects.requireNonNull(server).stop().call());
        };
    }
}
