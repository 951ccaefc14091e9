package dev.weft.spark.plugin;

import dev.weft.spark.shuffle.ShuffleClient;
import io.netty.buffer.ByteBuf;
import java.lang.reflect.Field;
import java.util.List;
import org.apache.spark.SparkEnv;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.buffer.NettyManagedBuffer;
import org.apache.spark.network.netty.NettyBlockTransferService;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.network.shuffle.RetryingBlockTransferor;
import org.apache.spark.network.util.TransportConf;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManager;
import org.apache.spark.storage.BlockManagerMessages;
import org.slf4j.Logger;
import scala.reflect.ClassTag$;

/** What the plugin needs of an executor and Spark does not publish. A Spark that differs makes the constructor throw. */
final class SparkInternals {
    private final BlockManager blocks = SparkEnv.get().blockManager();
    private final Field clientField = field(BlockManager.class, "blockStoreClient");
    private final BlockStoreClient client;
    private final TransportConf transportConf;
    private final String bindAddress;

    SparkInternals() throws ReflectiveOperationException {
        client = (NettyBlockTransferService) clientField.get(blocks);
        transportConf =
                (TransportConf) field(BlockStoreClient.class, "transportConf").get(client);
        bindAddress =
                (String) field(NettyBlockTransferService.class, "bindAddress").get(client);
        // These would otherwise be linked only in the middle of a job.
        var unused = List.of(
                BlockManager.class.getMethod("getLocalBlockData", BlockId.class),
                BlockManagerMessages.IsExecutorAlive.class.getConstructor(String.class),
                Logger.class.getMethod("atWarn"),
                NettyManagedBuffer.class.getConstructor(ByteBuf.class),
                RetryingBlockTransferor.class.getConstructor(
                        TransportConf.class,
                        RetryingBlockTransferor.BlockTransferStarter.class,
                        String[].class,
                        BlockFetchingListener.class));
    }

    private static Field field(Class<?> owner, String name) throws NoSuchFieldException {
        Field field = owner.getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }

    BlockStoreClient client() {
        return client;
    }

    /** If this took Spark's type, verifying the caller would load that, before the caller could catch its absence. */
    void replaceClient(ShuffleClient replacement) throws IllegalAccessException {
        clientField.set(blocks, replacement);
    }

    TransportConf transportConf() {
        return transportConf;
    }

    /** Returns where Spark's own block server listens. */
    String bindAddress() {
        return bindAddress;
    }

    /** Returns the name by which other executors dial this one. */
    String host() {
        return blocks.blockManagerId().host();
    }

    ManagedBuffer shuffleBlock(String name) {
        BlockId id = BlockId.apply(name);
        if (!id.isShuffle()) {
            throw new IllegalArgumentException(name + " is not a shuffle block");
        }
        return blocks.getLocalBlockData(id);
    }

    /** Asks the driver, and waits for its answer. */
    boolean isAlive(String executor) {
        return blocks.master()
                .driverEndpoint()
                .askSync(
                        new BlockManagerMessages.IsExecutorAlive(executor),
                        ClassTag$.MODULE$.<Boolean>apply(Boolean.class));
    }
}
