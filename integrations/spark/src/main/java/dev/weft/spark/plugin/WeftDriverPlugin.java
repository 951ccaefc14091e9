package dev.weft.spark.plugin;

import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.spark.SparkContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerExecutorRemoved;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells executors where their peers listen, and signs their keys. It opens no node. {@link DriverClient} is the other end. */
public final class WeftDriverPlugin implements DriverPlugin {
    /** The key under which executors are told to start. */
    static final String ENABLED = "enabled";

    static final String REGISTER = "register";
    static final String FIND = "find";
    static final String OTHERS = "others";
    static final String SIGN = "sign";
    static final String DECLINE = "decline";

    private static final Logger LOG = LoggerFactory.getLogger(WeftDriverPlugin.class);

    private final Map<Object, Object> listeners = new ConcurrentHashMap<>();
    private final AtomicBoolean hasWarned = new AtomicBoolean();
    private @Nullable Certificates certificates;

    @Override
    public Map<String, String> init(SparkContext spark, PluginContext context) {
        if (spark.isLocal()) {
            LOG.info("Weft is not used: in local mode no shuffle block leaves the process");
            return Map.of();
        }
        if (context.conf().getBoolean("spark.shuffle.service.enabled", false)) {
            LOG.warn("The shuffle runs on Spark's own transport, not on Weft: spark.shuffle.service.enabled is set, so"
                    + " blocks come from the external shuffle service");
            return Map.of();
        }
        spark.addSparkListener(new SparkListener() {
            @Override
            public void onExecutorRemoved(SparkListenerExecutorRemoved event) {
                listeners.remove(event.executorId());
            }
        });
        return Map.of(ENABLED, "true");
    }

    /** Takes and gives only the JDK's types, since Spark's RPC cannot load the plugin's. */
    @Override
    public Object receive(Object message) throws GeneralSecurityException {
        List<?> request = (List<?>) message;
        return switch ((String) request.get(0)) {
            case REGISTER -> {
                listeners.put(request.get(1), request.get(2));
                yield true;
            }
            case FIND -> listeners.getOrDefault(request.get(1), List.of());
            case OTHERS -> others(request.get(1), (Integer) request.get(2));
            case SIGN -> certificates().issue((byte[]) request.get(1));
            case DECLINE -> {
                String text = "The shuffle of executor {} runs on Spark's own transport, not on Weft: {}";
                if (hasWarned.compareAndSet(false, true)) {
                    LOG.warn(text, request.get(1), request.get(2));
                } else {
                    LOG.info(text, request.get(1), request.get(2));
                }
                yield true;
            }
            default -> throw new IllegalArgumentException("unknown request " + request.get(0));
        };
    }

    /** Returns none if there are too many, since all executors would then dial the same few. */
    private List<Object> others(Object asking, int most) {
        List<Object> others = new ArrayList<>();
        if (listeners.size() <= most + 1) {
            others.addAll(listeners.keySet());
            others.remove(asking);
        }
        return others;
    }

    private synchronized Certificates certificates() throws GeneralSecurityException {
        if (certificates == null) {
            certificates = new Certificates();
        }
        return certificates;
    }
}
