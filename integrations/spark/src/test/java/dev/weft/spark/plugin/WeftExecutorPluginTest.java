package dev.weft.spark.plugin;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.codahale.metrics.MetricRegistry;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.resource.ResourceInformation;
import org.junit.jupiter.api.Test;

class WeftExecutorPluginTest {
    @Test
    void aSparkWhoseInternalsDifferKeepsItsTransportAndTheDriverHearsWhy() throws Exception {
        Context context = new Context();
        try (OtherSpark loader = new OtherSpark()) {
            ExecutorPlugin plugin = loader.loadClass("dev.weft.spark.plugin.WeftExecutorPlugin")
                    .asSubclass(ExecutorPlugin.class)
                    .getConstructor()
                    .newInstance();
            plugin.init(context, Map.of(WeftDriverPlugin.ENABLED, "true"));
            plugin.shutdown();
        }
        assertEquals(1, context.requests.size(), context.requests::toString);
        List<?> request = (List<?>) context.requests.get(0);
        assertEquals(WeftDriverPlugin.DECLINE, request.get(0));
        String reason = (String) request.get(2);
        assertTrue(reason.contains("internals") && reason.contains("BlockStoreClient"), reason);
    }

    /** Loads the plugin anew, against a Spark that lacks the class which the plugin's client extends. */
    private static final class OtherSpark extends URLClassLoader {
        OtherSpark() {
            super(
                    new URL[] {
                        DriverClient.class.getProtectionDomain().getCodeSource().getLocation()
                    },
                    DriverClient.class.getClassLoader());
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.equals("org.apache.spark.network.shuffle.BlockStoreClient")) {
                throw new ClassNotFoundException(name);
            }
            if (!name.startsWith("dev.weft.spark.")) {
                return super.loadClass(name, resolve);
            }
            Class<?> loaded = findLoadedClass(name);
            return loaded != null ? loaded : findClass(name);
        }
    }

    /** Notes what the driver is asked. */
    private static final class Context implements PluginContext {
        final List<Object> requests = new ArrayList<>();

        @Override
        public Object ask(Object message) {
            requests.add(message);
            return true;
        }

        @Override
        public String executorID() {
            return "1";
        }

        @Override
        public String hostname() {
            return "localhost";
        }

        @Override
        public Map<String, ResourceInformation> resources() {
            return Map.of();
        }

        @Override
        public MetricRegistry metricRegistry() {
            throw new UnsupportedOperationException();
        }

        @Override
        public SparkConf conf() {
            throw new UnsupportedOperationException();
        }

        @Override
        public void send(Object message) {
            throw new UnsupportedOperationException();
        }
    }
}
