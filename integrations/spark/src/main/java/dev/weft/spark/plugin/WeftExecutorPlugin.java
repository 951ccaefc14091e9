package dev.weft.spark.plugin;

import dev.weft.Listener;
import dev.weft.Node;
import dev.weft.spark.shuffle.Directory;
import dev.weft.spark.shuffle.ShuffleClient;
import dev.weft.spark.shuffle.ShuffleServer;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Collectors;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.network.util.NettyUtils;
import org.apache.spark.network.util.TransportConf;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Tuple2;

/** Opens an executor's node, and puts Weft's client in the place of Spark's. If any of that fails, Spark's stays. */
public final class WeftExecutorPlugin implements ExecutorPlugin {
    private static final Logger LOG = LoggerFactory.getLogger(WeftExecutorPlugin.class);

    /** What undoes each step of the start, the latest first. */
    private final Deque<Runnable> undo = new ArrayDeque<>();

    /** Not the client itself, whose class may fail to load. */
    private volatile @Nullable Runnable beforeTask;

    @Override
    public synchronized void init(PluginContext context, Map<String, String> fromDriver) {
        if (!fromDriver.containsKey(WeftDriverPlugin.ENABLED)) {
            return;
        }
        DriverClient driver = new DriverClient(context);
        try {
            start(context, driver);
        } catch (ReflectiveOperationException | LinkageError | ClassCastException e) {
            decline(driver, "this Spark's internals are not those of 3.5 and 4.x: " + e);
        } catch (Exception e) {
            decline(driver, e.toString());
        }
    }

    private void start(PluginContext context, DriverClient driver)
            throws ReflectiveOperationException, IOException, GeneralSecurityException {
        SparkInternals spark = new SparkInternals();
        TransportConf conf = spark.transportConf();
        NodeSettings settings = new NodeSettings(
                Arrays.stream(context.conf().getAll()).collect(Collectors.toMap(Tuple2::_1, Tuple2::_2)),
                spark.bindAddress(),
                spark.host(),
                ShuffleClient.timeout(conf));

        // Apart, so that a full or slow disk for downloads does not stop this executor from serving.
        ExecutorService reads = diskThreads("weft-shuffle-read", settings.cores());
        ExecutorService writes = diskThreads("weft-shuffle-write", settings.cores());
        Node node = settings.open(settings.needsCertificates() ? driver.sslContext() : null);
        undo.push(node::close);
        ShuffleClient client = new ShuffleClient(
                node, spark.client(), conf, directory(driver, spark), writes, context.metricRegistry());
        undo.push(client::close);

        ShuffleServer server = new ShuffleServer(node, spark::shuffleBlock, reads, context.metricRegistry());
        Listener listener = settings.listen(node, server, conf.portMaxRetries());
        driver.register(new Directory.Entry(settings.address(listener), server.token()));
        spark.replaceClient(client);
        LOG.info("Serving shuffle blocks at {}{}", listener.uri(), settings.needsCertificates() ? ", with TLS" : "");
        beforeTask = client::connectAhead;
        undo.push(() -> beforeTask = null);
        // By its node address, since Spark's name for this executor may lead through a proxy.
        client.warmUp(new Directory.Entry(listener.address().toString(), server.token()))
                .whenComplete((ignored, failure) -> LOG.debug("The warm-up has ended", failure));
    }

    @Override
    public void onTaskStart() {
        Runnable step = beforeTask;
        if (step != null) {
            step.run();
        }
    }

    private ExecutorService diskThreads(String name, int cores) {
        ExecutorService threads =
                Executors.newFixedThreadPool(Math.max(2, Math.min(8, cores)), NettyUtils.createThreadFactory(name));
        undo.push(threads::shutdown);
        return threads;
    }

    private static Directory directory(DriverClient driver, SparkInternals spark) {
        return new Directory() {
            @Override
            public Optional<Entry> find(String executor) throws IOException {
                return driver.find(executor);
            }

            @Override
            public List<String> others(int most) throws IOException {
                return driver.others(most);
            }

            @Override
            public boolean isDead(String executor) {
                try {
                    return !spark.isAlive(executor);
                } catch (Exception e) {
                    LOG.debug("The driver did not say whether executor {} lives", executor, e);
                    return false;
                }
            }
        };
    }

    /** The driver gives the warning, once for all executors. */
    private void decline(DriverClient driver, String reason) {
        shutdown();
        String text = "The shuffle runs on Spark's own transport, not on Weft: {}";
        try {
            driver.decline(reason);
            LOG.info(text, reason);
        } catch (IOException e) {
            LOG.warn(text, reason);
        }
    }

    @Override
    public synchronized void shutdown() {
        while (!undo.isEmpty()) {
            undo.pop().run();
        }
    }
}
