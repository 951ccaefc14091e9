package dev.weft.bench;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Two JVMs that run {@link Contender}s. They start at their first use, and sleep between runs. Unlike work dilutes the
 * compiler's profile, so where Weft's trials share a pair, their peers' do too, and no more than that.
 */
public final class JvmPair {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final List<String> COMMON_OPTIONS = List.of(
            // With a heap of 512 MiB or less, Netty's default allocator stops pooling large buffers.
            "-Xms256m",
            "-Xmx1g",
            "-XX:MaxDirectMemorySize=2g",
            "--enable-native-access=ALL-UNNAMED",
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn");

    private static final List<String> STEADY_OPTIONS =
            List.of("-XX:+AlwaysPreTouch", "-XX:-UseDynamicNumberOfCompilerThreads");

    /** During a warm-up, and only then, the compilers need not share two cores evenly with two spinning threads. */
    private static final int WARM_UP_NICE = -10;

    /** Short runs come first, so that the compiler sees connections begin and end before it settles on its code. */
    private static final Duration FIRST_WARM_UP_RUN = Duration.ofMillis(25);

    private static final Duration LONGEST_WARM_UP_RUN = Duration.ofMillis(200);

    /** The JVMs are warm after this many full runs in a row in which their compilers took under a fifth of a core. The code that opens and closes a node keeps them from ever resting altogether. */
    private static final int QUIET_RUNS = 2;

    private static final int QUIET_DIVISOR = 5;
    private static final int LEAD_IN_DIVISOR = 4;

    private final Lab lab;
    private final Class<? extends Contender> contender;
    private final List<String> jvmOptions;
    private final String classPath;
    private final Set<Work> warmFor = new HashSet<>();
    private List<String> serverLauncher = List.of();
    private List<String> clientLauncher = List.of();
    private @Nullable Running running;

    private record Running(Child server, Child client) {
        void reniceCompilers(int nice) throws IOException, InterruptedException {
            ProcessorTime.reniceCompilers(server.pid(), nice);
            ProcessorTime.reniceCompilers(client.pid(), nice);
        }

        long compilerNanos() throws IOException {
            return ProcessorTime.ofCompilers(server.pid()) + ProcessorTime.ofCompilers(client.pid());
        }
    }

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

    /** Returns a trial in which these JVMs do {@code work}, once they are warm for it. */
    public Trial trial(String name, Work work) {
        return trial(name, work, work);
    }

    /** Returns a trial that warms up with other work, because its own is slow or mostly setting up. */
    public Trial trial(String name, Work work, Work warmUp) {
        return new Trial(() -> name, length -> warmUp(warmUp), length -> {
            // Another trial's failure may have ended these JVMs since.
            warmUp(warmUp);
            return run(work, length);
        });
    }

    /** Returns a trial in which new JVMs do {@code work} for {@code leadIn}, and are then measured for {@code length}. */
    public Trial freshTrial(String name, Work work, Duration leadIn, Duration length) {
        return Trial.of(name, usualLength -> {
            try {
                start(List.of());
                return run(work, leadIn, length);
            } finally {
                stop();
            }
        });
    }

    /** Does {@code work} once. */
    public Map<Metric, Double> run(Work work, Duration length) throws IOException, InterruptedException {
        return run(work, length.dividedBy(LEAD_IN_DIVISOR), length);
    }

    void stop() throws InterruptedException {
        Running jvms = running;
        running = null;
        warmFor.clear();
        if (jvms != null) {
            jvms.client().endInput();
            jvms.server().endInput();
        }
    }

    private void warmUp(Work work) throws IOException, InterruptedException {
        Running jvms = start(STEADY_OPTIONS);
        if (!warmFor.add(work) || lab.warmUp().isZero()) {
            return;
        }
        // The first run mostly loads classes and sets up, so it is not counted against the limit.
        run(work, FIRST_WARM_UP_RUN);
        jvms.reniceCompilers(WARM_UP_NICE);
        long deadline = System.nanoTime() + lab.warmUp().toNanos();
        Duration length = FIRST_WARM_UP_RUN.multipliedBy(2);
        for (int quiet = 0; quiet < QUIET_RUNS && System.nanoTime() - deadline < 0; ) {
            long start = System.nanoTime();
            long compiledBefore = jvms.compilerNanos();
            run(work, length);
            if (length.compareTo(LONGEST_WARM_UP_RUN) < 0) {
                length = length.multipliedBy(2);
            } else {
                boolean isQuiet = jvms.compilerNanos() - compiledBefore < (System.nanoTime() - start) / QUIET_DIVISOR;
                quiet = isQuiet ? quiet + 1 : 0;
            }
        }
        jvms.reniceCompilers(0);
    }

    private Map<Metric, Double> run(Work work, Duration leadIn, Duration length)
            throws IOException, InterruptedException {
        Running jvms = start(STEADY_OPTIONS);
        Work ordered = work.with(Work.CONTENDER, work.option(Work.CONTENDER, contender.getName()))
                .with(ProcessorTime.SERVER, Long.toString(jvms.server().pid()));
        try {
            String address = ask(jvms.server(), new Agent.Order(Agent.Verb.SERVE, ordered, "", 0, 0))
                    .address();
            Agent.Answer client = ask(
                    jvms.client(),
                    new Agent.Order(Agent.Verb.RUN, ordered, address, leadIn.toNanos(), length.toNanos()));
            Agent.Answer server = ask(jvms.server(), new Agent.Order(Agent.Verb.STOP, ordered, "", 0, 0));
            Map<Metric, Double> figures = new HashMap<>(client.figures());
            server.figures().forEach((metric, value) -> figures.merge(metric, value, Double::sum));
            return figures;
        } catch (IOException e) {
            stop();
            throw e;
        }
    }

    private static Agent.Answer ask(Child jvm, Agent.Order order) throws IOException, InterruptedException {
        jvm.writeLine(JSON.writeValueAsString(order));
        return JSON.readValue(jvm.awaitLine(Agent.ANSWER), Agent.Answer.class);
    }

    private Running start(List<String> moreOptions) throws IOException {
        if (running == null) {
            running = new Running(start(serverLauncher, moreOptions), start(clientLauncher, moreOptions));
        }
        return running;
    }

    private Child start(List<String> launcher, List<String> moreOptions) throws IOException {
        List<String> options = new ArrayList<>(moreOptions);
        options.addAll(jvmOptions);
        List<String> command = new ArrayList<>(launcher);
        command.addAll(java(options, classPath, Agent.class));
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
