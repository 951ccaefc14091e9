package dev.weft.core.session;

import dev.weft.ErrorCode;
import dev.weft.Part;
import dev.weft.WeftException;
import dev.weft.core.link.Channel;
import dev.weft.core.memory.ApplicationBuffers;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.NonReadableChannelException;
import java.util.List;

/** A message that is made of several parts, as a source for {@link Sources}. */
final class Gathered {
    private final List<Part> parts;
    final long size;

    Gathered(List<Part> parts) {
        this.parts = parts;
        this.size = parts.stream().mapToLong(Part::size).sum();
    }

    /** Copies a range of the whole to index {@code at} of {@code target}, or throws {@link ErrorCode#BAD_BUFFER}. */
    void copy(int from, ByteBuffer target, int at, int length) {
        int partStart = 0;
        for (Part part : parts) {
            int start = Math.max(from, partStart);
            int end = Math.min(from + length, partStart + part.size());
            if (start < end && part instanceof Part.Bytes piece) {
                ByteBuffer bytes = piece.bytes();
                ApplicationBuffers.read(
                        bytes, bytes.position() + start - partStart, target, at + start - from, end - start);
            } else if (start < end && part instanceof Part.FileRange range) {
                read(range, range.position() + start - partStart, target.slice(at + start - from, end - start));
            }
            partStart += part.size();
        }
    }

    /** Fills {@code target}, whose position is 0, from {@code position} of the file. */
    static void read(Part.FileRange range, long position, ByteBuffer target) {
        // An interrupt that is already pending would close the application's channel.
        boolean wasInterrupted = Thread.interrupted();
        try {
            while (target.hasRemaining()) {
                if (range.file().read(target, position + target.position()) < 0) {
                    throw new EOFException("the file ends before that");
                }
            }
        } catch (IOException | NonReadableChannelException e) {
            throw new WeftException(
                    ErrorCode.BAD_BUFFER,
                    "cannot read " + range.size() + " bytes at " + range.position() + " of the file: "
                            + Channel.describe(e),
                    e);
        } finally {
            if (wasInterrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
