package dev.weft.spark.shuffle;

import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.DownloadFile;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.shuffle.DownloadFileWritableChannel;
import org.apache.spark.network.util.TransportConf;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes each block to a file of the task's. */
final class DiskReceiver implements Receiver {
    private static final Logger LOG = LoggerFactory.getLogger(DiskReceiver.class);

    private final DownloadFileManager files;
    private final TransportConf conf;
    private @Nullable DownloadFile file;
    private @Nullable DownloadFileWritableChannel channel;
    private boolean isWanted = true;

    DiskReceiver(DownloadFileManager files, TransportConf conf) {
        this.files = files;
        this.conf = conf;
    }

    @Override
    public boolean blocks() {
        return true;
    }

    @Override
    public void begin(long size) throws IOException {
        file = files.createTempFile(conf);
        channel = file.openForWriting();
    }

    @Override
    public void add(ByteBuf bytes) throws IOException {
        ByteBuffer view = bytes.nioBuffer();
        while (view.hasRemaining()) {
            Objects.requireNonNull(channel).write(view);
        }
    }

    @Override
    public ManagedBuffer finish() throws IOException {
        ManagedBuffer block = Objects.requireNonNull(channel).closeAndRead();
        channel = null;
        isWanted = files.registerTempFileToClean(file);
        if (isWanted) {
            file = null;
        }
        return block;
    }

    @Override
    public boolean isWanted() {
        return isWanted;
    }

    @Override
    public void discard() {
        if (channel != null) {
            try {
                channel.close();
            } catch (IOException e) {
                LOG.debug("The file of an unfinished block could not be closed", e);
            }
            channel = null;
        }
        if (file != null) {
            file.delete();
            file = null;
        }
    }
}
