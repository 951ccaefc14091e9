import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkException;
import org.apache.spark.api.java.JavaSparkContext;

/**
 * Runs each argument as a step. {@code JOB:MIB} or {@code JOB:MIB:FAULT} runs a job, and prints a line of {@code key=value}
 * with its result, Spark's metrics and what the plugin counted meanwhile. {@code stock} and {@code weft} choose the client
 * for the jobs that follow.
 */
public final class Driver {
    private Driver() {}

    public static void main(String[] steps) {
        SparkConf conf = new SparkConf()
                .setMaster("local-cluster[2,1,1024]")
                .setAppName("weft")
                .set("spark.shuffle.reduceLocality.enabled", "false")
                .set("spark.scheduler.minRegisteredResourcesRatio", "1")
                .set("spark.cores.max", "2");
        int status = 1;
        try (JavaSparkContext spark = new JavaSparkContext(conf)) {
            for (String step : steps) {
                switch (step) {
                    case "stock", "weft" -> Executors.use(spark, step.equals("weft"));
                    default -> System.out.println(measure(spark, step));
                }
            }
            status = 0;
        } catch (Throwable e) {
            e.printStackTrace();
        }
        System.exit(status);
    }

    private static String measure(JavaSparkContext spark, String step) throws Exception {
        String[] parts = step.split(":");
        Observer observer =
                new Observer(parts.length > 2 ? Fault.valueOf(parts[2].toUpperCase(Locale.ROOT)) : Fault.NONE);
        Map<String, Long> before = Executors.counters(spark);
        spark.sc().listenerBus().waitUntilEmpty();
        spark.sc().addSparkListener(observer);
        Map<String, Object> line = new TreeMap<>(Map.of("step", step));
        long start = System.nanoTime();
        try {
            line.put("result", Long.toHexString(run(spark, parts[0], Integer.parseInt(parts[1]))));
        } catch (SparkException e) {
            e.printStackTrace();
            line.put("result", "aborted");
        }
        line.put("millis", (System.nanoTime() - start) / 1_000_000);
        spark.sc().listenerBus().waitUntilEmpty();
        spark.sc().removeSparkListener(observer);
        line.putAll(observer.sums());
        Executors.counters(spark).forEach((name, count) -> line.put(name, count - before.getOrDefault(name, 0L)));
        return line.entrySet().stream().map(Object::toString).collect(Collectors.joining(" "));
    }

    private static long run(JavaSparkContext spark, String job, int mebibytes) throws Exception {
        return switch (job) {
            case "group" -> Jobs.group(spark, mebibytes);
            case "sort" -> Jobs.sort(spark, mebibytes);
            case "bulk" -> Jobs.bulk(spark, mebibytes);
            case "block" -> Jobs.oneBlock(spark, mebibytes);
            // It is compiled only where Spark SQL is installed.
            case "join" ->
                (Long) Class.forName("SqlJoin").getMethod("run", int.class).invoke(null, mebibytes);
            default -> throw new IllegalArgumentException("there is no job " + job);
        };
    }
}
