package dev.weft.bench;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Two JVMs that run one {@link Contender}. They start and warm up at their first trial, and sleep between trials.
 * Unlike work spoils the compiler's profile, so give each kind of work its own pair.
 */
public final class JvmPair {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final List<String> COMMON_OPTIONS = List.of(
            // With a heap of 512 MiB or less, Netty's default allocator stops pooling large buffers.
            "-Xms256m",
            "-Xmx1g",
            "-XX:+AlwaysPreTouch",
            "-XX:MaxDirectMemorySize=2g",
            "--enable-native-access=ALL-UNNAMED",
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn");
    /** Short runs come first, so that the compiler sees connections begin and end before it settles on its code. */
    private static final Duration FIRST_WARM_UP_RUN = Duration.ofMillis(32);

    private static final Duration LONGEST_WARM_UP_RUN = Duration.ofMillis(1024);

    /** The JVMs are warm once their compilers, together, work for less than this during a whole run. */
    private static final long QUIET_COMPILER_MILLIS = 100;

    private static final int LEAD_IN_DIVISOR = 4;

    private final Lab lab;
    private final Class<? extends Contender> contender;
    private final List<String> jvmOptions;
    private final String classPath;
    private List<String> serverLauncher = List.of();
    private List<String> clientLauncher = List.of();
    private @Nullable Work warmUpWork;
    private @Nullable Running running;
    private long compilerMillis;

    private record Running(Child server, Child client) {}

    JvmPair(Lab lab, Class<? extends Contender> contender, List<String> jvmOptions, String classPath) {
        this.lab = lab;
        this.classPath = classPath;
        this.contender = contender;
        this.jvmOptions = jvmOptions;
    }

    /** Puts words such as {@code ip netns exec a} or {@code env KEY=VALUE} before each JVM's command. */
    public JvmPair launchedBy(List<String> server, List<String> client) {
        serverLauncher = server;
        clientLauncher = client;
        return this;
    }

    /** Has the JVMs warm up with {@code work}, where that of their first trial would mostly be setting up. */
    public JvmPair warmedUpBy(Work work) {
        warmUpWork = work;
        return this;
    }

    /** Returns a trial in which these JVMs do {@code work}. */
    public Trial trial(String name, Work work) {
        return Trial.of(name, length -> run(work, length));
    }

    /** Does {@code work} once. */
    public Map<Metric, Double> run(Work work, Duration length) throws IOException, InterruptedException {
        try {
            Running jvms = running;
            if (jvms == null) {
                jvms = new Running(start(serverLauncher), start(clientLauncher));
                running = jvms;
                warmUp(jvms, Objects.requireNonNullElse(warmUpWork, work));
            }
            return runOn(jvms, work, length.dividedBy(LEAD_IN_DIVISOR), length);
        } catch (IOException e) {
            stop();
            throw e;
        }
    }

    void stop() throws IOException, InterruptedException {
        Running jvms = running;
        running = null;
        if (jvms != null) {
            jvms.client().endInput();
            jvms.server().endInput();
        }
    }

    private void warmUp(Running jvms, Work work) throws IOException, InterruptedException {
        long start = System.nanoTime();
        Duration length = FIRST_WARM_UP_RUN;
        while (System.nanoTime() - start < lab.warmUp().toNanos()) {
            long before = compilerMillis;
            runOn(jvms, work, Duration.ZERO, length);
            if (length.compareTo(LONGEST_WARM_UP_RUN) < 0) {
                length = length.multipliedBy(2);
            } else if (compilerMillis - before < QUIET_COMPILER_MILLIS) {
                return;
            }
        }
    }

    private Map<Metric, Double> runOn(Running jvms, Work work, Duration leadIn, Duration length)
            throws IOException, InterruptedException {
        String address = ask(jvms.server(), new Agent.Order(Agent.Verb.SERVE, work, "", 0, 0))
                .address();
        Agent.Answer client =
                ask(jvms.client(), new Agent.Order(Agent.Verb.RUN, work, address, leadIn.toNanos(), length.toNanos()));
        Agent.Answer server = ask(jvms.server(), new Agent.Order(Agent.Verb.STOP, work, "", 0, 0));
        compilerMillis = client.compilerMillis() + server.compilerMillis();
        Map<Metric, Double> figures = new HashMap<>(client.figures());
        server.figures().forEach((metric, value) -> figures.merge(metric, value, Double::sum));
        return figures;
    }

    private static Agent.Answer ask(Child jvm, Agent.Order order) throws IOException, InterruptedException {
        jvm.writeLine(JSON.writeValueAsString(order));
        return JSON.readValue(jvm.awaitLine(Agent.ANSWER), Agent.Answer.class);
    }

    private Child start(List<String> launcher) throws IOException {
        List<String> command = new ArrayList<>(launcher);
        command.addAll(java(jvmOptions, classPath, Agent.class, contender.getName()));
        return lab.start(contender.getSimpleName(), command);
    }

    /** Returns the command of a JVM like the measured ones. */
    static List<String> java(List<String> options, String classPath, Class<?> main, String... arguments) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(COMMON_OPTIONS);
        command.addAll(options);
        command.addAll(List.of("-cp", classPath, main.getName()));
        command.addAll(List.of(arguments));
        return command;
    }
}
