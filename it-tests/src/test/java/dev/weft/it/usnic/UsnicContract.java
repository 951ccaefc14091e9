package dev.weft.it.usnic;

import dev.weft.testkit.TransportContract;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.EngineFilter;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

/** The contract suite as a program, since each build of libfabric needs a process of its own. */
class UsnicContract extends TransportContract {
    @Override
    protected String transport() {
        return "usnic";
    }

    @Override
    protected String listenUri() {
        return "usnic://127.0.0.1:0";
    }

    public static void main(String[] args) {
        SummaryGeneratingListener listener = new SummaryGeneratingListener();
        LauncherFactory.create()
                .execute(
                        LauncherDiscoveryRequestBuilder.request()
                                .selectors(DiscoverySelectors.selectClass(UsnicContract.class))
                                .filters(EngineFilter.includeEngines("junit-jupiter"))
                                .build(),
                        listener);
        TestExecutionSummary summary = listener.getSummary();
        summary.printFailuresTo(new PrintWriter(System.out, true, StandardCharsets.UTF_8), 20);
        long passed = summary.getTestsSucceededCount();
        System.out.println(passed + " of " + summary.getTestsFoundCount() + " passed");
        System.exit(
                passed > 0 && passed == summary.getTestsFoundCount() && summary.getTotalFailureCount() == 0 ? 0 : 1);
    }
}
