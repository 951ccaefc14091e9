package dev.weft.spark;

import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.SparkPlugin;

/** Runs Spark's shuffle on Weft. Set {@code spark.plugins} to this class's name. */
public final class WeftPlugin implements SparkPlugin {
    private static final ClassLoader LOADER = new PrivateLoader();

    @Override
    public DriverPlugin driverPlugin() {
        return create("dev.weft.spark.plugin.WeftDriverPlugin", DriverPlugin.class);
    }

    @Override
    public ExecutorPlugin executorPlugin() {
        return create("dev.weft.spark.plugin.WeftExecutorPlugin", ExecutorPlugin.class);
    }

    private static <T> T create(String name, Class<T> type) {
        try {
            return LOADER.loadClass(name).asSubclass(type).getConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("the weft-spark jar is damaged: " + name + " cannot be loaded", e);
        }
    }
}
