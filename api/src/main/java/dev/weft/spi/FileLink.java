package dev.weft.spi;

import java.io.IOException;
import java.nio.channels.FileChannel;

/** A link that can send from a file without reading it into memory, as {@code sendfile} does. */
public interface FileLink extends StreamLink {
    /**
     * Like {@link #write} for a range of {@code file}, whose position must not move. If it takes less than {@code length}, or
     * throws, Weft checks whether the file is at fault.
     *
     * @return how many bytes it took
     */
    int writeFile(FileChannel file, long position, int length) throws IOException;
}
