import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerStageSubmitted;
import org.apache.spark.scheduler.SparkListenerTaskEnd;

/** Adds up Spark's own metrics of one job, and starts its fault once some of the tasks that fetch have ended. */
final class Observer extends SparkListener {
    private static final int TASKS_BEFORE_FAULT = 6;

    private final Fault fault;
    private final Map<String, Long> sums = new TreeMap<>(Map.of("failedTasks", 0L, "repeatedStages", 0L));
    private CompletableFuture<Integer> faultStatus;
    private int fetchingTasks;

    Observer(Fault fault) {
        this.fault = fault;
    }

    @Override
    public synchronized void onStageSubmitted(SparkListenerStageSubmitted event) {
        add("repeatedStages", event.stageInfo().attemptNumber() > 0 ? 1 : 0);
    }

    @Override
    public synchronized void onTaskEnd(SparkListenerTaskEnd event) {
        if (!event.taskInfo().successful()) {
            add("failedTasks", 1);
            return;
        }
        var read = event.taskMetrics().shuffleReadMetrics();
        add("remoteBlocks", read.remoteBlocksFetched());
        add("remoteBytes", read.remoteBytesRead());
        add("remoteBytesToDisk", read.remoteBytesReadToDisk());
        add("fetchWaitMillis", read.fetchWaitTime());
        if (read.remoteBytesRead() > 0 && ++fetchingTasks == TASKS_BEFORE_FAULT && fault != Fault.NONE) {
            faultStatus = fault.start();
        }
    }

    private void add(String name, long amount) {
        sums.merge(name, amount, Long::sum);
    }

    synchronized Map<String, Long> sums() {
        if (fault != Fault.NONE && (faultStatus == null || faultStatus.join() != 0)) {
            throw new IllegalStateException(fault + " did not happen");
        }
        return sums;
    }
}
