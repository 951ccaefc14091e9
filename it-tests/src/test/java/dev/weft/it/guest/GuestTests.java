package dev.weft.it.guest;

import static org.junit.platform.engine.discovery.ClassNameFilter.includeClassNamePatterns;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClasspathRoots;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.launcher.EngineFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/**
 * Inside the guest, runs the test classes whose names match its argument. It writes a file with an entry for each test:
 * empty if it passed, else the failure.
 */
public final class GuestTests implements TestExecutionListener {
    static final String RESULTS = "results.properties";

    private final Properties results = new Properties();
    private long started;

    public static void main(String[] arguments) throws Exception {
        Path classes = Path.of(GuestTests.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
        GuestTests listener = new GuestTests();
        LauncherFactory.create()
                .execute(
                        LauncherDiscoveryRequestBuilder.request()
                                .selectors(selectClasspathRoots(Set.of(classes)))
                                .filters(
                                        includeClassNamePatterns(arguments[0]),
                                        EngineFilter.includeEngines("junit-jupiter"))
                                .configurationParameter(
                                        "junit.jupiter.testclass.order.default",
                                        "org.junit.jupiter.api.ClassOrderer$ClassName")
                                .build(),
                        listener);
        try (var file = Files.newOutputStream(Path.of(RESULTS))) {
            listener.results.store(file, null);
        }
        System.exit(0);
    }

    @Override
    public void executionStarted(TestIdentifier test) {
        started = System.nanoTime();
    }

    @Override
    public void executionSkipped(TestIdentifier test, String reason) {
        record(test, "skipped: " + reason);
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        StringWriter failure = new StringWriter();
        result.getThrowable().ifPresent(thrown -> thrown.printStackTrace(new PrintWriter(failure)));
        if (test.isTest() || result.getThrowable().isPresent()) {
            record(test, failure.toString());
        }
    }

    private void record(TestIdentifier test, String failure) {
        String name = test.getUniqueIdObject().getSegments().stream()
                .skip(1)
                .map(segment -> segment.getValue().replaceAll("\\(.*|^[a-z.]+\\.", ""))
                .collect(Collectors.joining("."));
        results.setProperty(name, failure);
        System.out.printf(
                "%s %s (%d ms)%n",
                failure.isEmpty() ? "passed" : "FAILED", name, (System.nanoTime() - started) / 1_000_000);
        failure.lines().limit(12).forEach(System.out::println);
    }
}
