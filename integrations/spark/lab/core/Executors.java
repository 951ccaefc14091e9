import com.codahale.metrics.MetricRegistry;
import java.lang.reflect.Field;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.Function0;
import org.apache.spark.storage.BlockManager;
import scala.Tuple2;

/** Looks into both executors. */
final class Executors {
    private static Object pluginsClient;

    private Executors() {}

    /** Returns the sums of the plugin's counters, or nothing if it is not at work. */
    static Map<String, Long> counters(JavaSparkContext spark) {
        Map<String, Long> sums = new TreeMap<>();
        onEach(spark, Executors::ownCounters).forEach(own -> own.forEach((name, n) -> sums.merge(name, n, Long::sum)));
        return sums;
    }

    /** Gives the shuffle to Spark's own client or back to the plugin's, so that both run in the same JVMs. */
    static void use(JavaSparkContext spark, boolean weft) {
        onEach(spark, () -> {
            BlockManager blocks = SparkEnv.get().blockManager();
            if (pluginsClient == null) {
                pluginsClient = blocks.blockStoreClient();
            }
            Field client = BlockManager.class.getDeclaredField("blockStoreClient");
            client.setAccessible(true);
            client.set(blocks, weft ? pluginsClient : blocks.blockTransferService());
            return true;
        });
    }

    private static Map<String, Long> ownCounters() {
        Map<String, Long> counters = new HashMap<>();
        var sources = SparkEnv.get().metricsSystem().getSourcesByName("plugin.dev.weft.spark.WeftPlugin");
        if (sources.nonEmpty()) {
            MetricRegistry metrics = sources.head().metricRegistry();
            metrics.getCounters().forEach((name, counter) -> counters.put(name, counter.getCount()));
            metrics.getGauges().forEach((name, gauge) -> counters.put(name, ((Number) gauge.getValue()).longValue()));
        }
        return counters;
    }

    /** Repeats {@code task} until two executors have run it. */
    static <T> List<T> onEach(JavaSparkContext spark, Function0<T> task) {
        Map<String, T> results = new HashMap<>();
        while (results.size() < 2) {
            spark.parallelize(List.of(0, 1), 2)
                    .map(ignored -> new Tuple2<>(SparkEnv.get().executorId(), task.call()))
                    .collect()
                    .forEach(result -> results.put(result._1(), result._2()));
        }
        return List.copyOf(results.values());
    }
}
